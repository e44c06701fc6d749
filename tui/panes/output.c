/* What the launched command has written. Its escape sequences are shown, not obeyed. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tui/widgets/lines.h"

#define KEPT_BYTES (128 * KIB)

void output_follow(struct screen *screen)
{
	struct panes *panes = &screen->panes;
	int fd = screen->options->output_fd;
	struct stat file;
	if (fd < 0 || fstat(fd, &file) != 0 || file.st_size == panes->output_bytes)
		return;
	panes->output_bytes = file.st_size;
	size_t size_bytes = MIN((size_t)file.st_size, KEPT_BYTES);
	off_t start = file.st_size - (off_t)size_bytes;
	buffer_truncate(&panes->output, 0);
	char *room = buffer_extend(&panes->output, size_bytes);
	ssize_t got = room ? pread(fd, room, size_bytes, start) : 0;
	buffer_truncate(&panes->output, (size_t)MAX(got, 0));
	/* A command that writes without end must not fill the disk. */
	if (start > (off_t)MIB)
		fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, start);
}

static void add_line(struct lines *lines, const char *start, size_t length)
{
	/* A carriage return starts the line again, as in a progress bar. */
	length -= length && start[length - 1] == '\r';
	const char *again = memrchr(start, '\r', length);
	struct buffer line = { 0 };
	for (const char *at = again ? again + 1 : start; at < start + length; at++)
		if (*at == '\t')
			buffer_printf(&line, "%*s", 8 - (int)(line.size % 8), "");
		else if (!*at)
			buffer_add_text(&line, "\\x00");
		else
			buffer_add(&line, at, 1);
	lines_add(lines, PLAIN, "%s", buffer_text(&line));
	buffer_free(&line);
}

static void gather(const struct panes *panes, struct lines *lines)
{
	const char *at = buffer_text(&panes->output);
	const char *end = at + panes->output.size;
	if (panes->output_bytes > (int64_t)KEPT_BYTES)
		lines_add(
			lines, DIM,
			"Only the last %s are kept; redirect the command's output to keep it all.",
			format_size(KEPT_BYTES).text);
	while (at < end) {
		const char *line_end = memchr(at, '\n', (size_t)(end - at));
		line_end = line_end ? line_end : end;
		add_line(lines, at, (size_t)(line_end - at));
		at = line_end + 1;
	}
}

static bool has_data(struct screen *screen)
{
	return screen->panes.output_bytes > 0;
}

static void draw(struct screen *screen, struct rect area)
{
	struct list *list = &pane_state(screen)->list;
	struct lines lines = { 0 };
	gather(&screen->panes, &lines);
	/* It follows the end until the user scrolls away from it. */
	if (list->top + list->height >= list->count)
		list->row = INT32_MAX;
	lines_draw(screen, &lines, area);
	lines_free(&lines);
}

static bool find(struct screen *screen, int direction)
{
	struct lines lines = { 0 };
	gather(&screen->panes, &lines);
	bool found = lines_find(screen, &lines, direction);
	lines_free(&lines);
	return found;
}

const struct pane pane_output = {
	"Output", "Out", .has_data = has_data, .draw = draw, .act = lines_scroll, .find = find
};
