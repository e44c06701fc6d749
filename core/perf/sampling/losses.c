/*
 * A loss becomes known in two steps. The drain marks the place where a ring was full, so that
 * plugins can stop trusting their state at the right moment. The kernel reports the number of lost
 * records later, with the next record that fits into that ring.
 */
#include "perf/sampling/losses.h"

struct slot_losses {
	int64_t last_ns;                  /* the time of the slot's last record */
	int64_t full_from_ns, full_to_ns; /* a loss that the kernel has not counted yet, or 0 */
	uint64_t reported;                /* all lost records that have been reported so far */
	uint64_t reported_early;          /* the part of those that the kernel will report again */
};

struct losses {
	const struct perf_context *context;
	struct events *events;
	struct clients *clients;
	struct slot_losses slots[];
};

struct losses *losses_new(const struct perf_context *context, struct events *events,
			  struct clients *clients)
{
	size_t slots = STREAM_COUNT * context->cpus.count;
	struct losses *losses = calloc(1, sizeof(*losses) + slots * sizeof(losses->slots[0]));
	if (losses)
		*losses = (struct losses){ context, events, .clients = clients };
	return losses;
}

void losses_announce(struct losses *losses, enum stream stream, int64_t from_ns, int64_t until_ns)
{
	const struct perf_context *context = losses->context;
	struct lanetop_perf_record blind = { .type = LANETOP_PERF_BLIND,
					     .time_ns = MAX(from_ns, context->from_ns),
					     .until_ns = until_ns };
	if (stream != STREAM_SPARE && from_ns < context->to_ns && until_ns > context->from_ns)
		clients_broadcast(losses->clients, &stream, 0, blind);
}

static void report(struct losses *losses, size_t slot, uint64_t count)
{
	struct slot_losses *own = &losses->slots[slot];
	enum stream stream = stream_of_slot(slot);
	struct perf_loss loss = { 0, stream == STREAM_SAMPLES, own->full_from_ns, own->full_to_ns,
				  count };
	own->full_from_ns = own->full_to_ns = 0;
	own->reported += count;
	events_charge_loss(losses->events, stream, count);
	if (count && stream == STREAM_TASKS)
		losses->context->lost(losses->context->user, &loss);
	else if (count && stream != STREAM_SPARE)
		clients_report_loss(losses->clients, stream, loss);
}

/* Returns whether the slot's last record was the drain's mark of a full ring. */
static bool is_marked_full(const struct slot_losses *own)
{
	return own->full_to_ns && own->full_from_ns == own->last_ns;
}

static void mark_full(struct losses *losses, size_t slot, int64_t from_ns, int64_t until_ns)
{
	losses->slots[slot].full_from_ns = from_ns;
	losses->slots[slot].full_to_ns = until_ns;
	losses_announce(losses, stream_of_slot(slot), from_ns, until_ns);
}

void losses_on_record(struct losses *losses, size_t slot, const struct perf_event_header *header,
		      int64_t time_ns)
{
	struct slot_losses *own = &losses->slots[slot];
	if (header->type == RECORD_RING_FULL) {
		mark_full(losses, slot, time_ns,
			  ((const struct ring_full_record *)header)->until_ns);
	} else if (header->type == PERF_RECORD_LOST) {
		uint64_t count = record_lost_count(header);
		uint64_t known = MIN(count, own->reported_early);
		own->reported_early -= known;
		if (count > known && !is_marked_full(own))
			mark_full(losses, slot, own->last_ns, time_ns);
		report(losses, slot, count - known);
	}
	own->last_ns = time_ns;
}

void losses_settle(struct losses *losses)
{
	for (size_t slot = 0; slot < STREAM_COUNT * losses->context->cpus.count; slot++) {
		struct slot_losses *own = &losses->slots[slot];
		uint64_t lost = 0;
		if (!is_marked_full(own) || stream_of_slot(slot) == STREAM_SPARE)
			continue;
		if (!events_read_lost(losses->events, slot, &lost)) {
			perf_note(losses->context, NULL,
				  "A ring overflowed, and this kernel has not said how many "
				  "records it lost; lower -f.");
		} else if (lost > own->reported) {
			own->reported_early += lost - own->reported;
			report(losses, slot, lost - own->reported);
		}
	}
}
