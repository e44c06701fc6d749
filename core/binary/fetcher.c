#include "binary/fetcher.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/system.h"
#include "base/text.h"
#include "binary/image.h"

struct request {
	char build_id[IMAGE_ID_BYTES];
	char *path;
};

/* The library is loaded only when it is wanted: with all that it needs, that takes some 10 ms. */
struct client {
	void *(*begin)(void);
	void (*end)(void *client);
	int (*find_debuginfo)(void *client, const char *build_id, int length, char **path);
	void (*set_progressfn)(void *client, int (*progress)(void *client, long done, long all));
};

struct fetcher {
	struct client client;
	bool waits;
	pthread_t thread;
	atomic_uint arrivals;
	atomic_bool quit;

	pthread_mutex_t lock; /* over all that follows */
	pthread_cond_t changed;
	VEC(struct request) requests;
	size_t done;
};

static _Thread_local const struct fetcher *running;

static int should_cancel(void *client, long done, long all)
{
	(void)client, (void)done, (void)all;
	return running->quit;
}

static void *run(void *argument)
{
	struct fetcher *fetcher = argument;
	void *client = fetcher->client.begin();
	running = fetcher;
	if (client)
		fetcher->client.set_progressfn(client, should_cancel);
	pthread_mutex_lock(&fetcher->lock);
	while (!fetcher->quit) {
		if (fetcher->done == fetcher->requests.count) {
			pthread_cond_wait(&fetcher->changed, &fetcher->lock);
			continue;
		}
		struct request request = fetcher->requests.items[fetcher->done];
		pthread_mutex_unlock(&fetcher->lock);
		int fd = client ? fetcher->client.find_debuginfo(client, request.build_id, 0,
								 &request.path)
				: -1;
		pthread_mutex_lock(&fetcher->lock);
		fetcher->requests.items[fetcher->done++] = request;
		fetcher->arrivals += fd >= 0 && !fetcher->waits;
		file_close(&fd);
		pthread_cond_broadcast(&fetcher->changed);
	}
	pthread_mutex_unlock(&fetcher->lock);
	if (client)
		fetcher->client.end(client);
	return NULL;
}

struct fetcher *fetcher_new(bool waits, const char **problem)
{
	const char *servers = secure_getenv("DEBUGINFOD_URLS");
	if (!servers || !*servers)
		return NULL;
	void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
	struct client client = { 0 };
	if (library) {
		client = (struct client){ dlsym(library, "debuginfod_begin"),
					  dlsym(library, "debuginfod_end"),
					  dlsym(library, "debuginfod_find_debuginfo"),
					  dlsym(library, "debuginfod_set_progressfn") };
		dlclose(library);
	}
	if (!client.begin || !client.end || !client.find_debuginfo || !client.set_progressfn) {
		*problem = "DEBUGINFOD_URLS is set, but its client library is missing; install "
			   "libdebuginfod1.";
		return NULL;
	}
	struct fetcher *fetcher = malloc(sizeof(*fetcher));
	if (!fetcher)
		return NULL;
	*fetcher = (struct fetcher){ client, waits, .lock = PTHREAD_MUTEX_INITIALIZER,
				     .changed = PTHREAD_COND_INITIALIZER };
	if (thread_start(&fetcher->thread, "lanetop-fetch", run, fetcher) == 0)
		return fetcher;
	free(fetcher);
	return NULL;
}

void fetcher_free(struct fetcher *fetcher)
{
	if (!fetcher)
		return;
	pthread_mutex_lock(&fetcher->lock);
	fetcher->quit = true;
	pthread_cond_broadcast(&fetcher->changed);
	pthread_mutex_unlock(&fetcher->lock);
	pthread_join(fetcher->thread, NULL);
	VEC_EACH(request, &fetcher->requests)
		free(request->path);
	VEC_FREE(&fetcher->requests);
	free(fetcher);
}

const char *fetcher_get(struct fetcher *fetcher, const char *build_id)
{
	struct request request = { .path = NULL };
	text_copy(request.build_id, sizeof(request.build_id), build_id);
	pthread_mutex_lock(&fetcher->lock);
	size_t at = 0;
	while (at < fetcher->requests.count &&
	       strcmp(fetcher->requests.items[at].build_id, request.build_id) != 0)
		at++;
	if (at == fetcher->requests.count && VEC_PUSH(&fetcher->requests, request))
		pthread_cond_broadcast(&fetcher->changed);
	while (fetcher->waits && at >= fetcher->done && at < fetcher->requests.count)
		pthread_cond_wait(&fetcher->changed, &fetcher->lock);
	const char *path = at < fetcher->done ? fetcher->requests.items[at].path : NULL;
	pthread_mutex_unlock(&fetcher->lock);
	return path;
}

unsigned fetcher_arrivals(const struct fetcher *fetcher)
{
	return fetcher->arrivals;
}
