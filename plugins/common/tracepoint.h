/* Subscribes to a tracepoint, and reads its records' fields. [inside a call from the host] */
#pragma once

#include <lanetop/perf.h>
#include <string.h>

/* The flags for an event whose cost the host may cut in every way that it knows. */
#define PERF_MAY_SAVE (LANETOP_PERF_MAY_SKIP | LANETOP_PERF_MAY_MOVE | LANETOP_PERF_MAY_FILTER)

/* The bits of the field common_flags which say that the tracepoint fired in an interrupt. */
#define KERNEL_IN_INTERRUPT 0x18

/* The name of a field, and where to store its position. */
struct wanted_field {
	const char *name;
	struct lanetop_perf_field *field;
};

/*
 * Opens a perf event, and finds the fields that the plugin needs. The request's `size` need not be
 * set. `fields` is NULL, or ends with a zeroed entry. Returns the event's id. If the event cannot
 * be opened or lacks a field, returns a negative errno, and *refusal explains the failure.
 */
int64_t tracepoint_open(const struct lanetop_host *host, struct lanetop_perf_request request,
			const struct wanted_field *fields, const char **refusal);

/* Returns the value of an integer field, or 0 if the record does not contain the field. */
static inline int64_t tracepoint_read_field(const struct lanetop_perf_record *record,
					    const struct lanetop_perf_field *field)
{
	int64_t value = 0;
	if (field->bytes <= sizeof(value) && field->offset + field->bytes <= record->raw_bytes)
		memcpy(&value, (const char *)record->raw + field->offset, field->bytes);
	return field->bytes == sizeof(int32_t) ? (int32_t)value : value;
}
