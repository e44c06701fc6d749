/* Passes batches of requests and answers between the collector and the naming thread. */
#include "symbols/namer.h"

#include <semaphore.h>

#include "base/system.h"

#define MOST_UNNAMED 1000000

struct request {
	uint32_t ticket;
	struct stack_frame frame;
};
typedef VEC(struct request) request_list;

struct namer {
	pthread_t thread;
	sem_t job_given, job_done;
	atomic_bool quit;

	/* These belong to the thread while it is busy, and to the collector otherwise. */
	struct names *names;
	request_list job;
	request_list unnamed;  /* generated code that no perf map has named yet */
	struct buffer answers; /* each is a ticket, followed by a text that ends in NUL */

	/* These are always the collector's. */
	request_list queue;
	bool is_busy;
	bool has_jit; /* a perf map can grow, so there is work even when nothing is queued */
};

static bool answer(struct namer *namer, const struct request *request, bool only_if_named)
{
	size_t start = namer->answers.size;
	buffer_add(&namer->answers, &request->ticket, sizeof(request->ticket));
	bool named = names_of_code(namer->names, request->frame, &namer->answers);
	buffer_add(&namer->answers, "", 1);
	if (!named && only_if_named)
		buffer_truncate(&namer->answers, start);
	return named;
}

static void work(struct namer *namer)
{
	if (names_refresh(namer->names))
		VEC_KEEP_IF(request, &namer->unnamed, !answer(namer, request, true));
	VEC_EACH(request, &namer->job)
		if (!answer(namer, request, false) &&
		    module_info(request->frame.module)->kind == MODULE_JIT &&
		    namer->unnamed.count < MOST_UNNAMED)
			namer->answers.failed |= !VEC_PUSH(&namer->unnamed, *request);
}

static void *run(void *argument)
{
	struct namer *namer = argument;
	while (TEMP_FAILURE_RETRY(sem_wait(&namer->job_given)) == 0 && !namer->quit) {
		work(namer);
		sem_post(&namer->job_done);
	}
	return NULL;
}

int namer_new(const struct symbol_paths *paths, struct namer **out)
{
	struct namer *namer = calloc(1, sizeof(*namer));
	if (!namer)
		return -ENOMEM;
	sem_init(&namer->job_given, 0, 0);
	sem_init(&namer->job_done, 0, 0);
	namer->names = names_open(paths);
	int err =
		namer->names ? thread_start(&namer->thread, "lanetop-names", run, namer) : -ENOMEM;
	if (err) {
		names_close(namer->names);
		free(namer);
		return err;
	}
	*out = namer;
	return 0;
}

void namer_free(struct namer *namer)
{
	if (!namer)
		return;
	namer->quit = true;
	sem_post(&namer->job_given);
	pthread_join(namer->thread, NULL);
	names_close(namer->names);
	VEC_FREE(&namer->unnamed);
	VEC_FREE(&namer->job);
	VEC_FREE(&namer->queue);
	buffer_free(&namer->answers);
	free(namer);
}

int namer_ask(struct namer *namer, uint32_t ticket, struct stack_frame frame)
{
	namer->has_jit |= module_info(frame.module)->kind == MODULE_JIT;
	return VEC_PUSH(&namer->queue, (struct request){ ticket, frame }) ? 0 : -ENOMEM;
}

static bool is_idle(struct namer *namer, bool wait)
{
	if (namer->is_busy)
		namer->is_busy =
			TEMP_FAILURE_RETRY((wait ? sem_wait : sem_trywait)(&namer->job_done)) != 0;
	return !namer->is_busy;
}

static void deliver(struct namer *namer, name_receiver *receive, void *user)
{
	const struct buffer *answers = &namer->answers;
	for (size_t at = 0; !answers->failed && at < answers->size;
	     at += strlen(answers->data + at) + 1) {
		uint32_t ticket;
		memcpy(&ticket, answers->data + at, sizeof(ticket));
		at += sizeof(ticket);
		receive(user, ticket, answers->data + at);
	}
	struct buffer *notes = names_notes(namer->names);
	for (size_t at = 0; at < notes->size; at += strlen(notes->data + at) + 1)
		receive(user, 0, notes->data + at);
	buffer_free(notes);
	VEC_FREE(&namer->job);
	buffer_free(&namer->answers);
}

void namer_exchange(struct namer *namer, bool wait, name_receiver *receive, void *user)
{
	if (!is_idle(namer, wait))
		return;
	deliver(namer, receive, user);
	if (!namer->queue.count && !namer->has_jit)
		return;
	namer->job = namer->queue;
	namer->queue = (request_list){ 0 };
	namer->is_busy = true;
	sem_post(&namer->job_given);
	if (wait && is_idle(namer, true))
		deliver(namer, receive, user);
}

struct names *namer_idle_names(struct namer *namer)
{
	return is_idle(namer, false) && !namer->queue.count ? namer->names : NULL;
}
