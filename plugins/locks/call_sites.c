/*
 * In a flood most waits come without a stack. Such a wait borrows the last one that its thread had
 * with the same code address and stack pointer, and if possible the same object.
 */
#include "locks.h"

struct cached_site *site_cache_find(struct locks *locks, uint64_t key)
{
	struct cached_site *memory = &locks->cached_sites[key % CACHED_SITES];
	return memory->key == key ? memory : NULL;
}

void site_cache_put(struct locks *locks, uint64_t key, const struct call_site *site,
		    int64_t time_ns)
{
	locks->cached_sites[key % CACHED_SITES] = (struct cached_site){ key, time_ns, *site };
}

static uint64_t key_of_place(const struct thread *thread, const struct lanetop_call *call)
{
	return mix(mix(thread->task, call->pc), call->sp);
}

const struct call_site *call_site_of_futex_stack(struct locks *locks, uint32_t stack)
{
	const struct cached_site *memory = site_cache_find(locks, mix(0, stack));
	return memory ? &memory->site : NULL;
}

struct call_site call_site_of_stack(struct locks *locks, const struct lanetop_call *call,
				    uint32_t stack)
{
	struct call_site site = { stack, .number = LANETOP_CALL_UNKNOWN };
	struct lanetop_site names = { .size = sizeof(names) };
	const struct call_site *known = call_site_of_futex_stack(locks, stack);
	if (known)
		return *known;
	/* Only a futex needs names to be understood, and reading symbols is dear. */
	if (call_waits_on_futex(call) && locks->stacks->site(locks->host, stack, &names) == 0) {
		call_site_describe(&site, &names);
		site_cache_put(locks, mix(0, stack), &site, 0);
	}
	return site;
}

void call_site_keep(struct locks *locks, const struct thread *thread, const struct wait *wait)
{
	uint64_t place = key_of_place(thread, &wait->call);
	struct call_site site = wait->site;
	site.number = wait->call.number < 0 ? LANETOP_CALL_UNKNOWN : wait->call.number;
	site_cache_put(locks, place, &site, 0);
	site_cache_put(locks, mix(place, wait->call.arguments[0]), &site, 0);
}

struct call_site call_site_recall(struct locks *locks, const struct thread *thread,
				  const struct lanetop_call *call)
{
	uint64_t place = key_of_place(thread, call);
	const struct cached_site *memory = site_cache_find(locks, mix(place, call->arguments[0]));
	if (!memory)
		memory = site_cache_find(locks, place);
	return memory ? memory->site : (struct call_site){ .number = LANETOP_CALL_UNKNOWN };
}
