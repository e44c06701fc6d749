/* A cache of call sites with a fixed size. The host keeps every stack that is in the cache. */
#include "call_sites.h"

const struct cached_site *site_cache_find(const struct locks *locks, uint64_t key)
{
	const struct cached_site *cached = &locks->site_cache[key % CACHED_SITES];
	return cached->key == key ? cached : NULL;
}

void site_cache_put(struct locks *locks, uint64_t key, const struct call_site *site,
		    int64_t time_ns)
{
	struct cached_site *cached = &locks->site_cache[key % CACHED_SITES];
	cached->key = key;
	cached->time_ns = time_ns;
	call_site_assign(locks, &cached->site, site);
}

void call_site_assign(struct locks *locks, struct call_site *to, const struct call_site *from)
{
	if (from->stack != to->stack) {
		locks->stacks->keep(locks->host, from->stack);
		locks->stacks->release(locks->host, to->stack);
	}
	*to = *from;
}

/* With the task 0, this is the place in any thread. Forked workers wait at the same addresses. */
static uint64_t key_of_place(uint32_t task, const struct lanetop_call *call)
{
	return hash_number(hash_number(task, call->pc), call->sp);
}

const struct call_site *call_site_of_futex_stack(struct locks *locks, uint32_t stack)
{
	const struct cached_site *cached = site_cache_find(locks, hash_number(0, stack));
	return cached ? &cached->site : NULL;
}

struct call_site call_site_of_stack(struct locks *locks, const struct lanetop_call *call,
				    uint32_t stack)
{
	struct call_site site = { stack, .number = LANETOP_CALL_UNKNOWN };
	struct lanetop_site names = { .size = sizeof(names) };
	const struct call_site *known = call_site_of_futex_stack(locks, stack);
	if (!call_waits_on_futex(call))
		return known ? *known : site;
	/* Only a futex wait needs function names to be classified, and reading symbols is slow. */
	if (known)
		site = *known;
	else if (locks->stacks->site(locks->host, stack, &names) == 0)
		call_site_describe(&site, &names);
	else
		return site;
	/* A wait that was too short to be observed is taken to be for the same lock as the last. */
	struct lanetop_runtime_lock seen = { .size = sizeof(seen) };
	bool is_seen = locks->stacks->runtime_lock(locks->host, &seen) == 0;
	if (is_seen)
		site.runtime_lock = seen;
	if (is_seen || !known)
		site_cache_put(locks, hash_number(0, stack), &site, 0);
	site.runtime_lock.holder = seen.holder;
	return site;
}

void call_site_remember(struct locks *locks, const struct thread *thread, const struct wait *wait)
{
	uint64_t place = key_of_place(thread->task.id, &wait->call);
	struct call_site site = wait->site;
	site.number = wait->call.number < 0 ? LANETOP_CALL_UNKNOWN : wait->call.number;
	site.entry = call_taken_futex(&wait->call);
	site.runtime_lock.holder = 0;
	if (wait->call.sp)
		site_cache_put(locks, key_of_place(0, &wait->call), &site, 0);
	site_cache_put(locks, place, &site, 0);
	site_cache_put(locks, hash_number(place, call_first_argument(&wait->call)), &site, 0);
}

struct call_site call_site_recall(struct locks *locks, const struct thread *thread,
				  const struct lanetop_call *call)
{
	uint64_t place = key_of_place(thread->task.id, call);
	const struct cached_site *cached =
		site_cache_find(locks, hash_number(place, call_first_argument(call)));
	if (!cached)
		cached = site_cache_find(locks, place);
	if (!cached)
		cached = site_cache_find(locks, key_of_place(0, call));
	return cached ? cached->site : (struct call_site){ .number = LANETOP_CALL_UNKNOWN };
}
