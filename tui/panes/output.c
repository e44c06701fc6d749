/*
 * The Output pane: what the launched command has written. Its escape sequences are shown as text,
 * and never reach the terminal.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tui/panes/pane.h"

#define KEPT_BYTES (128 * KIB)

struct output {
	struct buffer tail; /* The last KEPT_BYTES of the file. */
	int64_t file_bytes;
};

static void close_pane(struct pane *pane)
{
	struct output *output = pane->state;
	buffer_free(&output->tail);
}

static void read_tail(struct pane *pane)
{
	struct output *output = pane->state;
	int fd = pane->output_fd;
	struct stat file;
	bool has_file = fd >= 0 && fstat(fd, &file) == 0;
	if (!has_file || file.st_size == output->file_bytes)
		return;
	output->file_bytes = file.st_size;
	size_t size_bytes = MIN((size_t)file.st_size, KEPT_BYTES);
	off_t start = file.st_size - (off_t)size_bytes;
	buffer_truncate(&output->tail, 0);
	char *room = buffer_extend(&output->tail, size_bytes);
	ssize_t got = room ? pread(fd, room, size_bytes, start) : 0;
	buffer_truncate(&output->tail, (size_t)MAX(got, 0));
	/* Free the older part of the file, so that endless output does not fill the disk. */
	if (start > (off_t)MIB)
		fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, start);
}

static void write_text(const struct pane *pane, struct lines *lines)
{
	const struct output *output = pane->state;
	if (output->file_bytes > (int64_t)KEPT_BYTES)
		lines_add(
			lines, DIM,
			"Only the last %s are kept; redirect the command's output to keep it all.",
			format_size(KEPT_BYTES).text);
	if (!output->file_bytes)
		lines_add(lines, DIM, "The command has written nothing.");
	lines_add_text(lines, &output->tail, 8);
}

static bool offers_view(const struct pane *pane, int view)
{
	return !view && pane->output_fd >= 0;
}

static void draw(struct pane *pane, struct rect area)
{
	struct list *list = &pane->grid.list;
	/* The pane follows the end of the output until the user scrolls away from it. */
	if (list->top + list->height >= list->count)
		list->row = INT32_MAX;
	pane_draw(pane, area);
}

const struct pane_type pane_output = {
	TAB_FINDINGS,
	{ "Output" },
	.state_bytes = sizeof(struct output),
	.offers_view = offers_view,
	.close = close_pane,
	.poll = read_tail,
	.write = write_text,
	.draw = draw,
};
