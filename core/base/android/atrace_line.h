/* Parses the lines that Android (atrace) and HarmonyOS (hitrace) write to trace_marker. */
#pragma once

#include "base/util.h"

enum atrace_kind {
	ATRACE_MALFORMED,
	ATRACE_BEGIN,
	ATRACE_END,
	ATRACE_INSTANT, /* also used for a line in an unknown format */
	ATRACE_COUNTER,
	ATRACE_START, /* starts an asynchronous slice, which any thread may finish */
	ATRACE_FINISH
};

/* The name that stands for every "Choreographer#doFrame - resynced to 7 in 16.6ms". */
#define ATRACE_RESYNCED "Choreographer#doFrame - resynced"

struct atrace_line {
	enum atrace_kind kind;
	int32_t pid;  /* 0 if the line has none */
	bool is_cut;  /* the name was too long */
	double value; /* a counter's value, the serial number from a slice's name, or NaN */
	uint64_t key; /* the same for the start and the finish of an asynchronous slice */
	char name[256];
};

/* The text ends at a NUL, or after `most_bytes`. */
void atrace_parse_line(const char *text, size_t most_bytes, struct atrace_line *line);
