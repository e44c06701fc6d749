/* Reads atrace, the lines that Android's apps and framework write to trace_marker. */
#pragma once

#include <lanetop/perf.h>
#include <stdbool.h>

enum atrace_kind {
	ATRACE_MALFORMED,
	ATRACE_BEGIN,
	ATRACE_END,
	ATRACE_INSTANT, /* also used for a line in an unknown format */
	ATRACE_COUNTER,
	ATRACE_START, /* starts an asynchronous slice, which any thread may finish */
	ATRACE_FINISH
};

struct atrace_line {
	enum atrace_kind kind;
	char name[256];
	bool is_cut;  /* the name was too long */
	double value; /* a counter's value, the serial number from a slice's name, or NaN */
	uint64_t key; /* the same for the start and the finish of an asynchronous slice */
};

/*
 * Subscribes to trace_marker, and finds the field that holds the text. After a failure, *refusal
 * says why it failed and what the user can do.
 */
int atrace_open(const struct lanetop_host *host,
		void (*callback)(void *user, const struct lanetop_perf_record *record), void *user,
		struct lanetop_perf_field *text, const char **refusal);
void atrace_parse(const struct lanetop_perf_record *record, const struct lanetop_perf_field *text,
		  struct atrace_line *line);
