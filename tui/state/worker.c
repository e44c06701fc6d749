/* Decides when a question is worth asking, and answers it on the query thread. */
#include "tui/state/worker.h"

#include <poll.h>

#include "base/system.h"
#include "query/run.h"
#include "views/cpu/hotspots.h"
#include "views/diff/diff.h"

/* While only the store changes, an answer is refreshed at most this often. */
#define REFRESH_NS (450 * MS)
/* A costly answer is refreshed less often: the pause is at least this many times its cost. */
#define PAUSE_PER_COST 25
/* Names and slices can still arrive for a range that ended up to this long ago. */
#define LATE_NS (3 * SECOND)

struct worker {
	struct store *store;
	pthread_t thread;
	int ready_fd;
	atomic_bool cancel;

	/* Only the main thread uses these. */
	struct answer taken;
	int64_t asked_ns;
	/* That of the answer before. One costly answer may only have had to read a file. */
	int64_t earlier_cost_ns;

	/*
	 * The main thread sets it when it asks, and the query thread clears it when no work is
	 * left.
	 */
	atomic_bool is_busy;

	pthread_mutex_t lock; /* Guards all the members below. */
	pthread_cond_t asked;
	/* Only the main thread writes this, so that thread may read it without the lock. */
	struct question next;
	struct answer done;
	bool has_next, has_done, quit;
};

static void answer_free(struct answer *answer)
{
	table_free(&answer->table);
	table_free(&answer->second);
	table_free(&answer->summary);
}

static void work(struct worker *worker, struct answer *answer)
{
	struct query query = answer->question.query;
	query.cancel = &worker->cancel;
	int64_t start_ns = clock_now_ns();
	store_lock_read(worker->store);
	answer->version = worker->store->version;
	answer->end_ns = worker->store->end_ns;
	store_unlock(worker->store);
	const struct question *question = &answer->question;
	struct time_span baseline = question->baseline;
	struct side before = { worker->store, baseline.from_ns, baseline.to_ns };
	struct side after = { worker->store, query.from_ns, query.to_ns };
	int err = 0;
	if (baseline.to_ns)
		err = diff_run(question->view, &query, before, after, true, &answer->table);
	else if (question->view)
		err = query_run(worker->store, question->view, &query, &answer->table);
	if (!err && question->second_view)
		err = query_run(worker->store, question->second_view, &query, &answer->second);
	answer->table.failed = err != 0;
	/* The summary describes the chosen threads, whichever functions or locks the pane shows. */
	query.filter = filter_of_tasks(&query.filter);
	query.filter.marker = question->query.filter.marker;
	query.filter.cpus = question->query.filter.cpus;
	query_run(worker->store, &view_summary, &query, &answer->summary);
	/* The screen lists the summary's notes. Only the hotspots know why names are missing. */
	if (question->view == &view_hotspots)
		table_copy_notes(&answer->summary, &answer->table);
	if (question->second_view == &view_hotspots)
		table_copy_notes(&answer->summary, &answer->second);
	answer->cost_ns = clock_now_ns() - start_ns;
}

static void *run(void *argument)
{
	struct worker *worker = argument;
	pthread_mutex_lock(&worker->lock);
	while (!worker->quit) {
		if (!worker->has_next) {
			pthread_cond_wait(&worker->asked, &worker->lock);
			continue;
		}
		struct answer answer = { .question = worker->next };
		worker->has_next = false;
		worker->cancel = false;
		pthread_mutex_unlock(&worker->lock);
		work(worker, &answer);
		pthread_mutex_lock(&worker->lock);
		worker->is_busy = worker->has_next;
		answer_free(worker->cancel ? &answer : &worker->done);
		if (worker->cancel)
			continue;
		worker->done = answer;
		worker->has_done = true;
		wakeup_signal(worker->ready_fd);
	}
	pthread_mutex_unlock(&worker->lock);
	return NULL;
}

int worker_new(struct store *store, struct worker **out)
{
	struct worker *worker =
		NEW(struct worker, .store = store, .lock = PTHREAD_MUTEX_INITIALIZER,
		    .asked = PTHREAD_COND_INITIALIZER);
	if (!worker)
		return -ENOMEM;
	worker->ready_fd = wakeup_open();
	int err = worker->ready_fd < 0
			  ? worker->ready_fd
			  : thread_start(&worker->thread, "lanetop-query", run, worker);
	if (err) {
		file_close(&worker->ready_fd);
		free(worker);
		return err;
	}
	*out = worker;
	return 0;
}

void worker_free(struct worker *worker)
{
	if (!worker)
		return;
	pthread_mutex_lock(&worker->lock);
	worker->quit = true;
	worker->cancel = true;
	pthread_cond_signal(&worker->asked);
	pthread_mutex_unlock(&worker->lock);
	pthread_join(worker->thread, NULL);
	answer_free(&worker->done);
	answer_free(&worker->taken);
	file_close(&worker->ready_fd);
	free(worker);
}

int worker_fd(const struct worker *worker)
{
	return worker->ready_fd;
}

bool worker_is_busy(struct worker *worker)
{
	return worker->is_busy;
}

static bool is_same(const struct question *a, const struct question *b, bool ignores_time)
{
	struct question moved;
	memcpy(&moved, a, sizeof(moved));
	if (ignores_time) {
		moved.query.from_ns = b->query.from_ns;
		moved.query.to_ns = b->query.to_ns;
	}
	return hash_bytes(0, &moved, sizeof(moved)) == hash_bytes(0, b, sizeof(*b));
}

bool worker_ask(struct worker *worker, const struct question *question, const struct viewport *view)
{
	const struct answer *answer = &worker->taken;
	/* The passing of time must not cancel a query, or a slow query would never finish. */
	bool user_changed_it = !is_same(question, &worker->next, viewport_follows_run(view));
	bool is_stale = !is_same(question, &answer->question, false) ||
			(answer->version != worker->store->version &&
			 question->query.to_ns > answer->end_ns - LATE_NS);
	int64_t now_ns = clock_now_ns();
	int64_t pause_ns = MAX(MIN(REFRESH_NS, answer->end_ns),
			       MIN(answer->cost_ns, worker->earlier_cost_ns) * PAUSE_PER_COST);
	bool is_due = view->run_has_ended || now_ns - worker->asked_ns >= pause_ns;
	if (!user_changed_it && !(is_stale && is_due && !worker->is_busy))
		return false;
	worker->asked_ns = now_ns;
	pthread_mutex_lock(&worker->lock);
	memcpy(&worker->next, question, sizeof(*question));
	worker->has_next = true;
	worker->is_busy = true;
	worker->cancel = true;
	pthread_cond_signal(&worker->asked);
	pthread_mutex_unlock(&worker->lock);
	return true;
}

void worker_take(struct worker *worker, int wait_ms)
{
	if (wait_ms)
		poll(&(struct pollfd){ worker->ready_fd, POLLIN, 0 }, 1, wait_ms);
	pthread_mutex_lock(&worker->lock);
	wakeup_clear(worker->ready_fd);
	if (worker->has_done) {
		worker->earlier_cost_ns = worker->taken.cost_ns;
		answer_free(&worker->taken);
		worker->taken = worker->done;
		worker->done = (struct answer){ 0 };
		worker->has_done = false;
	}
	pthread_mutex_unlock(&worker->lock);
}

struct answer *worker_answer(struct worker *worker)
{
	return &worker->taken;
}
