#include "stacks/module.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/system.h"

#define DELETED " (deleted)"

static struct module *add_module(struct modules *modules, enum module_kind kind, const char *path,
				 size_t length)
{
	struct module *module = malloc(sizeof(*module));
	char *copy = strndup(path, length);
	if (!module || !copy || !VEC_PUSH(&modules->all, module)) {
		free(module);
		free(copy);
		return NULL;
	}
	*module = (struct module){ .id = (uint32_t)modules->all.count,
				   .kind = kind,
				   .path = copy,
				   .fd = -1,
				   .opened = kind != MODULE_FILE && kind != MODULE_VDSO };
	return module;
}

int modules_init(struct modules *modules)
{
	elf_version(EV_CURRENT);
	modules->kernel = add_module(modules, MODULE_KERNEL, "[kernel]", PATH_MAX);
	modules->anonymous = add_module(modules, MODULE_ANONYMOUS, "[anonymous]", PATH_MAX);
	modules->unknown = add_module(modules, MODULE_UNKNOWN, "[unknown]", PATH_MAX);
	return modules->kernel && modules->anonymous && modules->unknown ? 0 : -ENOMEM;
}

void modules_free(struct modules *modules)
{
	VEC_EACH(slot, &modules->all) {
		struct module *module = *slot;
		dwarf_cfi_end(module->cfi);
		image_close(module->image);
		file_close(&module->fd);
		map_free(&module->rule_index);
		VEC_FREE(&module->rules);
		free(module->path);
		free(module);
	}
	VEC_FREE(&modules->all);
	map_free(&modules->by_file);
}

/* `cp` onto a program keeps its inode, and gives it other code. */
static bool was_rewritten(const struct module *module)
{
	struct stat now;
	return module->kind == MODULE_FILE && module->fd >= 0 && fstat(module->fd, &now) == 0 &&
	       (now.st_size != module->file.st_size ||
		memcmp(&now.st_mtim, &module->file.st_mtim, sizeof(now.st_mtim)) != 0);
}

struct module *modules_find(struct modules *modules, const char *path, uint64_t device,
			    uint64_t inode)
{
	bool vdso = strcmp(path, "[vdso]") == 0;
	if (!vdso &&
	    (path[0] != '/' || !inode || strncmp(path, "/dev/zero", strlen("/dev/zero")) == 0))
		return modules->anonymous;

	size_t length = strlen(path);
	if (length > strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0)
		length -= strlen(DELETED);
	const uint64_t identity[] = { device, inode };
	struct map_slot *slot =
		map_insert(&modules->by_file,
			   hash_bytes(hash_bytes(0, identity, sizeof(identity)), path, length));
	if (!slot)
		return NULL;
	struct module *module = slot->pointer;
	if (!module || was_rewritten(module)) {
		module = slot->pointer =
			add_module(modules, vdso ? MODULE_VDSO : MODULE_FILE, path, length);
		if (module)
			module->inode = inode;
	}
	return module;
}

/* The target chose the path, so it may lead to a pipe or a device: look before opening. */
static int open_regular(const char *path, struct stat *file)
{
	int handle = open(path, O_PATH | O_CLOEXEC);
	if (handle < 0)
		return error_code();
	int fd = -ENOEXEC;
	if (fstat(handle, file) == 0 && S_ISREG(file->st_mode)) {
		char again[64];
		snprintf(again, sizeof(again), "/proc/self/fd/%d", handle);
		fd = open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		if (fd < 0)
			fd = error_code();
	}
	close(handle);
	return fd;
}

static int open_mapped_file(struct module *module, int32_t pid, uint64_t start, uint64_t end)
{
	char paths[4][PATH_MAX + 64];
	snprintf(paths[0], sizeof(paths[0]), "/proc/%d/root%s", pid, module->path);
	snprintf(paths[1], sizeof(paths[1]), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start,
		 end);
	snprintf(paths[2], sizeof(paths[2]), "/proc/%d/exe", pid);
	snprintf(paths[3], sizeof(paths[3]), "%s", module->path);

	int fd = -ENOENT;
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		fd = open_regular(paths[i], &module->file);
		if (fd >= 0 && module->file.st_ino == module->inode)
			return fd;
		if (fd >= 0) {
			close(fd);
			fd = -ESTALE;
		}
	}
	return fd;
}

/* Every 64-bit process has the same vDSO as we do. */
static int open_vdso(uint64_t size_bytes, uint64_t end)
{
	const Elf64_Ehdr *ours = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!ours || end <= UINT32_MAX)
		return -ENOEXEC;
	int fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd < 0)
		return error_code();
	int err = file_write_all(
		fd, ours,
		MIN(size_bytes, ours->e_shoff + (size_t)ours->e_shnum * ours->e_shentsize));
	if (err)
		close(fd);
	return err ? err : fd;
}

void module_open(struct module *module, int32_t pid, uint64_t start, uint64_t end)
{
	if (module->opened)
		return;
	module->opened = true;
	int fd = module->kind == MODULE_VDSO ? open_vdso(end - start, end)
					     : open_mapped_file(module, pid, start, end);
	module->error = fd < 0 ? fd : image_open(fd, &module->image);
	if (!module->error) {
		module->fd = fd;
		module->cfi = dwarf_getcfi_elf(module->image->elf);
	} else if (fd >= 0) {
		close(fd);
	}
}
