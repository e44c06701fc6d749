/* Turns KGSL's tracepoints for queued, submitted and retired batches into slices. */
#include "kgsl_batches.h"

#include "common/tracepoint.h"

#define LONGEST_BATCH_NS (60 * SECOND)
#define LONGEST_LAG_NS (100 * MS) /* the longest delay from a batch's end to its tracepoint */

/* Converts ticks of the GPU's 19.2 MHz clock. A time of over a century is garbled, and gives 0. */
static int64_t read_ticks_ns(const struct lanetop_perf_record *record,
			     const struct lanetop_perf_field *field)
{
	int64_t ticks = tracepoint_read_field(record, field);
	return ticks > 0 && ticks < INT64_C(1) << 56 ? ticks / 12 * 625 + ticks % 12 * 625 / 12 : 0;
}

static struct context *context_for(struct batches *batches, int64_t id)
{
	struct context *context = batches->contexts;
	while (context < batches->contexts + batches->count && context->id != (uint32_t)id)
		context++;
	if (context == batches->contexts + batches->count && batches->count < MOST_CONTEXTS)
		batches->contexts[batches->count++].id = (uint32_t)id;
	return context;
}

static uint32_t declare(const struct batches *batches, const struct context *context)
{
	const struct lanetop_host *host = batches->host;
	char name[COUNTER_TEXT_BYTES] = "batches of other contexts";
	if (context < batches->contexts + MOST_CONTEXTS)
		snprintf(name, sizeof(name), "batches of context %u", context->id);
	uint32_t group = DECLARE_TRACK(host, LANETOP_TRACK_GROUP, batches->device.group,
				       .role = LANETOP_ROLE_SUMMARY);
	return DECLARE_TRACK(host, LANETOP_TRACK_SLICES, name, .role = LANETOP_ROLE_GPU_WORK,
			     .parent = group);
}

static void on_queued(void *user, const struct lanetop_perf_record *record)
{
	struct batches *batches = user;
	if (record->type == LANETOP_PERF_SAMPLE)
		context_for(batches, tracepoint_read_field(record, &batches->queued_id))->tid =
			record->tid;
}

static void on_submitted(void *user, const struct lanetop_perf_record *record)
{
	struct batches *batches = user;
	if (record->type == LANETOP_PERF_SAMPLE && read_ticks_ns(record, &batches->submitted_ticks))
		batches->offset_ns =
			record->time_ns - read_ticks_ns(record, &batches->submitted_ticks);
}

static void on_retired(void *user, const struct lanetop_perf_record *record)
{
	struct batches *batches = user;
	const struct lanetop_host *host = batches->host;
	if (record->type != LANETOP_PERF_SAMPLE)
		return;
	int64_t start_ns = read_ticks_ns(record, &batches->start);
	int64_t length_ns = read_ticks_ns(record, &batches->retire) - start_ns;
	if (!start_ns || length_ns < 0 || length_ns > LONGEST_BATCH_NS) {
		host->note(host, LANETOP_ROLE_GPU_WORK,
			   "Adreno's driver gave some batches no times, so they are left out.");
		return;
	}
	/*
	 * The GPU's clock stops while the GPU is off, so the offset can be out of date. A batch
	 * must have ended before its tracepoint, and not long before.
	 */
	int64_t end_ns = start_ns + length_ns + batches->offset_ns;
	if (end_ns > record->time_ns || end_ns < record->time_ns - LONGEST_LAG_NS)
		end_ns = record->time_ns;
	struct context *context =
		context_for(batches, tracepoint_read_field(record, &batches->retired_id));
	context->track = context->track ? context->track : declare(batches, context);
	EMIT_RECORD(host, LANETOP_RECORD_BEGIN, context->track, end_ns - length_ns,
		    .label = host->intern(host, "batch"), .tid = context->tid);
	EMIT_RECORD(host, LANETOP_RECORD_END, context->track, end_ns);
}

/* `fields` ends with a zeroed entry. After a failure, *refusal is the host's explanation. */
static int subscribe(struct batches *batches, const char *tracepoint,
		     void (*callback)(void *user, const struct lanetop_perf_record *record),
		     const struct wanted_field *fields, const char **refusal)
{
	struct lanetop_perf_request request = { .flags = LANETOP_PERF_WANT_RAW |
							 LANETOP_PERF_WANT_ALL_TASKS,
						.event = tracepoint,
						.period = 1,
						.callback = callback,
						.user = batches };
	int64_t event = tracepoint_open(batches->host, request, fields, refusal);
	return (int)MIN(event, 0);
}

void batches_open(struct batches *batches, const struct lanetop_host *host,
		  const struct device *device)
{
	const struct wanted_field retired[] = { { "id", &batches->retired_id },
						{ "start", &batches->start },
						{ "retire", &batches->retire },
						{ 0 } };
	const struct wanted_field submitted[] = { { "ticks", &batches->submitted_ticks }, { 0 } };
	const struct wanted_field queued[] = { { "id", &batches->queued_id }, { 0 } };
	const char *refusal;
	batches->host = host;
	batches->device = *device;
	int err = subscribe(batches, "kgsl:adreno_cmdbatch_retired", on_retired, retired, &refusal);
	if (err) {
		host_note(host, LANETOP_ROLE_COUNTERS, "Adreno's command batches are missing: %s.",
			  err == -EACCES ? refusal : "this kernel does not trace them");
		return;
	}
	/* These two are optional. They make the batches' times and threads more exact. */
	subscribe(batches, "kgsl:adreno_cmdbatch_submitted", on_submitted, submitted, &refusal);
	subscribe(batches, "kgsl:adreno_cmdbatch_queued", on_queued, queued, &refusal);
}
