#include "symbols/namer.h"

#include <errno.h>
#include <stdlib.h>

#include "base/system.h"
#include "symbols/names.h"

#define MOST_UNNAMED 1000000

struct request {
	uint32_t ticket;
	struct frame frame;
};
typedef VEC(struct request) request_list;

struct namer {
	pthread_t thread;
	struct names names;   /* the thread's, as are those that follow while it is busy */
	request_list unnamed; /* JIT code that is in no map yet */
	request_list job;
	struct buffer answers; /* each a ticket, and a text that ends in NUL */

	request_list queue;
	bool has_jit; /* so there is work even when nothing is asked */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool busy, quit;
};

static bool answer(struct namer *namer, const struct request *request, bool only_if_named)
{
	size_t start = namer->answers.size;
	buffer_add(&namer->answers, &request->ticket, sizeof(request->ticket));
	bool named = names_of_code(&namer->names, request->frame.module, request->frame.offset,
				   &namer->answers);
	buffer_add(&namer->answers, "", 1);
	if (!named && only_if_named)
		buffer_truncate(&namer->answers, start);
	return named;
}

static void work(struct namer *namer)
{
	if (names_refresh(&namer->names)) {
		size_t kept = 0;
		VEC_EACH(request, &namer->unnamed)
			if (!answer(namer, request, true))
				namer->unnamed.items[kept++] = *request;
		namer->unnamed.count = kept;
	}
	VEC_EACH(request, &namer->job)
		if (!answer(namer, request, false) && request->frame.module->kind == MODULE_JIT &&
		    namer->unnamed.count < MOST_UNNAMED)
			namer->answers.failed |= !VEC_PUSH(&namer->unnamed, *request);

	struct buffer *notes = &namer->names.finder.notes;
	for (size_t at = 0; at < notes->size; at += strlen(notes->data + at) + 1) {
		buffer_add(&namer->answers, &(uint32_t){ 0 }, sizeof(uint32_t));
		buffer_add(&namer->answers, notes->data + at, strlen(notes->data + at) + 1);
	}
	buffer_free(notes);
}

static void *run(void *argument)
{
	struct namer *namer = argument;
	pthread_mutex_lock(&namer->lock);
	while (!namer->quit) {
		if (!namer->busy) {
			pthread_cond_wait(&namer->changed, &namer->lock);
			continue;
		}
		pthread_mutex_unlock(&namer->lock);
		work(namer);
		pthread_mutex_lock(&namer->lock);
		namer->busy = false;
		pthread_cond_broadcast(&namer->changed);
	}
	pthread_mutex_unlock(&namer->lock);
	return NULL;
}

int namer_new(const struct symbol_paths *paths, struct namer **out)
{
	struct namer *namer = malloc(sizeof(*namer));
	if (!namer)
		return -ENOMEM;
	*namer = (struct namer){ .names.finder.paths = *paths,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .changed = PTHREAD_COND_INITIALIZER };
	int err = thread_start(&namer->thread, "lanetop-names", run, namer);
	if (err)
		free(namer);
	else
		*out = namer;
	return err;
}

void namer_free(struct namer *namer)
{
	if (!namer)
		return;
	pthread_mutex_lock(&namer->lock);
	namer->quit = true;
	pthread_cond_broadcast(&namer->changed);
	pthread_mutex_unlock(&namer->lock);
	pthread_join(namer->thread, NULL);
	names_free(&namer->names);
	VEC_FREE(&namer->unnamed);
	VEC_FREE(&namer->job);
	VEC_FREE(&namer->queue);
	buffer_free(&namer->answers);
	free(namer);
}

int namer_ask(struct namer *namer, uint32_t ticket, struct frame frame)
{
	namer->has_jit |= frame.module->kind == MODULE_JIT;
	return VEC_PUSH(&namer->queue, (struct request){ ticket, frame }) ? 0 : -ENOMEM;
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
	VEC_FREE(&namer->job);
	buffer_free(&namer->answers);
}

static void await_and_deliver(struct namer *namer, bool wait, name_receiver *receive, void *user)
{
	while (wait && namer->busy)
		pthread_cond_wait(&namer->changed, &namer->lock);
	if (!namer->busy)
		deliver(namer, receive, user);
}

void namer_exchange(struct namer *namer, bool wait, name_receiver *receive, void *user)
{
	pthread_mutex_lock(&namer->lock);
	await_and_deliver(namer, wait, receive, user);
	if (!namer->busy && (namer->queue.count || namer->has_jit)) {
		namer->job = namer->queue;
		namer->queue = (request_list){ 0 };
		namer->busy = true;
		pthread_cond_broadcast(&namer->changed);
		await_and_deliver(namer, wait, receive, user);
	}
	pthread_mutex_unlock(&namer->lock);
}

struct names *namer_idle_names(struct namer *namer)
{
	pthread_mutex_lock(&namer->lock);
	bool is_idle = !namer->busy && !namer->queue.count;
	pthread_mutex_unlock(&namer->lock);
	return is_idle ? &namer->names : NULL;
}
