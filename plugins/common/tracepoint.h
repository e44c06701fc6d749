/* Finds and reads the fields of a tracepoint's records. [inside a call from the host] */
#ifndef COMMON_TRACEPOINT_H
#define COMMON_TRACEPOINT_H

#include <lanetop/perf.h>
#include <string.h>

/* The bits of the field common_flags which say that the tracepoint fired in an interrupt. */
#define KERNEL_IN_INTERRUPT 0x18

/* Finds where an open tracepoint keeps a field. Returns 0 or a negative errno. */
static inline int32_t tracepoint_find_field(const struct lanetop_host *host, uint32_t event,
					    const char *name, struct lanetop_perf_field *field)
{
	const struct lanetop_perf *perf = host->extension(host, LANETOP_EXTENSION_PERF);
	field->size = sizeof(*field);
	return perf->field(host, event, name, field);
}

/* Returns the value of an integer field, or 0 if the record does not contain the field. */
static inline int64_t tracepoint_read_field(const struct lanetop_perf_record *record,
					    const struct lanetop_perf_field *field)
{
	int64_t value = 0;
	if (field->bytes <= sizeof(value) && field->offset + field->bytes <= record->raw_bytes)
		memcpy(&value, (const char *)record->raw + field->offset, field->bytes);
	return field->bytes == sizeof(int32_t) ? (int32_t)value : value;
}

#endif
