/* Reads atrace, the lines that Android's apps and framework write to trace_marker. */
#pragma once

#include <lanetop/perf.h>

#include "base/android/atrace_line.h"

/*
 * Subscribes to trace_marker, and finds the field that holds the text. After a failure, *refusal
 * says why it failed and what the user can do.
 */
int atrace_open(const struct lanetop_host *host,
		void (*callback)(void *user, const struct lanetop_perf_record *record), void *user,
		struct lanetop_perf_field *text, const char **refusal);
void atrace_parse(const struct lanetop_perf_record *record, const struct lanetop_perf_field *text,
		  struct atrace_line *line);
