/*
 * In a flood most waits come without a stack. Such a wait borrows the last one that its thread had
 * with the same code address and stack pointer, and if possible the same object.
 */
#include "locks.h"

struct memory *memory_find(struct locks *locks, uint64_t key)
{
	struct memory *memory = &locks->memories[key % MEMORIES];
	return memory->key == key ? memory : NULL;
}

void memory_keep(struct locks *locks, uint64_t key, const struct origin *origin, int64_t time_ns)
{
	locks->memories[key % MEMORIES] = (struct memory){ key, time_ns, *origin };
}

static uint64_t key_of_place(const struct thread *thread, const struct lanetop_call *call)
{
	return mix(mix(thread->task, call->pc), call->sp);
}

const struct origin *origin_of_futex_stack(struct locks *locks, uint32_t stack)
{
	const struct memory *memory = memory_find(locks, mix(0, stack));
	return memory ? &memory->origin : NULL;
}

struct origin origin_of_stack(struct locks *locks, const struct lanetop_call *call, uint32_t stack)
{
	struct origin origin = { stack, .number = LANETOP_CALL_UNKNOWN };
	struct lanetop_site site = { .size = sizeof(site) };
	const struct origin *known = origin_of_futex_stack(locks, stack);
	if (known)
		return *known;
	/* Only a futex needs names to be understood, and reading symbols is dear. */
	if (call_waits_on_futex(call) && locks->stacks->site(locks->host, stack, &site) == 0) {
		origin_describe(&origin, &site);
		memory_keep(locks, mix(0, stack), &origin, 0);
	}
	return origin;
}

void origin_keep(struct locks *locks, const struct thread *thread, const struct wait *wait)
{
	uint64_t place = key_of_place(thread, &wait->call);
	struct origin origin = wait->origin;
	origin.number = wait->call.number < 0 ? LANETOP_CALL_UNKNOWN : wait->call.number;
	memory_keep(locks, place, &origin, 0);
	memory_keep(locks, mix(place, wait->call.arguments[0]), &origin, 0);
}

struct origin origin_recall(struct locks *locks, const struct thread *thread,
			    const struct lanetop_call *call)
{
	uint64_t place = key_of_place(thread, call);
	const struct memory *memory = memory_find(locks, mix(place, call->arguments[0]));
	if (!memory)
		memory = memory_find(locks, place);
	return memory ? memory->origin : (struct origin){ .number = LANETOP_CALL_UNKNOWN };
}
