/*
 * A trace consists of long runs that are in order already, such as a page of one CPU's events. So
 * the runs are merged with a heap. That needs no second copy, and each block is freed once it is
 * used up.
 */
#include "import/timeline/events.h"

#include <sys/mman.h>

#define BLOCK_EVENTS 32768
#define BLOCK_BYTES (BLOCK_EVENTS * sizeof(struct event))

struct event_block {
	struct event *events; /* mapped, so that the memory goes back to the system at once */
	uint32_t taken;
};

struct event_run {
	int64_t time_ns; /* that of its next event */
	uint32_t next, end;
};

static const struct event *event_at(const struct event_queue *queue, uint32_t index)
{
	return &queue->blocks.items[index / BLOCK_EVENTS].events[index % BLOCK_EVENTS];
}

static int64_t rank_of(const struct event *event)
{
	return event->type == EVENT_SPAN ? -event->length_ns : INT64_MIN;
}

static bool add_block(struct event_queue *queue)
{
	if (!VEC_RESERVE(&queue->blocks, 1))
		return false;
	int eager = queue->count ? MAP_POPULATE : 0;
	void *events = mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | eager, -1, 0);
	return events != MAP_FAILED && VEC_PUSH(&queue->blocks, (struct event_block){ events, 0 });
}

bool event_queue_add(struct event_queue *queue, const struct event *event)
{
	if (queue->count == queue->blocks.count * BLOCK_EVENTS && !add_block(queue))
		return false;
	const struct event *last = queue->count ? event_at(queue, queue->count - 1) : NULL;
	bool continues =
		last && (event->time_ns != last->time_ns ? event->time_ns > last->time_ns
							 : rank_of(event) >= rank_of(last));
	if (!continues &&
	    !VEC_PUSH(&queue->runs, (struct event_run){ event->time_ns, queue->count, 0 }))
		return false;
	VEC_LAST(&queue->blocks)->events[queue->count % BLOCK_EVENTS] = *event;
	VEC_LAST(&queue->runs)->end = ++queue->count;
	return true;
}

static bool is_before(const struct event_queue *queue, const struct event_run *a,
		      const struct event_run *b)
{
	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns;
	int order = ORDER(rank_of(event_at(queue, a->next)), rank_of(event_at(queue, b->next)));
	return order ? order < 0 : a->next < b->next;
}

static void sift_down(struct event_queue *queue, size_t at)
{
	struct event_run *runs = queue->runs.items;
	struct event_run moving = runs[at];
	for (size_t child; (child = 2 * at + 1) < queue->runs.count; at = child) {
		child += child + 1 < queue->runs.count &&
			 is_before(queue, &runs[child + 1], &runs[child]);
		if (!is_before(queue, &runs[child], &moving))
			break;
		runs[at] = runs[child];
	}
	runs[at] = moving;
}

bool event_queue_take(struct event_queue *queue, struct event *event)
{
	for (size_t i = queue->is_merging ? 0 : queue->runs.count / 2; i--;)
		sift_down(queue, i);
	queue->is_merging = true;
	if (!queue->runs.count)
		return false;
	struct event_run *first = queue->runs.items;
	struct event_block *block = &queue->blocks.items[first->next / BLOCK_EVENTS];
	*event = *event_at(queue, first->next++);
	if (++block->taken == BLOCK_EVENTS)
		munmap(block->events, BLOCK_BYTES);
	if (first->next < first->end)
		first->time_ns = event_at(queue, first->next)->time_ns;
	else
		*first = queue->runs.items[--queue->runs.count];
	sift_down(queue, 0);
	return true;
}

void event_queue_free(struct event_queue *queue)
{
	VEC_EACH(block, &queue->blocks)
		if (block->taken < BLOCK_EVENTS)
			munmap(block->events, BLOCK_BYTES);
	VEC_FREE(&queue->blocks);
	VEC_FREE(&queue->runs);
}
