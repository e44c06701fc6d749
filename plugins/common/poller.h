/*
 * Polls counters. Each source of counters has a poller, which reads the source on a thread of its
 * own, so a driver that hangs delays nothing else. One reading of a source is a round. A counter
 * that is missing from a round, or has an impossible value, gets a gap and never a zero.
 */
#pragma once

#include "common/counter_series.h"

struct poll_source {
	const char *name; /* a static string, which notes use */
	void (*read)(struct round *round, void *state);
	size_t state_bytes;
	int64_t period_ns;          /* optional: used if it is longer than the plugin's period */
	void (*close)(void *state); /* optional: called before the state is freed */
	bool is_budgeted; /* poll less often when a large target makes a round expensive */
};

/* Besides "poll", its period in milliseconds, a plugin with pollers must have these options. */
#define POLLER_OPTIONS                                                     \
	TEXT_OPTION("sysfs", "/sys", "The folder where sysfs is mounted"), \
		TEXT_OPTION("procfs", "/proc", "The folder where procfs is mounted")

/* All the pollers of a plugin. This struct serves as the plugin's state. */
struct pollers;

/* Call this in the plugin's `open`. `own_bytes` is the size of any other state of the plugin. */
int pollers_open(const struct lanetop_host *host, size_t own_bytes, struct pollers **out);
/* Returns that other state, which starts as zero. */
void *pollers_own_state(struct pollers *pollers);
/*
 * Adds a source, at any time. Its state begins with a copy of `initial`, and the rest
 * of the state is zero. Returns false if memory ran out.
 */
bool pollers_add(struct pollers *pollers, const struct poll_source *source, const void *initial,
		 size_t initial_bytes);
/* Returns true the first time that it is called with a name, such as that of a device's folder. */
bool pollers_is_new(struct pollers *pollers, const char *name);
size_t pollers_count(const struct pollers *pollers);
/* Use these three as the plugin's `collect`, `control` and `close`. */
int32_t pollers_collect(void *state, int64_t time_ns);
void pollers_control(void *state, uint32_t command, int64_t time_ns);
void pollers_close(void *state);

/* The remaining functions may be called only inside a source's `read`. */

/* Adds a reading to the round. NaN means that the value is not known. */
void round_put(struct round *round, struct counter counter, double value, const char *name_format,
	       ...) PRINTF_LIKE(4);
/*
 * Shows a note to the user. The same text is shown only once, and a round shows at most one note.
 */
void round_note(struct round *round, const char *format, ...) PRINTF_LIKE(2);
