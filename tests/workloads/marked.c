/*
 * marked MODE [COUNT]: sets markers through the public header, or through trace_marker if ATRACE is
 * set.
 */
#include <fcntl.h>
#include <lanetop/markers.h>
#include <stdbool.h>
#include <sys/wait.h>

#include "work.h"

static int trace_fd = -1;
static int count;
static _Thread_local double marking_s;

/* These return a time from just inside the slice, and add the call's own time to marking_s. */
static double begin(const char *name)
{
	double before_s = seconds_on(CLOCK_MONOTONIC);
	if (trace_fd < 0)
		lanetop_begin(name);
	else
		dprintf(trace_fd, "B|%d|%s", getpid(), name);
	double after_s = seconds_on(CLOCK_MONOTONIC);
	marking_s += after_s - before_s;
	return after_s;
}

static double end(void)
{
	double before_s = seconds_on(CLOCK_MONOTONIC);
	if (trace_fd < 0)
		lanetop_end();
	else
		dprintf(trace_fd, "E|%d", getpid());
	marking_s += seconds_on(CLOCK_MONOTONIC) - before_s;
	return before_s;
}

static KEEP void in_parse(void)
{
	burn(trace_fd < 0 ? 0.004 : 0.08);
}

static KEEP void in_step(void)
{
	burn(0.002);
}

static KEEP void outside(void)
{
	burn(0.003);
}

static void *steps(void *unused)
{
	double step_s = 0;
	double parse_s = 0;
	for (int i = 0; i < count; i++) {
		double start_s = begin("step");
		in_step();
		double inner_s = begin("parse");
		in_parse();
		parse_s += end() - inner_s;
		step_s += end() - start_s;
		if (trace_fd < 0) {
			lanetop_instant("tick");
			lanetop_counter("done", i + 1);
		} else {
			dprintf(trace_fd, "I|%d|tick", getpid());
			dprintf(trace_fd, "C|%d|done|%d", getpid(), i + 1);
		}
		outside();
	}
	fprintf(stderr, "truth %.0f %.0f %.0f\n", step_s * 1e9, parse_s * 1e9, marking_s * 1e9);
	return unused;
}

static void faults(void)
{
	char name[400] = "";
	end();
	memset(name, 'x', sizeof(name) - 1);
	begin(name);
	end();
	for (int i = 0; i < 40; i++)
		begin("again");
	usleep(20000);
	for (int i = 0; i < 40; i++)
		end();
	begin("</script>\x1b[2J\"");
	end();
	begin("open");
	if (trace_fd < 0)
		return;
	static const char *const lines[] = { "B|",          "C|1|x|y",    "Z|1|x",     "S|1|load|7",
					     "plain words", "F|1|load|7", "F|1|load|8" };
	for (size_t i = 0; i < sizeof(lines) / sizeof(lines[0]); i++)
		dprintf(trace_fd, "%s", lines[i]);
}

static void flood(bool names_each)
{
	char name[32] = "flood";
	for (int i = 0; i < count; i++) {
		if (names_each)
			snprintf(name, sizeof(name), "name-%d", i);
		lanetop_instant(name);
	}
}

static void scribble(void)
{
	lanetop_instant("before");
	usleep(100000);
	for (int round = 0; lanetop_markers_v1.ring && round < 20; round++, usleep(5000))
		for (size_t i = 2; i < sizeof(struct lanetop_ring) / sizeof(uint32_t); i++)
			((uint32_t *)lanetop_markers_v1.ring)[i] =
				(uint32_t)(random() % 3 ? random() % 50 : random());
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	count = (int)argument(argc, argv, 2, 50);
	if (getenv("ATRACE"))
		trace_fd = open("/sys/kernel/tracing/trace_marker", O_WRONLY);
	if (strcmp(mode, "family") == 0) {
		pthread_t thread;
		begin("start");
		end();
		pid_t child = fork();
		if (child)
			pthread_create(&thread, NULL, steps, NULL);
		steps(NULL);
		return child && (pthread_join(thread, NULL) || wait(NULL) < 0);
	}
	if (strcmp(mode, "faults") == 0)
		faults();
	else if (strcmp(mode, "flood") == 0 || strcmp(mode, "names") == 0)
		flood(mode[0] == 'n');
	else if (strcmp(mode, "scribble") == 0)
		scribble();
	else
		steps(NULL);
	return 0;
}
