/*
 * What the user has selected: a time, some threads, and which call stacks to look at. The lanes and
 * all the panes share one selection. [main thread]
 */
#pragma once

#include "query/query.h"
#include "tui/state/viewport.h"
#include "tui/widgets/list.h"
#include "tui/widgets/ui.h"

/* A filter that the user has made from a row or a lane. It includes all the earlier filters. */
struct filter_step {
	struct filter filter;
	const char *name; /* What the caption calls this step. */
	bool is_from_lane;
};

/* What the lanes show the occurrences of. A zeroed one highlights nothing. */
struct highlight {
	enum {
		HIGHLIGHT_FUNCTION = 1,
		HIGHLIGHT_WAIT,
		HIGHLIGHT_MARKER,
		HIGHLIGHT_SPANS
	} kind;
	uint64_t id; /* the name_id of the function, the marker or the object of the waits */
	/* A lock with an address goes by that and by its process. */
	uint64_t address;
	int64_t pid;
	const struct map *spans_by_thread; /* maps the id of a task to its struct time_spans */
	char name[TYPED_BYTES];            /* for the legend */
};

struct selection {
	const struct query *initial; /* The filters and sort keys from the command line. */
	struct viewport view;
	/* The time that the panes compare with. It is empty if there is none. */
	struct time_span baseline;
	const uint32_t *tags; /* The ids of the tagged threads and processes. */
	size_t tag_count;
	VEC(struct filter_step) steps; /* The last one applies. Undo removes it. */
	size_t grouping;               /* An index into the table in selection.c. */
	const char *event;             /* The event whose stacks are shown, as in struct query. */
	bool runtime_frames;           /* as in struct query */
	struct highlight highlight;
	char search[TYPED_BYTES]; /* The text that the user last searched for. */
	bool searched_functions;  /* That search was in a pane of functions. */
	/*
	 * Holds the texts and sets that queries point to. Nothing is freed before the end, because
	 * the worker may still be running an earlier query.
	 */
	struct arena memory;
};

/* With a NULL name, nothing is highlighted. */
struct highlight highlight_of(int kind, const char *name);
/* The same for the waits for an object. The address is 0 if the object has none. */
struct highlight highlight_of_object(const char *name, uint64_t address, int64_t pid);

void selection_init(struct selection *selection, const struct query *initial);
void selection_free(struct selection *selection);

/* Writes the query for the selected time, tasks and filters. */
void selection_query(const struct selection *selection, struct query *query);

bool selection_is_tagged(const struct selection *selection, const struct task *task);
/* Tags or untags a task. If too many tasks are already tagged, it tells the user so. */
void selection_toggle_tag(struct selection *selection, const struct task *task, struct ui *ui);

/* Returns the filter that applies now, without the tags. */
struct filter selection_filter(const struct selection *selection);
/* Makes a filter the current one. Returns false if memory ran out, which a NULL name also means. */
bool selection_push_filter(struct selection *selection, struct filter filter, const char *name);
/* Filters by one process. This replaces the last step if that step also came from a lane. */
bool selection_push_process(struct selection *selection, const struct task *process);

/* Sets a query's sort keys for the grouping that the user has chosen. */
void selection_apply_grouping(const struct selection *selection, struct query *query, bool is_tree);
/* Returns "function", "module", "thread" or "process". */
const char *selection_grouping(const struct selection *selection);
/* Switches to the next grouping, and returns its name. */
const char *selection_next_grouping(struct selection *selection);
/*
 * Switches to the next sampled event, then to the stacks of waits, and then to both together.
 * [holds the read lock]
 */
void selection_next_event(struct selection *selection, const struct store *store);
