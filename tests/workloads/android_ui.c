/*
 * android_ui FRAMES [AT_ONCE]: sets markers for each frame as Android's framework does, if that
 * trace category is on. It logs when each frame was shown, for the mock of dumpsys. Frame 20 is
 * slow. The program starts once the file `go` exists. Then it may show AT_ONCE even frames, which
 * it logs all together, as if nobody had asked meanwhile.
 */
#include <fcntl.h>
#include <string.h>

#include "work.h"

static int trace_fd;

static void *draw(void *number)
{
	dprintf(trace_fd, "B|%d|DrawFrames %d", getpid(), *(int *)number);
	dprintf(trace_fd, "B|%d|queueBuffer", getpid());
	dprintf(trace_fd, "E|%d", getpid());
	usleep(2000);
	dprintf(trace_fd, "E|%d", getpid());
	return NULL;
}

static void show_evenly(int shown_fd, int at_once)
{
	double start_ns = seconds_on(CLOCK_MONOTONIC) * 1e9;
	char text[8192] = "";
	for (int frame = 0; frame < 5 + at_once; frame++) {
		sprintf(strchr(text, '\0'), "1\t%.0f\t1\n", start_ns + frame * 16e6);
		usleep(16000);
		if (frame == 4 || frame == 4 + at_once) {
			dprintf(shown_fd, "%s", text);
			text[0] = '\0';
		}
	}
}

int main(int argc, char **argv)
{
	char flags[32] = "";
	for (FILE *file; !(strtoul(flags, NULL, 0) & 8) || access("/data/local/tmp/go", F_OK) != 0;
	     usleep(20000))
		if ((file = fopen("/properties/debug.atrace.tags.enableflags", "r"))) {
			flags[fread(flags, 1, sizeof(flags) - 1, file)] = '\0';
			fclose(file);
		}
	trace_fd = open("/sys/kernel/tracing/trace_marker", O_WRONLY);
	int shown_fd = open("/properties/shown", O_WRONLY | O_APPEND);
	for (int frame = 1; frame <= (int)argument(argc, argv, 1, 30); frame++) {
		int number = 7000 + frame;
		pthread_t renderer;
		dprintf(trace_fd, "B|%d|Choreographer#doFrame %d", getpid(), number);
		dprintf(trace_fd, "B|%d|Choreographer#doFrame - resynced to %d in 1.0ms", getpid(),
			9);
		usleep(frame == 20 ? 400000 : 3000);
		dprintf(trace_fd, "E|%d", getpid());
		dprintf(trace_fd, "E|%d", getpid());
		pthread_create(&renderer, NULL, draw, &number);
		pthread_join(renderer, NULL);
		dprintf(shown_fd, "1\t%.0f\t1\n", seconds_on(CLOCK_MONOTONIC) * 1e9);
		usleep(20000);
	}
	if (argc > 2)
		show_evenly(shown_fd, (int)argument(argc, argv, 2, 0));
	return 0;
}
