/*
 * Reads the features that Simpleperf adds to a perf.data: the symbols of each program file, and its
 * settings. These functions set has_bad_feature, or the bytes' `overrun`, if they find damage.
 */
#pragma once

#include "import/perf/perf_file.h"

/* Newer versions of Simpleperf describe each program file by a protobuf message. */
void simpleperf_read_files(struct perf_file *file, struct bytes *bytes, bool is_protobuf);
void simpleperf_read_settings(struct perf_file *file, struct bytes *bytes);
