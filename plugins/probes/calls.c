/*
 * A call is known by its stack pointer, which is the same at its entry and at its return. If the
 * thread is seen with a higher one, the call has ended in some other way, such as by longjmp.
 */
#include "calls.h"

#include "base/units.h"

#define MOST_OPEN_CALLS 65536
#define SHORT_CALL_NS (20 * US)

struct call {
	struct probed *probed;
	uint64_t sp;
	int64_t start_ns;
};

/* A thread's functions share one of these. Each USDT pair has its own, since it need not nest. */
struct call_stack {
	struct call_stack *next;
	const struct probed *pair; /* NULL for the functions */
	struct nested_slices slices;
	VEC(struct call) open;
};

static struct call_stack *stack_for(struct calls *calls, uint32_t task, const struct probed *pair)
{
	struct map_slot *slot = map_find(&calls->stacks, task);
	struct call_stack *first = slot ? slot->pointer : NULL;
	for (struct call_stack *stack = first; stack; stack = stack->next)
		if (stack->pair == pair)
			return stack;
	struct call_stack *added = NEW(struct call_stack, first, .pair = pair);
	if (added && map_set_pointer(&calls->stacks, task, added))
		return added;
	free(added);
	return NULL;
}

static void emit_instant(const struct calls *calls, const struct hit *hit, uint32_t label)
{
	uint32_t track = DECLARE_TRACK(calls->host, LANETOP_TRACK_INSTANTS, "Probe hits",
				       .role = LANETOP_ROLE_MARKER, .task = hit->task);
	EMIT_RECORD(calls->host, LANETOP_RECORD_INSTANT, track, hit->time_ns, .label = label);
}

static void begin(struct calls *calls, struct call_stack *stack, const struct hit *hit)
{
	const struct lanetop_host *host = calls->host;
	bool fits = stack->open.count < MOST_OPEN_CALLS &&
		    VEC_PUSH(&stack->open, (struct call){ hit->probed, hit->sp, hit->time_ns });
	uint32_t track = fits ? nested_slices_push(&stack->slices, host, hit->task,
						   stack->pair ? stack->pair->name : "Probes")
			      : 0;
	if (track) {
		EMIT_RECORD(host, LANETOP_RECORD_SWITCH, track, hit->time_ns,
			    .label = hit->probed->label);
		return;
	}
	emit_instant(calls, hit, host->intern(host, "[nested too deeply]"));
	host_note(host, LANETOP_ROLE_MARKER,
		  "Calls of '%s' inside %d other probed calls are not timed; the view markers "
		  "counts them as [nested too deeply].",
		  hit->probed->name, DEEPEST_SLICE);
}

static void end(struct calls *calls, struct call_stack *stack, int64_t time_ns, uint32_t flags)
{
	const struct call *call = &stack->open.items[--stack->open.count];
	if (!flags && time_ns - call->start_ns < SHORT_CALL_NS && !call->probed->has_noted_cost) {
		call->probed->has_noted_cost = true;
		host_note(calls->host, LANETOP_ROLE_MARKER,
			  "Some calls of '%s' took under 20us. A few microseconds of each call's "
			  "time are the probe's own cost.",
			  call->probed->name);
	}
	nested_slices_pop(&stack->slices, calls->host, time_ns, flags);
}

static void end_without_return(struct calls *calls, struct call_stack *stack, int64_t time_ns)
{
	struct probed *probed = VEC_LAST(&stack->open)->probed;
	if (!probed->has_noted_no_return)
		host_note(calls->host, LANETOP_ROLE_MARKER,
			  "The end of some calls of '%s' was not seen, as after a longjmp. Their "
			  "slices last until the thread's next probe, and the percentiles leave "
			  "them out.",
			  probed->name);
	probed->has_noted_no_return = true;
	end(calls, stack, time_ns, LANETOP_UNFINISHED);
}

static bool is_open_at(const struct call_stack *stack, const struct hit *hit)
{
	for (size_t i = stack->open.count; i-- && stack->open.items[i].sp == hit->sp;)
		if (stack->open.items[i].probed == hit->probed)
			return true;
	return false;
}

/* Several open calls have the same stack pointer if one function has jumped to the next. */
static void take_function(struct calls *calls, struct call_stack *stack, const struct hit *hit)
{
	while (hit->site & LANETOP_SITE_CATCH && stack->open.count &&
	       VEC_LAST(&stack->open)->sp <= hit->sp)
		end(calls, stack, hit->time_ns, 0);
	while (stack->open.count && VEC_LAST(&stack->open)->sp < hit->sp)
		end_without_return(calls, stack, hit->time_ns);
	bool enters = hit->site & LANETOP_SITE_ENTRY &&
		      !(hit->site & LANETOP_SITE_LOOP && is_open_at(stack, hit));
	while (enters && is_open_at(stack, hit))
		end_without_return(calls, stack, hit->time_ns);
	if (enters)
		begin(calls, stack, hit);
	if (hit->site & LANETOP_SITE_JUMP && is_open_at(stack, hit) &&
	    !hit->probed->has_noted_jump) {
		hit->probed->has_noted_jump = true;
		host_note(calls->host, LANETOP_ROLE_MARKER,
			  "Some calls of '%s' end by jumping to another function, and are timed "
			  "only up to that jump.",
			  hit->probed->name);
	}
	while (hit->site & (LANETOP_SITE_RETURN | LANETOP_SITE_JUMP) && is_open_at(stack, hit))
		end(calls, stack, hit->time_ns, 0);
}

/* The two probes of a pair may be in different functions, so any end closes the innermost start. */
static void take_pair(struct calls *calls, struct call_stack *stack, const struct hit *hit)
{
	if (hit->site & LANETOP_SITE_END && stack->open.count)
		end(calls, stack, hit->time_ns, 0);
	if (!(hit->site & LANETOP_SITE_BEGIN))
		return;
	while (stack->open.count && VEC_LAST(&stack->open)->sp <= hit->sp)
		end_without_return(calls, stack, hit->time_ns);
	begin(calls, stack, hit);
}

void calls_take(struct calls *calls, const struct hit *hit)
{
	if (hit->site & LANETOP_SITE_POINT) {
		emit_instant(calls, hit, hit->probed->label);
		return;
	}
	bool is_pair = hit->site & (LANETOP_SITE_BEGIN | LANETOP_SITE_END);
	struct call_stack *stack = stack_for(calls, hit->task, is_pair ? hit->probed : NULL);
	if (stack)
		(is_pair ? take_pair : take_function)(calls, stack, hit);
}

static void give_up(struct calls *calls, struct call_stack *first, const struct probed *probed,
		    int64_t time_ns)
{
	for (struct call_stack *stack = first; stack; stack = stack->next) {
		size_t kept = 0;
		while (probed && kept < stack->open.count &&
		       stack->open.items[kept].probed != probed)
			kept++;
		while (stack->open.count > kept)
			end(calls, stack, time_ns, LANETOP_UNFINISHED);
	}
}

void calls_give_up(struct calls *calls, uint32_t task, const struct probed *probed, int64_t time_ns)
{
	if (task)
		give_up(calls, map_pointer(&calls->stacks, task), probed, time_ns);
	else
		MAP_EACH_POINTER(struct call_stack, first, &calls->stacks)
			give_up(calls, first, probed, time_ns);
}

static void free_stacks(struct call_stack *stack)
{
	for (struct call_stack *next; stack; stack = next) {
		next = stack->next;
		VEC_FREE(&stack->open);
		free(stack);
	}
}

void calls_forget(struct calls *calls, uint32_t task, int64_t time_ns)
{
	calls_give_up(calls, task, NULL, time_ns);
	free_stacks(map_pointer(&calls->stacks, task));
	map_remove(&calls->stacks, task);
}

void calls_free(struct calls *calls)
{
	MAP_EACH_POINTER(struct call_stack, first, &calls->stacks)
		free_stacks(first);
	map_free(&calls->stacks);
}
