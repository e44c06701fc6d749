/* Merges with a binary heap that holds the next record of each buffer. */
#include "perf/sampling/merge.h"

#include "base/vec.h"

#define PREFETCHED_BYTES (4 * KIB)

struct head {
	const char *at, *end;
	size_t slot;
	struct record_origin origin;
};

static void sift_down(struct head *heap, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count &&
			 heap[child + 1].origin.time_ns < heap[child].origin.time_ns;
		if (heap[at].origin.time_ns <= heap[child].origin.time_ns)
			return;
		struct head earlier = heap[child];
		heap[child] = heap[at];
		heap[at] = earlier;
	}
}

static bool load(struct head *head)
{
	const struct perf_event_header *header = (const struct perf_event_header *)head->at;
	if (head->end - head->at < (ptrdiff_t)sizeof(*header) || header->size < sizeof(*header) ||
	    header->size > head->end - head->at)
		return false;
	head->origin = record_origin(header);
	return true;
}

int merge_records(const struct buffer *buffers, size_t count, record_visitor *visit, void *user)
{
	SCOPED_FREE struct head *heap = array_new(count, sizeof(*heap));
	if (!heap)
		return -ENOMEM;
	size_t left = 0;
	for (size_t i = 0; i < count; i++) {
		const char *records = buffer_text(&buffers[i]);
		heap[left] =
			(struct head){ .at = records, .end = records + buffers[i].size, .slot = i };
		left += load(&heap[left]);
	}
	for (size_t i = left / 2; i--;)
		sift_down(heap, left, i);

	while (left) {
		const struct perf_event_header *header = (const struct perf_event_header *)heap->at;
		/* The next record is fetched while this one is worked on. */
		prefetch(heap->at + header->size, MIN(header->size, PREFETCHED_BYTES));
		visit(user, heap->slot, header, &heap->origin);
		heap->at += header->size;
		if (!load(heap))
			*heap = heap[--left];
		sift_down(heap, left, 0);
	}
	return 0;
}
