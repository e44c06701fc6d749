#include "perf/sampling/stack_tops.h"

/* A top is trusted after this many stacks in a row that end there. */
#define FEWEST_REPEATS 16
/* An exec moves the top too. A thread whose top moves more often runs fibers or goroutines. */
#define MOST_CHANGES 4
/* The loader's first frame is not quite where the program's is. */
#define SLACK_BYTES 256
/* An address has at most 56 bits, and its lowest 8 are left out. That leaves 16 for the tid. */
#define ADDRESS_SHIFT 8
#define TID_BITS 16

static size_t slot_of(int32_t tid)
{
	return (uint32_t)tid % STACK_TOP_SLOTS;
}

static uint64_t pack(int32_t tid, uint64_t end)
{
	return ((end >> ADDRESS_SHIFT) + 1) << TID_BITS | (uint16_t)(tid / STACK_TOP_SLOTS);
}

/* Returns 0 if the thread has no trusted top. */
static uint64_t trusted_end(const struct stack_tops *tops, int32_t tid)
{
	uint64_t packed = atomic_load_explicit(&tops->trusted[slot_of(tid)], memory_order_relaxed);
	return (uint16_t)packed == tid / STACK_TOP_SLOTS ? packed >> TID_BITS << ADDRESS_SHIFT : 0;
}

static void start_over(struct stack_tops *tops, struct stack_top top)
{
	tops->seen[slot_of(top.tid)] = top;
	atomic_store_explicit(&tops->trusted[slot_of(top.tid)], 0, memory_order_relaxed);
}

void stack_tops_learn(struct stack_tops *tops, const struct capture *capture,
		      const struct stack *stack)
{
	int32_t tid = capture->tid;
	struct stack_top *seen = &tops->seen[slot_of(tid)];
	uint64_t top = capture->memory.start + stack->used_bytes;
	/* A stack that goes on above its trusted top proves it wrong, and none is trusted again. */
	if (stack->cut == CUT_BY_COPY && top == trusted_end(tops, tid))
		start_over(tops, (struct stack_top){ tid, .changes = MOST_CHANGES + 1 });
	if (stack->cut || !stack->used_bytes)
		return;
	if (seen->tid != tid)
		start_over(tops, (struct stack_top){ tid, .address = top });
	else if (seen->changes > MOST_CHANGES)
		return;
	else if (MAX(top, seen->address) - MIN(top, seen->address) > SLACK_BYTES / 2)
		start_over(tops, (struct stack_top){ tid, 0, seen->changes + 1, top });
	else if (++seen->repeats == FEWEST_REPEATS)
		tops->trusted[slot_of(tid)] = pack(tid, seen->address + SLACK_BYTES);
}

size_t stack_tops_needed_bytes(const struct stack_tops *tops, int32_t tid, struct memory copy)
{
	uint64_t end = trusted_end(tops, tid);
	/* The mapping may end within the slack. */
	bool is_whole = end > copy.start && end - copy.start <= copy.size_bytes + 2 * SLACK_BYTES;
	return is_whole ? MIN(end - copy.start, copy.size_bytes) : 0;
}
