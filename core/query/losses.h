/* Says what is missing from a range: records that were lost, and time that was not collected. */
#pragma once

#include "query/query.h"
#include "query/table.h"

/* Each array is indexed by the kind of gap. */
struct losses {
	int64_t count[GAP_KIND_COUNT];
	int64_t ns[GAP_KIND_COUNT];
	bool any[GAP_KIND_COUNT];
	bool split; /* The range cuts through a loss, so its count was shared out by time. */
};

/* `roles` names the tracks of interest, with commas between. NULL means all tracks. */
bool roles_include(const char *roles, const char *role);
struct losses query_losses(const struct store *store, const struct query *query, const char *roles);
bool query_lost_events(const struct store *store, const struct query *query, const char *roles);
/* How much of a range was collected. */
int64_t query_collected_ns(const struct store *store, const struct query *query, const char *roles);
/* Whether changes of thread states were lost. Adds a note if no plugin collected any. */
bool states_were_lost(const struct store *store, const struct query *query, struct table *table);
