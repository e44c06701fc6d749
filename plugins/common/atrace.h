/* Reads what Android's apps and framework write to trace_marker. */
#ifndef COMMON_ATRACE_H
#define COMMON_ATRACE_H

#include <lanetop/perf.h>
#include <stdbool.h>

enum atrace_kind {
	ATRACE_MALFORMED,
	ATRACE_BEGIN,
	ATRACE_END,
	ATRACE_INSTANT, /* also any line in no known format */
	ATRACE_COUNTER,
	ATRACE_START, /* of a slice that any thread may finish, by its key */
	ATRACE_FINISH
};

struct atrace_line {
	enum atrace_kind kind;
	char name[256];
	bool is_cut;
	double value; /* a counter's; or the serial number that ended a slice's name, else NaN */
	uint64_t key;
};

/* Subscribes, and finds the text's field. After a failure, *refusal has the remedy. */
int atrace_open(const struct lanetop_host *host,
		void (*callback)(void *user, const struct lanetop_perf_record *record), void *user,
		struct lanetop_perf_field *text, const char **refusal);
void atrace_parse(const struct lanetop_perf_record *record, const struct lanetop_perf_field *text,
		  struct atrace_line *line);

#endif
