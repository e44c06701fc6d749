#include "unwind/module.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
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

void modules_retire(struct modules *modules, struct module *module)
{
	dwarf_cfi_end(module->cfi);
	dwarf_end(module->dwarf);
	image_close(module->mini_debug);
	map_free(&module->calls);
	map_free(&module->system_calls);
	symbols_free(&module->functions);
	image_close(module->image);
	file_close(&module->fd);
	map_free(&module->rule_index);
	VEC_FREE(&module->rules);
	free(module->path);
	*module = (struct module){ .id = module->id, .fd = -1, .opened = true, .retired = true };
	modules->retired_count++;
}

void modules_free(struct modules *modules)
{
	VEC_EACH(module, &modules->all) {
		modules_retire(modules, *module);
		free(*module);
	}
	VEC_FREE(&modules->all);
	map_free(&modules->by_file);
}

struct module *modules_add(struct modules *modules, enum module_kind kind, const char *path)
{
	return add_module(modules, kind, path, PATH_MAX);
}

/* `cp` onto a program keeps its inode, and gives it other code. */
bool module_was_rewritten(const struct module *module)
{
	struct stat now;
	return module->kind == MODULE_FILE && module->fd >= 0 && fstat(module->fd, &now) == 0 &&
	       (now.st_size != module->file.st_size ||
		memcmp(&now.st_mtim, &module->file.st_mtim, sizeof(now.st_mtim)) != 0);
}

/* An inode's number is soon given to a new file, so one that is found by its path must be older
 * than the mapping. */
static bool is_mapped_file(const struct stat *file, const struct mapped *mapped)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	int64_t age_ns =
		(now.tv_sec - file->st_ctim.tv_sec) * SECOND + now.tv_nsec - file->st_ctim.tv_nsec;
	return file->st_ino == mapped->inode &&
	       (!mapped->time_ns || age_ns < 0 || age_ns >= clock_now_ns() - mapped->time_ns);
}

/* These links lead to the very file, whatever overlayfs says of its inode, unless another has been
 * mapped there since. */
static int open_by_link(struct module *module, const char *link, const struct mapped *mapped)
{
	char target[PATH_MAX] = "";
	size_t length = strlen(module->path);
	if (readlink(link, target, sizeof(target) - 1) < 0 ||
	    strncmp(target, module->path, length) != 0 ||
	    (target[length] && strcmp(target + length, DELETED) != 0))
		return -ENOENT;
	int fd = file_open_regular(link, &module->file);
	if (fd >= 0 && module->file.st_ino != mapped->inode &&
	    module->file.st_dev == mapped->device)
		file_close(&fd);
	return fd;
}

static int open_mapped_file(struct module *module, const struct mapped *mapped)
{
	char path[PATH_MAX + 64];
	snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapped->pid,
		 mapped->start, mapped->end);
	int fd = open_by_link(module, path, mapped);
	snprintf(path, sizeof(path), "/proc/%d/exe", mapped->pid);
	if (fd < 0)
		fd = open_by_link(module, path, mapped);

	/* A process that has already ended may have had its parent's root, or ours. */
	const int32_t roots[] = { mapped->pid, mapped->parent_pid, getpid() };
	bool stale = false;
	for (size_t i = 0; fd < 0 && i < COUNT_OF(roots); i++) {
		snprintf(path, sizeof(path), "/proc/%d/root%s", roots[i], module->path);
		fd = file_open_regular(path, &module->file);
		stale |= fd >= 0;
		if (fd >= 0 && !is_mapped_file(&module->file, mapped))
			file_close(&fd);
	}
	return fd < 0 && stale ? -ESTALE : fd;
}

/* Every 64-bit process has the same vDSO as we do. */
int module_open_vdso(uint64_t size_bytes, uint64_t end)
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

static struct map_slot *slot_for(struct modules *modules, uint64_t key)
{
	struct map_slot *slot = map_insert(&modules->by_file, key);
	if (slot && slot->pointer && ((struct module *)slot->pointer)->retired)
		slot->pointer = NULL;
	return slot;
}

static bool starts_with(int fd, const char *magic)
{
	char start[SELFMAG];
	return fd >= 0 && pread(fd, start, sizeof(start), 0) == sizeof(start) &&
	       memcmp(start, magic, sizeof(start)) == 0;
}

/* Android maps a library straight from its APK. If it is not found, the archive's error says why.
 */
static struct module *find_in_archive(struct modules *modules, struct module *archive,
				      uint64_t offset)
{
	struct zip_entry entry;
	archive->error = zip_find(archive->fd, NULL, offset, &entry);
	if (archive->error)
		return archive;
	archive->in_use = true;
	struct map_slot *slot =
		slot_for(modules, hash_bytes(archive->id, &entry.offset, sizeof(entry.offset)));
	if (!slot || slot->pointer)
		return slot ? slot->pointer : NULL;
	char path[2 * PATH_MAX];
	snprintf(path, sizeof(path), "%s" ZIP_SEPARATOR "%s", archive->path, entry.name);
	struct module *module = slot->pointer =
		add_module(modules, MODULE_FILE, path, sizeof(path));
	if (module) {
		module->pid = archive->pid;
		module->fd = fcntl(archive->fd, F_DUPFD_CLOEXEC, 0);
		module->error = module->fd < 0 ? error_code() : 0;
		module->file = archive->file;
		module->part = (struct zip_part){ entry.offset, entry.size_bytes };
	}
	return module;
}

static struct module *find_file(struct modules *modules, const struct mapped *mapped, bool vdso)
{
	const char *path = mapped->path;
	size_t length = strlen(path);
	if (length > strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0)
		length -= strlen(DELETED);
	const uint64_t identity[] = { mapped->device, mapped->inode,
				      vdso && mapped->end <= UINT32_MAX };
	struct map_slot *slot = slot_for(
		modules, hash_bytes(hash_bytes(0, identity, sizeof(identity)), path, length));
	struct module *module = slot ? slot->pointer : NULL;
	if (!slot || module == modules->anonymous ||
	    (module &&
	     (module->fd >= 0 ? !module_was_rewritten(module) : module->pid == mapped->pid)))
		return module;

	/* The file is taken hold of now, since by its first sample it may have been replaced. */
	if (!module || module->fd >= 0 || module->opened)
		module = slot->pointer =
			add_module(modules, vdso ? MODULE_VDSO : MODULE_FILE, path, length);
	if (!module)
		return NULL;
	int fd = vdso ? module_open_vdso(mapped->end - mapped->start, mapped->end)
		      : open_mapped_file(module, mapped);
	module->pid = mapped->pid;
	module->fd = MAX(fd, -1);
	module->error = MIN(fd, 0);
	module->is_archive = !starts_with(fd, ELFMAG) &&
			     (starts_with(fd, ZIP_MAGIC) || (fd >= 0 && strstr(path, ".apk")));
	/* Some JITs run their code from a file in memory. */
	if (strncmp(path, "/memfd:", strlen("/memfd:")) != 0 || starts_with(fd, ELFMAG))
		return module;
	file_close(&module->fd);
	return slot->pointer = modules->anonymous;
}

struct module *modules_find(struct modules *modules, const struct mapped *mapped, uint64_t *offset)
{
	const char *path = mapped->path;
	bool vdso = strcmp(path, "[vdso]") == 0;
	if (!vdso && (path[0] != '/' || !mapped->inode ||
		      strncmp(path, "/dev/zero", strlen("/dev/zero")) == 0 ||
		      strncmp(path, "/dev/ashmem", strlen("/dev/ashmem")) == 0 ||
		      strncmp(path, "/anon_hugepage", strlen("/anon_hugepage")) == 0))
		return modules->anonymous;
	struct module *module = find_file(modules, mapped, vdso);
	if (module && module->is_archive)
		module = find_in_archive(modules, module, *offset);
	*offset -= module ? module->part.offset : 0;
	return module;
}

/* libelf reads only whole files, so a library that is needed is copied out of its archive. */
static int extract(struct module *module)
{
	int fd = zip_extract(module->fd, module->part);
	file_close(&module->fd);
	module->fd = MAX(fd, -1);
	return fd < 0 || fstat(fd, &module->file) == 0 ? MIN(fd, 0) : error_code();
}

void module_open(struct module *module)
{
	if (module->opened)
		return;
	module->opened = true;
	if (module->recorded.finder)
		module->error = recorded_open(module);
	if (!module->error && module_was_rewritten(module))
		module->error = -ESTALE;
	if (!module->error && module->part.size_bytes)
		module->error = extract(module);
	if (!module->error)
		module->error = image_open(module->fd, &module->image);
	if (!module->error)
		module->cfi = dwarf_getcfi_elf(module->image->elf);
}

const struct module_info *module_info(struct module *module)
{
	module->info = (struct module_info){ module->id,
					     module->kind,
					     module->path ? module->path : "",
					     module->image                ? module->image->id
					     : module->kind == MODULE_JIT ? module->jit.description
									  : module->recorded.id,
					     module->image ? image_bias(module->image) : NO_BIAS,
					     module->generation,
					     module->error,
					     module->recorded.finder != NULL,
					     module->is_archive,
					     module->image && module->image->go_table,
					     module->retired };
	return &module->info;
}

struct module *modules_add_recorded(struct modules *modules, enum module_kind kind,
				    const char *path, const struct recorded *recorded)
{
	const char *deleted = recorded->symbols ? NULL : strstr(path, DELETED);
	struct module *module =
		add_module(modules, kind, path, deleted ? (size_t)(deleted - path) : PATH_MAX);
	if (module) {
		module->recorded = *recorded;
		module->recorded.written = deleted ? 0 : recorded->written;
		module->opened = recorded->symbols != NULL;
	}
	return module;
}

struct module *modules_add_jit(struct modules *modules, const char *runtime, int32_t pid,
			       struct jit_source source)
{
	struct module *module = modules_add(modules, MODULE_JIT, "[jit]");
	if (!module) {
		file_close(&source.tmp_fd);
		return NULL;
	}
	module->fd = source.tmp_fd;
	module->jit.inner_pid = source.inner_pid;
	module->jit.owner = source.owner;
	module->jit.born = source.born;
	snprintf(module->jit.description, sizeof(module->jit.description), "%s %d", runtime, pid);
	return module;
}

void modules_set_kernel_symbols(struct modules *modules, const struct symbols *symbols,
				uint64_t bias)
{
	modules->kernel->recorded = (struct recorded){ .symbols = symbols, .bias = bias };
}
