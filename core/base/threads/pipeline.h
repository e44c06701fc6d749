/*
 * Runs two stages of a long job at the same time. A second thread makes items, and the calling
 * thread uses them in the order in which they were made.
 */
#pragma once

#include "base/util.h"

/* The caller has room for this many items. A slot is an index into that room. */
#define PIPELINE_SLOTS 4

struct pipeline;

struct pipeline_stages {
	/* The name of the second thread. If it is NULL, the calling thread runs both stages. */
	const char *thread_name;
	/* Makes each item in the slot that pipeline_slot gives, and then calls pipeline_pass. */
	void (*make)(void *user, struct pipeline *pipeline);
	/* Returns false if it wants no more items. A few more may have been made by then. */
	bool (*use)(void *user, size_t slot);
	void *user;
};

/* Returns when both stages have ended. If no thread can be started, the stages take turns. */
void pipeline_run(const struct pipeline_stages *stages);

/* These two are for `make`. */
size_t pipeline_slot(const struct pipeline *pipeline);
/* Hands an item over, and waits for a free slot. Returns false if no more items are wanted. */
bool pipeline_pass(struct pipeline *pipeline);
