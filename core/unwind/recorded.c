#include "unwind/recorded.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/system.h"
#include "symbols/functions.h"
#include "unwind/module.h"

int recorded_open_cached(const char *id, const char *name)
{
	char path[PATH_MAX];
	const char *home = getenv("HOME");
	if (!home || !image_id_is_build_id(id))
		return -ENOENT;
	snprintf(path, sizeof(path), "%s/.debug/.build-id/%.2s/%s/%s", home, id, id + 2, name);
	return file_open_regular(path, &(struct stat){ 0 });
}

/* Recordings pad a short build id with zeroes, and cut a long one. */
static bool has_id(int fd, const char *id)
{
	struct image *image = NULL;
	bool has = fd >= 0 && image_open(fd, &image) == 0 && image_id_is_build_id(image->id);
	size_t common = has ? MIN(strlen(image->id), strlen(id)) : 0;
	has = has && strncmp(image->id, id, common) == 0 && !id[common + strspn(id + common, "0")];
	image_close(image);
	return has;
}

static int keep_if(int fd, bool is_right)
{
	if (!is_right)
		file_close(&fd);
	return fd;
}

static int open_by_id(const struct module *module)
{
	const struct recorded *recorded = &module->recorded;
	struct image *image = finder_open_module(recorded->finder, 0, module->path, recorded->id);
	int fd = image ? fcntl(image->fd, F_DUPFD_CLOEXEC, 0) : -1;
	image_close(image);
	if (fd >= 0)
		return fd;
	fd = file_open_regular(module->path, &(struct stat){ 0 });
	fd = keep_if(fd, has_id(fd, recorded->id));
	if (fd >= 0)
		return fd;
	fd = recorded_open_cached(recorded->id, "elf");
	return keep_if(fd, has_id(fd, recorded->id));
}

static int open_by_path(const struct module *module)
{
	const struct recorded *recorded = &module->recorded;
	char path[PATH_MAX];
	struct stat file;
	snprintf(path, sizeof(path), "%s/%s", recorded->finder->paths.symfs, module->path);
	int fd = *recorded->finder->paths.symfs ? file_open_regular(path, &file) : -1;
	if (fd >= 0)
		return fd;
	fd = file_open_regular(module->path, &file);
	return keep_if(fd, fd >= 0 && (recorded->is_from_here || file.st_ino == recorded->inode) &&
				   file.st_ctime <= recorded->written);
}

static int open_vdso(const struct recorded *recorded)
{
	int fd = recorded_open_cached(recorded->id, "vdso");
	if (fd < 0)
		fd = module_open_vdso(recorded->mapped_bytes, recorded->mapped_end);
	return keep_if(fd, *recorded->id ? has_id(fd, recorded->id) : recorded->is_from_here);
}

int recorded_open(struct module *module)
{
	int fd = module->kind == MODULE_VDSO ? open_vdso(&module->recorded)
		 : *module->recorded.id      ? open_by_id(module)
					     : open_by_path(module);
	module->fd = MAX(fd, -1);
	return fd >= 0 && fstat(fd, &module->file) == 0 ? 0 : -ENOENT;
}

bool recorded_name(const struct recorded *recorded, uint64_t offset, struct buffer *out)
{
	const struct symbol *symbol = symbols_find(recorded->symbols, offset + recorded->bias);
	buffer_add_text(out, symbol ? symbols_name(recorded->symbols, symbol) : NAME_UNKNOWN);
	return symbol != NULL;
}
