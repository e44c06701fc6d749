/* Our readers seek in their files, so a pipe or a compressed file is first copied. */
#include "import/input.h"

#include <iconv.h>
#include <zlib.h>

#include "import/common/limits.h"

#define BLOCK_BYTES (64 * KIB)

static bool is_gzip(struct bytes head)
{
	return bytes_start_with(head, "\x1f\x8b");
}

static bool is_utf16(struct bytes head)
{
	return bytes_start_with(head, "\xff\xfe") || bytes_start_with(head, "\xfe\xff");
}

static int refuse_copy(const char *path, int err, struct error *error)
{
	return error_set(error, err, "cannot copy %s to a temporary file: %s; set TMPDIR", path,
			 strerror(-err));
}

/* Returns how many bytes it has read, which is a whole block unless the input has ended. */
static ssize_t read_block(int fd, char block[BLOCK_BYTES])
{
	size_t filled = 0;
	ssize_t got = 1;
	while (filled < BLOCK_BYTES && (got = read(fd, block + filled, BLOCK_BYTES - filled)) > 0)
		filled += (size_t)got;
	return got < 0 ? error_code() : (ssize_t)filled;
}

static int copy_to_file(int *fd, bool (*is_worth_reading)(struct bytes head))
{
	char block[BLOCK_BYTES + 1] = "";
	int copy = file_open_temporary();
	int err = MIN(copy, 0);
	ssize_t got = 0;
	for (bool first = true; !err && (got = read_block(*fd, block)) > 0; first = false) {
		struct bytes head = { block, (size_t)got, false };
		err = file_write_all(copy, block, head.left);
		if (first && !is_gzip(head) && !is_utf16(head) && !is_worth_reading(head))
			break;
	}
	file_close(fd);
	*fd = copy;
	return got < 0 ? (int)got : err;
}

int input_open(const char *path, bool (*is_worth_reading)(struct bytes head), int *fd,
	       struct error *error)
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
	int err = S_ISREG(file.st_mode) ? 0 : copy_to_file(fd, is_worth_reading);
	return err ? refuse_copy(path, err, error) : 0;
}

/* Gives -EFBIG if the data expand too much. */
static int decompress(struct input *input, int to_fd)
{
	char block[BLOCK_BYTES];
	int from_fd = lseek(input->fd, 0, SEEK_SET) == 0 ? dup(input->fd) : -1;
	gzFile file = gzdopen(from_fd, "r");
	if (!file) {
		file_close(&from_fd);
		return -ENOMEM;
	}
	int err = 0;
	for (int got; !err && (got = gzread(file, block, sizeof(block))) > 0;)
		err = expands_too_much((uint64_t)gzoffset(file), (uint64_t)gztell(file))
			      ? -EFBIG
			      : file_write_all(to_fd, block, (size_t)got);
	int status;
	gzerror(file, &status);
	gzclose(file);
	if (status == Z_BUF_ERROR || status == Z_DATA_ERROR)
		input->damage = status == Z_BUF_ERROR ? "its gzip data are cut short"
						      : "its gzip data are damaged";
	else if (status != Z_OK && !err)
		err = status == Z_MEM_ERROR ? -ENOMEM : -EIO;
	return err;
}

/* PowerShell writes UTF-16 when a command's output is redirected to a file. */
static int convert_from_utf16(struct input *input, int to_fd)
{
	char block[BLOCK_BYTES];
	char converted[2 * BLOCK_BYTES];
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	if ((intptr_t)converter == -1)
		return -EILSEQ;
	int err = 0;
	off_t offset = 0;
	for (ssize_t got; !err && !input->damage &&
			  (got = pread(input->fd, block, sizeof(block), offset)) > 0;) {
		char *from = block;
		char *to = converted;
		iconv(converter, &from, &(size_t){ (size_t)got }, &to,
		      &(size_t){ sizeof(converted) });
		input->damage = from == block ? "its UTF-16 text is cut short or damaged" : NULL;
		offset += from - block;
		err = file_write_all(to_fd, converted, (size_t)(to - converted));
	}
	iconv_close(converter);
	return err;
}

static struct bytes read_head(struct input *input)
{
	buffer_truncate(&input->head, 0);
	char *room = buffer_extend(&input->head, BLOCK_BYTES);
	ssize_t got = room ? pread(input->fd, room, BLOCK_BYTES, 0) : 0;
	buffer_truncate(&input->head, (size_t)MAX(got, 0));
	return (struct bytes){ buffer_text(&input->head), input->head.size, false };
}

/* The copy keeps the file's date, by which a reader judges whether a program has changed since. */
static int replace(struct input *input, int (*convert)(struct input *input, int to_fd))
{
	struct stat file;
	int copy = file_open_temporary();
	int err = copy < 0 ? copy : convert(input, copy);
	if (!err && fstat(input->fd, &file) == 0)
		futimens(copy, (struct timespec[]){ file.st_atim, file.st_mtim });
	if (input->is_temporary)
		close(input->fd);
	input->fd = copy;
	input->is_temporary = copy >= 0;
	return err;
}

int input_unpack(struct input *input, const char *path, struct error *error)
{
	int err = is_gzip(read_head(input)) ? replace(input, decompress) : 0;
	if (err == -EFBIG)
		return error_set(error, err,
				 "%s " EXPANDS_TOO_MUCH "; if you trust it, unpack it with gunzip",
				 path);
	if (!err && is_utf16(read_head(input)))
		err = replace(input, convert_from_utf16);
	if (err == -EILSEQ)
		return error_set(error, err,
				 "%s is in UTF-16, and this machine has no converter for that; "
				 "save it as UTF-8",
				 path);
	read_head(input);
	return err                  ? refuse_copy(path, err, error)
	       : input->head.failed ? error_no_memory(error)
				    : 0;
}

void input_close(struct input *input)
{
	if (input->is_temporary)
		close(input->fd);
	buffer_free(&input->head);
}
