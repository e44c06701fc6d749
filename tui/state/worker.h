/* Runs the panes' queries beside the screen, and cancels one that is no longer wanted. */
#ifndef TUI_STATE_WORKER_H
#define TUI_STATE_WORKER_H

#include "query/query.h"

#define MOST_TAGS 256

/* It is copied and compared as bytes, so zero it first. The query's strings must outlast the
 * worker. */
struct question {
	const struct view *view;        /* NULL asks for the summary alone */
	const struct view *second_view; /* optional */
	struct query query;
	unsigned generation;                      /* of the sources */
	int64_t baseline_from_ns, baseline_to_ns; /* if not empty, the table is a comparison */
	uint32_t tags[MOST_TAGS];                 /* the filter's tasks */
};

struct answer {
	struct question question;
	struct table table, second, summary;
	uint64_t version; /* the store's, and its end */
	int64_t end_ns;
	int64_t cost_ns;
};

struct worker;

int worker_new(struct store *store, struct worker **out);
void worker_free(struct worker *worker);
/* Readable when there is an answer. */
int worker_fd(const struct worker *worker);
bool worker_is_busy(struct worker *worker);
void worker_ask(struct worker *worker, const struct question *question);
/* Replaces the caller's answer if a new one is ready. */
bool worker_take(struct worker *worker, struct answer *answer);
void answer_free(struct answer *answer);

#endif
