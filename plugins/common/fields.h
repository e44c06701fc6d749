/* Reads a tracepoint's fields. */
#ifndef COMMON_FIELDS_H
#define COMMON_FIELDS_H

#include <lanetop/perf.h>
#include <string.h>

#define KERNEL_IN_INTERRUPT 0x18 /* in common_flags */

static inline int64_t read_field(const struct lanetop_perf_record *record,
				 const struct lanetop_perf_field *field)
{
	int64_t value = 0;
	if (field->bytes <= sizeof(value) && field->offset + field->bytes <= record->raw_bytes)
		memcpy(&value, (const char *)record->raw + field->offset, field->bytes);
	return field->bytes == sizeof(int32_t) ? (int32_t)value : value;
}

#endif
