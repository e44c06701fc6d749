/* on_bionic LIBRARY SECONDS: a thread for each kind of wait in the mock of Android's C library. */
#include <dlfcn.h>
#include <stdint.h>

#include "work.h"

/* A recursive mutex, which names its owner. */
#define RECURSIVE_AND_CONTENDED 0x4002

static uint32_t scene_mu[10] = { RECURSIVE_AND_CONTENDED }, frame_cv[12], slots[4] = { ~1U },
		assets_rw[14], child_tid[1] = { 77 };
static void *library;

static const struct waiter {
	const char *name, *symbol;
	uint32_t *object;
} waiters[] = {
	{ "mutex", "_ZN5NonPIL20MutexLockWithTimeoutEP24pthread_mutex_internal_tbPK8timespec",
	  scene_mu },
	{ "condvar", "pthread_cond_wait", frame_cv },
	{ "semaphore", "sem_wait", slots },
	{ "reader", "_ZL28__pthread_rwlock_timedrdlockP25pthread_rwlock_internal_tbPK8timespec",
	  assets_rw },
	{ "writer", "_ZL28__pthread_rwlock_timedwrlockP25pthread_rwlock_internal_tbPK8timespec",
	  assets_rw },
	{ "join", "pthread_join", child_tid },
};

static KEEP void *app_waits(void *argument)
{
	const struct waiter *waiter = argument;
	pthread_setname_np(pthread_self(), waiter->name);
	((int (*)(uint32_t *))dlsym(library, waiter->symbol))(waiter->object);
	return NULL;
}

int main(int argc, char **argv)
{
	library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
	scene_mu[1] = (uint32_t)gettid();
	for (size_t i = 0; library && i < sizeof(waiters) / sizeof(waiters[0]); i++)
		pthread_create(&(pthread_t){ 0 }, NULL, app_waits, (void *)&waiters[i]);
	usleep((useconds_t)(argument(argc, argv, 2, 1) * 1e6));
	return !library;
}
