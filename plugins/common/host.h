/*
 * Short forms of the calls that every plugin makes to the host: describing options, declaring
 * tracks, emitting records and writing notes. [inside a call from the host]
 */
#ifndef COMMON_HOST_H
#define COMMON_HOST_H

#include <lanetop/plugin.h>

#include "base/util.h"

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

#endif
