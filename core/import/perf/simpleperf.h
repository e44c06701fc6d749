/*
 * Reads the features that Simpleperf adds to a perf.data: the symbols of each program file, and its
 * settings. These functions return false if the feature is damaged.
 */
#pragma once

#include "import/perf/perf_file.h"

/* Newer versions of Simpleperf describe each program file by a protobuf message. */
bool simpleperf_read_files(struct perf_file *file, struct bytes bytes, bool is_protobuf);
bool simpleperf_read_settings(struct perf_file *file, struct bytes bytes);
