/* Prints warnings and progress, with any control characters escaped. */
#include "cli/messages.h"

#include <sys/ioctl.h>

#include "base/system.h"
#include "base/text.h"

#define TERMINAL_PERIOD_NS (250 * MS)

void warn(const char *format, ...)
{
	char text[2 * PATH_MAX];
	SCOPED(buffer_free) struct buffer line = { 0 };
	FORMAT_ARGUMENTS(text, format);
	text_escape(&line, text, false);
	fprintf(stderr, "lanetop: %s\n", line.failed ? "out of memory" : buffer_text(&line));
}

bool progress_is_due(struct progress *progress, int64_t elsewhere_ns)
{
	int64_t now_ns = clock_now_ns();
	if (now_ns < progress->due_ns)
		return false;
	progress->due_ns = now_ns + (isatty(STDERR_FILENO) ? TERMINAL_PERIOD_NS : elsewhere_ns);
	return true;
}

/* The cursor stays at the start of the line, so that a launched command's output begins there. */
void progress_show(struct progress *progress, const char *format, ...)
{
	SCOPED(buffer_free) struct buffer line = { 0 };
	struct winsize size;
	char text[512];
	FORMAT_ARGUMENTS(text, format);
	text_escape(&line, text, true);
	progress->on_screen = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0;
	if (progress->on_screen)
		fprintf(stderr, "\r%.*s\033[K\r", size.ws_col ? size.ws_col - 1 : 79,
			buffer_text(&line));
	else
		fprintf(stderr, "lanetop: %s\n", buffer_text(&line));
}

void progress_clear(struct progress *progress)
{
	if (progress->on_screen)
		fputs("\033[K", stderr);
	progress->on_screen = false;
}
