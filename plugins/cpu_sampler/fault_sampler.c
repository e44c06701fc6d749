#include "fault_sampler.h"

#include "common/tracepoint.h"

#define EVENT "page-faults"
#define FEWEST_GROWTHS 3
#define LEAST_GROWTH_BYTES (4 * MIB)
#define LONGEST_BREAK_NS (5 * SECOND)
#define SAMPLES_PER_SECOND 50

static void on_record(void *user, const struct lanetop_perf_record *record)
{
	struct fault_sampler *sampler = user;
	struct map_slot *slot = record->type == LANETOP_PERF_SAMPLE && record->task
					? map_insert(&sampler->tracks, record->task)
					: NULL;
	if (!slot)
		return;
	/* The samples cover only some of the run, so their sum is an estimate. */
	if (!slot->number)
		slot->number = DECLARE_TRACK(sampler->host, LANETOP_TRACK_SAMPLES, EVENT,
					     .role = LANETOP_ROLE_FAULTS, .unit = "events",
					     .task = record->task, .estimated = 1);
	EMIT_RECORD(sampler->host, LANETOP_RECORD_SAMPLE, (uint32_t)slot->number, record->time_ns,
		    .value = (double)record->weight, .flags = LANETOP_HAS_CPU,
		    .stack = record->stack, .cpu = record->cpu);
}

static void open_event(struct fault_sampler *sampler, struct lanetop_perf_request request)
{
	double per_second = (double)(sampler->last.faults - sampler->first.faults) *
			    (double)SECOND / (double)(sampler->last_ns - sampler->first_ns);
	request.event = EVENT;
	/* An odd period does not fall in step with allocations of whole powers of two. */
	request.period = (uint64_t)fmax(per_second / SAMPLES_PER_SECOND, 1) | 1;
	request.stream = LANETOP_STREAM_SPARE;
	request.most_per_second = 2 * SAMPLES_PER_SECOND;
	request.callback = on_record;
	request.user = sampler;
	int64_t event = tracepoint_open(sampler->host, request, NULL, &(const char *){ NULL });
	sampler->event = (uint32_t)MAX(event, 0);
	sampler->is_refused = event < 0;
}

/* A program that only touches what it allocated at its start is not growing. */
void fault_sampler_adjust(struct fault_sampler *sampler, struct memory_use use, int64_t now_ns,
			  struct lanetop_perf_request request)
{
	bool has_grown = use.mapped_bytes > sampler->last.mapped_bytes &&
			 use.resident_bytes > sampler->last.resident_bytes;
	if (!has_grown && now_ns - sampler->last_ns < LONGEST_BREAK_NS)
		return;
	sampler->growths = has_grown ? sampler->growths + 1 : 0;
	sampler->last = use;
	sampler->last_ns = now_ns;
	if (sampler->growths <= 1) {
		sampler->first = use;
		sampler->first_ns = now_ns;
	}
	if (!sampler->growths && sampler->event) {
		const struct lanetop_perf *perf =
			sampler->host->extension(sampler->host, LANETOP_EXTENSION_PERF);
		perf->close(sampler->host, sampler->event);
		sampler->event = 0;
	}
	if (sampler->growths > FEWEST_GROWTHS && !sampler->event && !sampler->is_refused &&
	    use.resident_bytes - sampler->first.resident_bytes >= (int64_t)LEAST_GROWTH_BYTES)
		open_event(sampler, request);
}

void fault_sampler_end_thread(struct fault_sampler *sampler, uint32_t task)
{
	map_remove(&sampler->tracks, task);
}

void fault_sampler_close(struct fault_sampler *sampler)
{
	map_free(&sampler->tracks);
}
