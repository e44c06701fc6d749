/* Records the facts that someone who reads the run on another machine needs to know. */
#pragma once

#include "ingest/journal.h"
#include "target/target.h"

/* Describes this machine and the target. Call it after the journal's origin has been set. */
void run_facts_add(struct journal *journal, const struct target *target);
