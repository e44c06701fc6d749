/*
 * Polled counters. Each probe reads on a thread of its own, so a driver that hangs delays nothing
 * else. A counter that a round does not give, or gives wrongly, has a gap and never a zero.
 */
#ifndef COMMON_POLLER_H
#define COMMON_POLLER_H

#include <lanetop/tasks.h>
#include <stdbool.h>
#include <stddef.h>

#include "common/clocks.h"

#define GAUGE_TEXT_BYTES 64
#define LONGEST_SETBACK_NS SECOND /* a total that stays lower for longer has started again */

/* Describes a counter. The role and the unit must be static. */
struct gauge {
	const char *group; /* headings, outermost first, with '/' between; they start folded */
	const char *unit, *role;
	uint32_t task;
	bool is_total;   /* a running total; it may step back for a moment, or start again */
	bool looks_back; /* a level that describes the time since the round before */
	bool is_main;    /* it is listed even if it is never known */
	bool has_cpu;
	uint32_t cpu;
	/* If not 0: beyond this a level, or a total's rate, is garbled. */
	double most;
};

struct polled_process {
	uint32_t id;
	int32_t pid;
};

struct poller;

struct poll_source {
	const char *name;  /* for notes; static */
	int64_t period_ns; /* its own pace, if that is slower than the plugin's; else 0 */
	void (*read)(struct poller *poller, void *state);
	void (*free)(void *state); /* optional; before free() */
	bool is_budgeted;          /* its cost grows with the target, and its period with that */
};

/* A plugin's state: pass these three as its collect, control and close. */
struct pollers;
struct pollers *pollers_new(const struct lanetop_host *host, int64_t period_ns, size_t own_bytes);
/* Those bytes, zeroed, for what the plugin does besides. */
void *pollers_own_state(struct pollers *pollers);
int32_t pollers_collect(void *pollers, int64_t now_ns);
void pollers_control(void *pollers, uint32_t command, int64_t time_ns);
void pollers_close(void *pollers);
/* Returns the source's zeroed state, to be filled in before collection starts; or NULL. */
void *pollers_add(struct pollers *pollers, const struct poll_source *source, size_t state_bytes);

size_t pollers_count(const struct pollers *pollers);

/* Inside `read`. NaN is a value that is not known. */
void poller_put(struct poller *poller, struct gauge gauge, double value, const char *name_format,
		...) __attribute__((format(printf, 4, 5)));
/* Each text is told once, and one a round. */
void poller_note(struct poller *poller, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
int64_t poller_now_ns(const struct poller *poller);
/* The target's processes; those that start during the run come last. */
const struct polled_process *poller_processes(const struct poller *poller, size_t *count);
/* The plugin's options of these names. */
const char *poller_sysfs(const struct poller *poller);
const char *poller_procfs(const struct poller *poller);

#endif
