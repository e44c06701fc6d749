/*
 * A trigger is a condition for which the flight recorder writes a file. lanetop(1) gives its forms.
 */
#pragma once

#include "query/view.h"

struct trigger {
	enum {
		TRIGGER_STALL,
		TRIGGER_INSTANCE,
		TRIGGER_COUNTER,
		TRIGGER_SIGNAL
	} type;
	const char *text; /* as the user wrote it */
	const char *name; /* of an instance or a counter; NULL for any */
	enum instance_kind kind;
	bool is_probe, is_below;
	double limit; /* nanoseconds, or the counter's value */
};

/* The text must outlive the trigger. Its name is put in the arena. */
int trigger_parse(const char *text, struct arena *arena, struct trigger *trigger,
		  struct error *error);

/* One time that a trigger's condition held. */
struct firing {
	int64_t from_ns, to_ns;
	const struct trigger *trigger;
	struct label amount; /* how long it was, or the counter's value */
};

typedef VEC(struct firing) firing_list;

/*
 * Appends the firings that end after the start of the range, and not after its end. A stall or a
 * counter may be given again for the next range. Returns false if memory ran out. [holds the read
 * lock]
 */
bool trigger_find(const struct trigger *trigger, const struct store *store,
		  const struct query *query, firing_list *firings);
/* Fails if the trigger is about a counter that the store does not have. [holds the read lock] */
int trigger_check_counter(const struct trigger *trigger, const struct store *store,
			  struct error *error);
