/* Opens the file that the user wants to read, and explains why if that cannot be done. */
#include "recording/input.h"

#include "base/system.h"
#include "recording/chunk.h"

/* Our readers seek in their files, so the contents of a pipe are first copied to a file. */
static int copy_to_file(int *fd)
{
	char block[64 * KIB];
	int copy = file_open_temporary();
	int err = copy < 0 ? copy : 0;
	ssize_t got = 0;
	for (bool first = true; !err && (got = read(*fd, block, sizeof(block))) > 0;
	     first = false) {
		err = file_write_all(copy, block, (size_t)got);
		if (first && block[0] != FILE_MAGIC[0] &&
		    memcmp(block, "PERF", MIN((size_t)got, 4)) != 0)
			break; /* it is not a recording, and the pipe may never end */
	}
	if (got < 0)
		err = error_code();
	file_close(fd);
	*fd = copy;
	return err;
}

int input_open(const char *path, int *fd, struct error *error)
{
	*fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO)
				     : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct stat file;
	if (*fd < 0 || fstat(*fd, &file) != 0)
		return error_set(
			error, error_code(), "cannot open the recording %s: %m; %s", path,
			errno == EACCES
				? "only its owner may read it, so use chown or sudo"
				: "name another file, or make a recording with `lanetop record`");
	if (S_ISDIR(file.st_mode) && faccessat(*fd, "data.0", F_OK, 0) == 0)
		return error_set(error, -EISDIR,
				 "%s is a folder from `perf record --threads`, which lanetop does "
				 "not read; make one file of it with `perf inject`",
				 path);
	if (S_ISDIR(file.st_mode))
		return error_set(error, -EISDIR,
				 "%s is a folder, not a recording; name a file in it", path);
	if (file_is_hollow(&file))
		return error_set(error, -EFBIG,
				 "%s is a huge sparse file that is nearly all holes, so it is not "
				 "a recording; name another file",
				 path);
	int err = S_ISREG(file.st_mode) ? 0 : copy_to_file(fd);
	return err ? error_set(error, err, "cannot copy %s to a temporary file: %s; set TMPDIR",
			       path, strerror(-err))
		   : 0;
}
