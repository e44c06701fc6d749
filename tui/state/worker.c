#include "tui/state/worker.h"

#include <stdlib.h>

#include "base/system.h"
#include "views/diff.h"

struct worker {
	struct store *store;
	pthread_t thread;
	int ready_fd;
	atomic_bool cancel;

	pthread_mutex_t lock; /* over all that follows */
	pthread_cond_t asked;
	struct question next;
	struct answer done;
	bool has_next, working, has_done, quit;
};

void answer_free(struct answer *answer)
{
	table_free(&answer->table);
	table_free(&answer->second);
	table_free(&answer->summary);
}

static void work(struct worker *worker, struct answer *answer)
{
	struct query query = answer->question.query;
	query.filter.tasks = answer->question.tags;
	query.cancel = &worker->cancel;
	int64_t start_ns = clock_now_ns();
	store_lock_read(worker->store);
	answer->version = worker->store->version;
	answer->end_ns = worker->store->end_ns;
	const struct question *question = &answer->question;
	struct side baseline = { worker->store, question->baseline_from_ns,
				 question->baseline_to_ns };
	int err = 0;
	if (baseline.to_ns)
		err = diff_run(question->view, &query, baseline,
			       (struct side){ worker->store, query.from_ns, query.to_ns }, true,
			       &answer->table);
	else if (question->view)
		err = query_run(worker->store, question->view, &query, &answer->table);
	if (!err && question->second_view)
		err = query_run(worker->store, question->second_view, &query, &answer->second);
	answer->table.failed = err != 0;
	query.filter = (struct filter){ query.filter.pids,
					query.filter.tids,
					query.filter.comms,
					.marker = query.filter.marker,
					.cpus = query.filter.cpus,
					.tasks = query.filter.tasks,
					.task_count = query.filter.task_count };
	query_run(worker->store, &view_summary, &query, &answer->summary);
	store_unlock(worker->store);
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
		worker->working = true;
		pthread_mutex_unlock(&worker->lock);
		work(worker, &answer);
		pthread_mutex_lock(&worker->lock);
		worker->working = false;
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
	struct worker *worker = malloc(sizeof(*worker));
	if (!worker)
		return -ENOMEM;
	*worker = (struct worker){ .store = store,
				   .ready_fd = wakeup_open(),
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .asked = PTHREAD_COND_INITIALIZER };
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
	file_close(&worker->ready_fd);
	free(worker);
}

int worker_fd(const struct worker *worker)
{
	return worker->ready_fd;
}

bool worker_is_busy(struct worker *worker)
{
	pthread_mutex_lock(&worker->lock);
	bool busy = worker->has_next || worker->working;
	pthread_mutex_unlock(&worker->lock);
	return busy;
}

void worker_ask(struct worker *worker, const struct question *question)
{
	pthread_mutex_lock(&worker->lock);
	worker->next = *question;
	worker->has_next = true;
	worker->cancel = true;
	pthread_cond_signal(&worker->asked);
	pthread_mutex_unlock(&worker->lock);
}

bool worker_take(struct worker *worker, struct answer *answer)
{
	pthread_mutex_lock(&worker->lock);
	wakeup_clear(worker->ready_fd);
	bool ready = worker->has_done;
	if (ready) {
		answer_free(answer);
		*answer = worker->done;
		worker->done = (struct answer){ 0 };
		worker->has_done = false;
	}
	pthread_mutex_unlock(&worker->lock);
	return ready;
}
