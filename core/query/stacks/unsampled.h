/*
 * Works out the CPU time that no sample covers, such as the time in the kernel when only user mode
 * may be sampled. Reports show it as the function [unsampled]. [holds the read lock]
 */
#pragma once

#include "query/stacks/profile.h"

/*
 * Appends that time to a gathered profile, as entries with the stack UNSAMPLED_STACK. Returns false
 * if memory ran out.
 */
bool profile_add_unsampled(const struct store *store, const struct query *query, bool by_thread,
			   struct profile *profile);
/* If much time is unsampled, adds a note that gives the causes. */
void profile_note_unsampled(const struct profile *profile, struct table *table);
