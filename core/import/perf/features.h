/*
 * Reads the parts of a perf.data that describe the recording: its header, its events, and the
 * sections at its end that perf calls features. A file from a pipe has these among its records.
 */
#pragma once

#include "base/error.h"
#include "import/perf/perf_file.h"

bool features_recognise(struct bytes head);
/* The descriptor stays the caller's. Call perf_file_close afterwards, after a failure too. */
int features_open(struct perf_file *file, int fd, const char *path, struct error *error);
/* Takes one of the recorder's own records, which are those that the kernel did not write. */
void features_read_record(struct perf_file *file, const struct perf_event_header *header,
			  struct bytes body);
