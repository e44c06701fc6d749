#include "export/replacement.h"

#include "base/process/outbox.h"
#include "base/system.h"
#include "base/text.h"

/*
 * The temporary name starts with a dot and has no ending, so that a tool such as Prometheus's
 * textfile collector ignores it.
 */
static int open_beside(struct replacement *replacement, const struct stat *old)
{
	const char *place = buffer_text(&replacement->place);
	buffer_printf(&replacement->temporary, "%.*s.lanetop-%d-%jx",
		      (int)(text_base_name(place) - place), place, getpid(),
		      (uintmax_t)clock_now_ns());
	int fd = open(buffer_text(&replacement->temporary), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		      old ? 0600 : 0666);
	if (fd >= 0 && old &&
	    (fchown(fd, old->st_uid, old->st_gid) != 0 || fchmod(fd, old->st_mode & 0777) != 0)) {
		unlink(replacement->temporary.data);
		file_close(&fd);
	}
	if (fd < 0)
		buffer_free(&replacement->temporary);
	return fd;
}

int replacement_open(struct replacement *replacement, const char *path)
{
	struct stat old;
	char real[PATH_MAX];
	*replacement = (struct replacement){ .path = path };
	bool is_special = stat(path, &old) == 0 && !S_ISREG(old.st_mode);
	if (is_special)
		buffer_add_text(&replacement->place, path);
	else
		outbox_place(path, &replacement->place);
	/* /dev/stdout leads to a file that someone else has open. */
	is_special |= text_starts_with(path, "/dev/std") || strstr(path, "/fd/");
	if (!is_special && realpath(buffer_text(&replacement->place), real)) {
		buffer_truncate(&replacement->place, 0);
		buffer_add_text(&replacement->place, real);
	}
	const char *place = buffer_text(&replacement->place);
	bool exists = lstat(place, &old) == 0;
	int fd = is_special || (exists && (!S_ISREG(old.st_mode) || access(place, W_OK) != 0))
			 ? -1
			 : open_beside(replacement, exists ? &old : NULL);
	if (fd < 0)
		fd = open(place, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
	replacement->out = fd < 0 ? NULL : fdopen(fd, "w");
	int err = replacement->out ? 0 : error_code();
	if (err)
		file_close(&fd);
	return err;
}

void replacement_begin(struct replacement *replacement)
{
	/* A pipe or a device cannot be emptied, and need not be. */
	if (!replacement->is_begun && !replacement->temporary.size &&
	    ftruncate(fileno(replacement->out), 0) == 0)
		outbox_announce(replacement->path);
	replacement->is_begun = true;
}

int replacement_commit(struct replacement *replacement)
{
	if (fflush(replacement->out) != 0 || ferror(replacement->out))
		return error_code();
	if (!replacement->temporary.size)
		return 0;
	if (rename(replacement->temporary.data, buffer_text(&replacement->place)) != 0)
		return error_code();
	buffer_free(&replacement->temporary);
	outbox_announce(replacement->path);
	return 0;
}

int replacement_close(struct replacement *replacement)
{
	int err = replacement->out && fclose(replacement->out) != 0 ? error_code() : 0;
	if (replacement->temporary.size)
		unlink(replacement->temporary.data);
	buffer_free(&replacement->temporary);
	buffer_free(&replacement->place);
	replacement->out = NULL;
	return err;
}
