/* Looks for a recorded module by its build id, or by its path if it has no build id. */
#include "unwind/files/recorded.h"

#include "base/system.h"
#include "base/text.h"
#include "unwind/files/mapped_file.h"

int recorded_open_cached(const char *id, const char *name)
{
	const char *home = getenv("HOME");
	if (!home || !image_id_is_build_id(id))
		return -ENOENT;
	const char *path = FORMAT_PATH("%s/.debug/.build-id/%.2s/%s/%s", home, id, id + 2, name);
	return file_open_regular(path, &(struct stat){ 0 });
}

static int keep_if(int fd, bool is_right)
{
	if (!is_right)
		file_close(&fd);
	return fd;
}

/* A recording pads a short build id with zeroes, and truncates a long one. */
static int keep_if_has_id(int fd, const char *id)
{
	struct image *image = NULL;
	bool has = fd >= 0 && image_open(fd, &image) == 0 && image_id_is_build_id(image->id);
	size_t common = has ? MIN(strlen(image->id), strlen(id)) : 0;
	has = has && strncmp(image->id, id, common) == 0 && !id[common + strspn(id + common, "0")];
	image_close(image);
	return keep_if(fd, has);
}

static int open_by_id(const struct recorded *recorded, const char *path)
{
	struct image *image = finder_open_module(recorded->finder, 0, path, recorded->id);
	int fd = image ? fcntl(image->fd, F_DUPFD_CLOEXEC, 0) : -1;
	image_close(image);
	if (fd < 0)
		fd = keep_if_has_id(file_open_regular(path, &(struct stat){ 0 }), recorded->id);
	return fd >= 0 ? fd
		       : keep_if_has_id(recorded_open_cached(recorded->id, "elf"), recorded->id);
}

static int open_by_path(const struct recorded *recorded, const char *path)
{
	const char *symfs = recorded->finder->paths.symfs;
	struct stat file;
	int fd = *symfs ? file_open_regular(FORMAT_PATH("%s/%s", symfs, path), &file) : -1;
	if (fd >= 0)
		return fd;
	fd = file_open_regular(path, &file);
	return keep_if(fd, fd >= 0 && (recorded->is_from_here || file.st_ino == recorded->inode) &&
				   file.st_ctime <= recorded->written);
}

int recorded_open(const struct recorded *recorded, const char *path, bool is_vdso)
{
	if (!is_vdso)
		return *recorded->id ? open_by_id(recorded, path) : open_by_path(recorded, path);
	int fd = recorded_open_cached(recorded->id, "vdso");
	if (fd < 0)
		fd = mapped_file_open_vdso(recorded->mapped_bytes, recorded->mapped_end);
	return *recorded->id ? keep_if_has_id(fd, recorded->id)
			     : keep_if(fd, recorded->is_from_here);
}
