/* Works out what a full ring has lost, when, and whose it was. */
#include "perf/sampling/source.h"

void loss_blind(struct perf *perf, size_t slot, int64_t from_ns, int64_t until_ns)
{
	enum stream stream = perf_stream_of(perf, slot);
	if (stream != STREAM_SPARE && from_ns < perf->to_ns && until_ns > perf->from_ns)
		perf_broadcast(perf, &stream,
			       (struct lanetop_perf_record){ .type = LANETOP_PERF_BLIND,
							     .time_ns = MAX(from_ns, perf->from_ns),
							     .until_ns = until_ns });
}

/* The kernel counts for a ring, not for an event. Its first owner gets the count, and all the gap.
 */
static void report(struct perf *perf, size_t slot, uint64_t count)
{
	struct channel *channel = &perf->channels[slot];
	enum stream stream = perf_stream_of(perf, slot);
	struct perf_loss loss = { .samples = stream == STREAM_SAMPLES,
				  .from_ns = channel->full_from_ns,
				  .to_ns = channel->full_to_ns,
				  .count = count };
	channel->full_from_ns = channel->full_to_ns = 0;
	channel->reported += count;
	perf->tasks_stale |= stream == STREAM_TASKS && count;

	/* A sample that is dropped has cost the target all the same. */
	VEC_EACH(event, &perf->events)
		(*event)->credit -=
			(*event)->stream == stream
				? MIN((double)count, (*event)->request.most_per_second / 2.0)
				: 0;
	if (!count || stream == STREAM_SPARE)
		return;
	if (stream == STREAM_TASKS)
		perf->options.lost(perf->options.user, &loss);
	VEC_EACH(client, &perf->clients) {
		if (!client_has_stream(client, stream) || client->owner == loss.owner)
			continue;
		loss.owner = client->owner;
		perf->options.lost(perf->options.user, &loss);
		loss.count = 0;
	}
}

void loss_ring_full(struct perf *perf, size_t slot, const struct full_record *record)
{
	struct channel *channel = &perf->channels[slot];
	channel->full_from_ns = record->origin.time_ns;
	channel->full_to_ns = record->until_ns;
	perf->tasks_stale |= perf_stream_of(perf, slot) == STREAM_TASKS;
	loss_blind(perf, slot, record->origin.time_ns, record->until_ns);
}

void loss_counted(struct perf *perf, size_t slot, uint64_t count, int64_t time_ns)
{
	struct channel *channel = &perf->channels[slot];
	uint64_t told = MIN(count, channel->credit);
	channel->credit -= told;
	if (count > told && channel->full_from_ns != channel->last_ns) {
		channel->full_from_ns = channel->last_ns;
		channel->full_to_ns = time_ns;
		loss_blind(perf, slot, channel->last_ns, time_ns);
	}
	report(perf, slot, count - told);
}

/* A loss is reported with the ring's next record. If none has come, the events are asked. */
void loss_settle(struct perf *perf)
{
	for (size_t slot = 0; slot < perf->slots; slot++) {
		struct channel *channel = &perf->channels[slot];
		if (!channel->full_to_ns || perf_stream_of(perf, slot) == STREAM_SPARE ||
		    channel->full_from_ns != channel->last_ns)
			continue;
		uint64_t count = 0;
		uint64_t lost = 0;
		bool counted = true;
		VEC_EACH(event, &perf->events)
			counted &=
				(*event)->traced || ((*event)->attr.read_format &&
						     event_read(*event, &slot, &count, &lost) == 0);
		if (!counted) {
			perf_note(perf, NULL,
				  "A ring overflowed, and this kernel has not said how "
				  "many records it lost; lower -f.");
		} else if (lost > channel->reported) {
			channel->credit += lost - channel->reported;
			report(perf, slot, lost - channel->reported);
		}
	}
}
