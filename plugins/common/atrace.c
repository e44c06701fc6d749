#include "common/atrace.h"

#include "common/tracepoint.h"

int atrace_open(const struct lanetop_host *host,
		void (*callback)(void *user, const struct lanetop_perf_record *record), void *user,
		struct lanetop_perf_field *text, const char **refusal)
{
	struct lanetop_perf_request request = { .flags = LANETOP_PERF_WANT_RAW,
						.event = "ftrace:print",
						.callback = callback,
						.user = user };
	int64_t event = tracepoint_open(host, request,
					(struct wanted_field[]){ { "buf", text }, { 0 } }, refusal);
	return (int)MIN(event, 0);
}

void atrace_parse(const struct lanetop_perf_record *record, const struct lanetop_perf_field *text,
		  struct atrace_line *line)
{
	size_t offset = MIN(text->offset, record->raw_bytes);
	atrace_parse_line(offset ? (const char *)record->raw + offset : "",
			  record->raw_bytes - offset, line);
}
