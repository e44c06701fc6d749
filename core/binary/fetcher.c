/* Runs the debuginfod client library on a thread, with a queue of build ids. */
#include "binary/fetcher.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/system.h"
#include "base/text.h"
#include "binary/image.h"

/* A linked list, so that the thread can follow it while the other thread appends to it. */
struct request {
	char build_id[IMAGE_ID_BYTES];
	_Atomic(char *) path; /* set once the file is here */
	struct request *next;
};

struct fetcher {
	/*
	 * The library is loaded only on demand, since that takes about 10 ms with its dependencies.
	 */
	void *(*begin)(void);
	void (*end)(void *client);
	int (*find_debuginfo)(void *client, const char *build_id, int length, char **path);
	void (*set_progressfn)(void *client, int (*progress)(void *client, long done, long all));

	bool waits;
	pthread_t thread;
	sem_t asked, tried; /* each is posted once for each request */
	atomic_uint arrivals;
	atomic_bool quit;
	struct request *requests;
};

/* The library's progress callback has no argument through which to pass the fetcher. */
static _Thread_local const struct fetcher *running;

static int should_cancel(void *client, long done, long all)
{
	(void)client, (void)done, (void)all;
	return running->quit;
}

static void *run(void *argument)
{
	struct fetcher *fetcher = argument;
	void *client = fetcher->begin();
	running = fetcher;
	if (client)
		fetcher->set_progressfn(client, should_cancel);
	for (struct request **next = &fetcher->requests;
	     TEMP_FAILURE_RETRY(sem_wait(&fetcher->asked)) == 0 && !fetcher->quit;
	     next = &(*next)->next) {
		char *path = NULL;
		int fd = client ? fetcher->find_debuginfo(client, (*next)->build_id, 0, &path) : -1;
		(*next)->path = path;
		fetcher->arrivals += fd >= 0 && !fetcher->waits;
		file_close(&fd);
		sem_post(&fetcher->tried);
	}
	if (client)
		fetcher->end(client);
	return NULL;
}

struct fetcher *fetcher_new(bool waits, const char **problem)
{
	const char *servers = secure_getenv("DEBUGINFOD_URLS");
	struct fetcher *fetcher = servers && *servers ? calloc(1, sizeof(*fetcher)) : NULL;
	if (!fetcher)
		return NULL;
	void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
	if (library) {
		*fetcher = (struct fetcher){ dlsym(library, "debuginfod_begin"),
					     dlsym(library, "debuginfod_end"),
					     dlsym(library, "debuginfod_find_debuginfo"),
					     dlsym(library, "debuginfod_set_progressfn"),
					     .waits = waits };
		dlclose(library);
	}
	sem_init(&fetcher->asked, 0, 0);
	sem_init(&fetcher->tried, 0, 0);
	if (!fetcher->begin || !fetcher->end || !fetcher->find_debuginfo ||
	    !fetcher->set_progressfn)
		*problem = "DEBUGINFOD_URLS is set, but its client library is missing; install "
			   "libdebuginfod1.";
	else if (thread_start(&fetcher->thread, "lanetop-fetch", run, fetcher) == 0)
		return fetcher;
	free(fetcher);
	return NULL;
}

void fetcher_free(struct fetcher *fetcher)
{
	if (!fetcher)
		return;
	fetcher->quit = true;
	sem_post(&fetcher->asked);
	pthread_join(fetcher->thread, NULL);
	for (struct request *request; (request = fetcher->requests); free(request)) {
		fetcher->requests = request->next;
		free(request->path);
	}
	free(fetcher);
}

const char *fetcher_get(struct fetcher *fetcher, const char *build_id)
{
	struct request **link = &fetcher->requests;
	while (*link && strcmp((*link)->build_id, build_id) != 0)
		link = &(*link)->next;
	if (!*link && (*link = calloc(1, sizeof(**link)))) {
		text_copy((*link)->build_id, IMAGE_ID_BYTES, build_id);
		sem_post(&fetcher->asked);
		if (fetcher->waits)
			TEMP_FAILURE_RETRY(sem_wait(&fetcher->tried));
	}
	return *link ? (*link)->path : NULL;
}

unsigned fetcher_arrivals(const struct fetcher *fetcher)
{
	return fetcher->arrivals;
}
