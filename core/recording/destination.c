/* Creates a recording's file under a temporary name, writes to it, and then renames it. */
#include "recording/destination.h"

#include "base/process/outbox.h"
#include "base/system.h"
#include "base/text.h"
#include "recording/chunk.h"

static int refuse(const char *path, int err, struct error *error)
{
	const char *remedy = "choose another path";
	if (err == -ENOSPC || err == -EDQUOT)
		remedy = "the disk is full, so free some space or record elsewhere";
	else if (err == -EFBIG)
		remedy = "raise ulimit -f, or record elsewhere";
	return error_set(error, err, "cannot write the recording %s: %s; %s", path, strerror(-err),
			 remedy);
}

/* Finds out in advance whether the rename would fail, since by then the command is running. */
static int check_replaceable(const char *path)
{
	struct stat file;
	struct stat folder;
	if (lstat(path, &file) != 0)
		return errno == ENOENT ? 0 : error_code();
	if (S_ISDIR(file.st_mode))
		return -EISDIR;
	const char *folder_path = FORMAT_PATH("%.*s.", (int)(text_base_name(path) - path), path);
	bool guarded = stat(folder_path, &folder) == 0 && folder.st_mode & S_ISVTX &&
		       folder.st_uid != geteuid();
	return guarded && geteuid() && file.st_uid != geteuid() ? -EPERM : 0;
}

static int open_beside(struct destination *destination, struct error *error)
{
	outbox_place(destination->path, &destination->place);
	const char *path = buffer_text(&destination->place);
	const char *old = FORMAT_PATH("%s.old", path);
	int err = check_replaceable(path);
	if (err)
		return refuse(path, err, error);
	err = access(path, F_OK) == 0 ? check_replaceable(old) : 0;
	if (err)
		return error_set(
			error, err,
			"cannot keep the previous recording as %s: %s; remove that file, or "
			"choose another path",
			old, strerror(-err));

	if (destination->place.failed)
		return error_no_memory(error);
	text_format(destination->temporary, PATH_MAX, "%.*s.lanetop-XXXXXX",
		    (int)(text_base_name(path) - path), path);
	destination->fd = mkostemp(destination->temporary, O_CLOEXEC);
	if (destination->fd >= 0 && fchmod(destination->fd, 0600) != 0)
		errno = 0; /* some file systems have no permission bits */
	return destination->fd < 0 ? refuse(path, error_code(), error) : 0;
}

int destination_open_plain(struct destination *destination, const char *path, struct error *error)
{
	*destination = (struct destination){ .fd = -1, .path = path };
	struct stat file;
	int err = 0;
	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
		destination->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	else
		err = open_beside(destination, error);
	return err || destination->fd >= 0 ? err : refuse(path, error_code(), error);
}

int destination_open(struct destination *destination, const char *path, struct error *error)
{
	int err = destination_open_plain(destination, path, error);
	if (err)
		return err;
	if (isatty(destination->fd))
		return error_set(error, -EUSAGE,
				 "a recording cannot be written to a terminal; give -o a file, or "
				 "redirect it");
	struct file_header header = { .version = FILE_VERSION };
	memcpy(header.magic, FILE_MAGIC, sizeof(header.magic));
	return destination_write(destination, &header, sizeof(header), error);
}

int destination_commit(struct destination *destination, struct error *error)
{
	if (!*destination->temporary)
		return 0;
	const char *place = buffer_text(&destination->place);
	int err = 0;
	if ((rename(place, FORMAT_PATH("%s.old", place)) != 0 && errno != ENOENT) ||
	    rename(destination->temporary, place) != 0)
		err = error_set(error, error_code(),
				"cannot name the recording %s: %m; it is in %s instead",
				destination->path, destination->temporary);
	else
		outbox_announce(destination->path);
	*destination->temporary = '\0';
	return err;
}

int destination_write(struct destination *destination, const void *data, size_t size_bytes,
		      struct error *error)
{
	int err = file_write_all(destination->fd, data, size_bytes);
	if (err)
		return refuse(destination->path, err, error);
	destination->size_bytes += size_bytes;
	return 0;
}

int destination_close(struct destination *destination, struct error *error)
{
	if (destination->fd >= 0 && *destination->temporary)
		unlink(destination->temporary);
	bool failed = destination->fd >= 0 && close(destination->fd) != 0;
	int err = failed ? refuse(destination->path, error_code(), error) : 0;
	destination->fd = -1;
	buffer_free(&destination->place);
	return err;
}
