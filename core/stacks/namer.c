#include "stacks/namer.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/system.h"
#include "stacks/names.h"

struct request {
	uint32_t ticket;
	struct frame frame;
};

/* One job goes back and forth: while `busy` it is the thread's, and otherwise the collector's. */
struct job {
	VEC(struct request) requests;
	struct buffer answers; /* one name after another, each ending in NUL */
};

struct namer {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool busy, quit;
	atomic_bool kernel_hidden;
	struct job job, queue;
};

static void *run(void *argument)
{
	struct namer *namer = argument;
	struct names names = { 0 };
	pthread_mutex_lock(&namer->lock);
	while (!namer->quit) {
		if (!namer->busy) {
			pthread_cond_wait(&namer->changed, &namer->lock);
			continue;
		}
		pthread_mutex_unlock(&namer->lock);
		VEC_EACH(request, &namer->job.requests) {
			names_of_code(&names, request->frame.module, request->frame.offset,
				      &namer->job.answers);
			buffer_add(&namer->job.answers, "", 1);
		}
		namer->kernel_hidden = names.kernel_hidden;
		pthread_mutex_lock(&namer->lock);
		namer->busy = false;
		pthread_cond_broadcast(&namer->changed);
	}
	pthread_mutex_unlock(&namer->lock);
	names_free(&names);
	return NULL;
}

int namer_new(struct namer **out)
{
	struct namer *namer = calloc(1, sizeof(*namer));
	if (!namer)
		return -ENOMEM;
	pthread_mutex_init(&namer->lock, NULL);
	pthread_cond_init(&namer->changed, NULL);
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
	VEC_FREE(&namer->job.requests);
	VEC_FREE(&namer->queue.requests);
	buffer_free(&namer->job.answers);
	free(namer);
}

int namer_ask(struct namer *namer, uint32_t ticket, struct frame frame)
{
	return VEC_PUSH(&namer->queue.requests, (struct request){ ticket, frame }) ? 0 : -ENOMEM;
}

static void deliver(struct job *job, name_receiver *receive, void *user)
{
	const char *name = job->answers.data;
	VEC_EACH(request, &job->requests) {
		if (job->answers.failed)
			break;
		receive(user, request->ticket, name);
		name += strlen(name) + 1;
	}
	VEC_FREE(&job->requests);
	buffer_free(&job->answers);
}

void namer_exchange(struct namer *namer, bool wait, name_receiver *receive, void *user)
{
	pthread_mutex_lock(&namer->lock);
	do {
		while (wait && namer->busy)
			pthread_cond_wait(&namer->changed, &namer->lock);
		if (namer->busy)
			break;
		deliver(&namer->job, receive, user);
		namer->job = namer->queue;
		namer->queue = (struct job){ 0 };
		namer->busy = namer->job.requests.count > 0;
		if (namer->busy)
			pthread_cond_broadcast(&namer->changed);
	} while (wait && namer->busy);
	pthread_mutex_unlock(&namer->lock);
}

bool namer_kernel_hidden(const struct namer *namer)
{
	return namer->kernel_hidden;
}
