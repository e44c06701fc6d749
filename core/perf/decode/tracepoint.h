/* A tracepoint's id and the places of its fields, from the text of its format file. [any thread] */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tracepoint;

/* The caller closes *out. Returns -EINVAL if the text describes no field. */
int tracepoint_parse(const char *format, struct tracepoint **out);
void tracepoint_close(struct tracepoint *tracepoint);
uint64_t tracepoint_id(const struct tracepoint *tracepoint);
/* Returns false, and sets nothing, if the tracepoint has no such field. */
bool tracepoint_field(const struct tracepoint *tracepoint, const char *name, uint32_t *offset,
		      uint32_t *size_bytes);
