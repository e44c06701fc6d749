/*
 * The entry to the analysis of an image's instructions. It keeps every answer, so asking again
 * costs one hash lookup. [the thread of the image]
 */
#pragma once

#include "binary/analysis/layout.h"
#include "binary/image.h"

struct analysis;

/* The image must outlive the result. Returns NULL if its architecture is not known. */
struct analysis *analysis_open(const struct image *image);
void analysis_close(struct analysis *analysis);

/*
 * Gives the start of the function that holds an address, for code without a symbol or an unwind
 * entry; or 0 if there is no telling. `lowest` is the end of the previous symbol, or 0.
 */
uint64_t analysis_function_start(struct analysis *analysis, uint64_t lowest, uint64_t address);

enum layout_source {
	FROM_EPILOGUE,
	FROM_PROLOGUE,
	FROM_PROLOGUE_WITHOUT_FP
};

struct answer {
	enum outcome outcome;
	struct layout layout;
};

/* The answers below are valid until the next call. This one gives NULL for a new question. */
const struct answer *analysis_recall(const struct analysis *analysis, struct position position,
				     enum layout_source source);
/* `start` is the start of the function if the caller knows it, or else 0. */
const struct answer *analysis_work_out(struct analysis *analysis, struct position position,
				       enum layout_source source, uint64_t start);
/*
 * Saves the search for an epilogue, when the caller has proof that the frame pointer points to its
 * own old value at this position, and that the return address follows.
 */
const struct answer *analysis_set_frame_pointer(struct analysis *analysis,
						struct position position);

/* The position of a frame that was interrupted at an address. */
struct position analysis_position(struct analysis *analysis, uint64_t address);

enum ahead {
	AHEAD_NOTHING,
	AHEAD_CALL,
	AHEAD_SYSTEM_CALL
};

/* Looks for a call among the few instructions from an address on, without taking any jump. */
enum ahead analysis_call_ahead(struct analysis *analysis, uint64_t address);
/* Counts the instructions that have been looked at so far. */
uint64_t analysis_work(const struct analysis *analysis);
