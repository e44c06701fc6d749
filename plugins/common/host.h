/*
 * Short forms of the calls that every plugin makes to the host: describing options, declaring
 * tracks, emitting records and writing notes. [inside a call from the host]
 */
#pragma once

#include <lanetop/tasks.h>

#include "base/map.h"
#include "base/util.h"

/* Defines what a plugin exports. The description is followed by the other members, by name. */
#define DEFINE_PLUGIN(plugin_name, ...)                                                   \
	const struct lanetop_plugin lanetop_plugin_v1 = { sizeof(struct lanetop_plugin),  \
							  LANETOP_ABI_LEVEL, plugin_name, \
							  __VA_ARGS__ }

/* Rows of a plugin's table of options. `initial` is the default, as a settings file has it. */
#define PLUGIN_OPTION(kind, key, initial, ...)                                      \
	{                                                                           \
		sizeof(struct lanetop_option), LANETOP_OPTION_##kind, key, initial, \
			.help = __VA_ARGS__                                         \
	}
#define TEXT_OPTION(key, initial, text) PLUGIN_OPTION(TEXT, key, initial, text)
#define BOOLEAN_OPTION(key, initial, text) PLUGIN_OPTION(BOOLEAN, key, initial, text)
#define CHOICE_OPTION(key, initial, list, text) \
	PLUGIN_OPTION(CHOICE, key, initial, text, .choices = (list))
#define INTEGER_OPTION(key, initial, low, high, text) \
	PLUGIN_OPTION(INTEGER, key, initial, text, .min = (low), .max = (high))

/*
 * Declares a track and returns its id. The name may be followed by further members of struct
 * lanetop_track: DECLARE_TRACK(host, LANETOP_TRACK_LEVEL, "fps", .parent = group).
 */
#define DECLARE_TRACK(host, track_kind, ...)                                                   \
	(host)->track(host, &(struct lanetop_track){ sizeof(struct lanetop_track), track_kind, \
						     .name = __VA_ARGS__ })

/*
 * Emits one record. The time may be followed by further members of struct lanetop_record:
 * EMIT_RECORD(host, LANETOP_RECORD_END, track, time_ns, .tid = tid).
 */
#define EMIT_RECORD(host, record_type, track_id, ...)                                         \
	(host)->emit(host,                                                                    \
		     &(struct lanetop_record){ sizeof(struct lanetop_record), record_type,    \
					       .track = (track_id), .time_ns = __VA_ARGS__ }, \
		     1)

static inline int32_t emit_counter(const struct lanetop_host *host, uint32_t track, int64_t time_ns,
				   double value)
{
	return EMIT_RECORD(host, LANETOP_RECORD_COUNTER, track, time_ns, .value = value);
}

/* Formats a sentence and passes it to the host's `note`. */
void host_note(const struct lanetop_host *host, const char *role, const char *format, ...)
	PRINTF_LIKE(3);
/* Formats the reason why `open` fails, passes it to the host's `explain`, and gives `code`. */
#define host_fail(host, code, ...) (host_explain(host, __VA_ARGS__), (code))
void host_explain(const struct lanetop_host *host, const char *format, ...) PRINTF_LIKE(2);

/*
 * Returns the id of a label that the profiled program has chosen. The host keeps every label for
 * the whole run, so this function returns 0 instead of a new id once `labels` has `limit` entries.
 */
uint32_t host_intern_bounded(const struct lanetop_host *host, struct map *labels, size_t limit,
			     const char *text);

/* Subscribes to the events of the tasks extension. */
static inline void host_watch_tasks(const struct lanetop_host *host,
				    void (*callback)(void *, const struct lanetop_task_event *),
				    void *user)
{
	const struct lanetop_tasks *tasks = host->extension(host, LANETOP_EXTENSION_TASKS);
	tasks->watch(host, callback, user);
}

/* Whether this is the first event of its thread. */
static inline bool task_event_begins(const struct lanetop_task_event *event)
{
	return event->type == LANETOP_TASK_FOUND || event->type == LANETOP_TASK_BORN;
}
