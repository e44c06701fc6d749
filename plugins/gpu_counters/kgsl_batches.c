#include "kgsl_batches.h"

#include <errno.h>

#include "common/fields.h"

#define LONGEST_BATCH_NS (60 * SECOND)
#define LONGEST_LAG_NS (100 * MS) /* from a batch's end to its tracepoint */

/* The GPU's clock runs at 19.2 MHz. Beyond a century it is garbled. */
static int64_t read_ticks_ns(const struct lanetop_perf_record *record,
			     const struct lanetop_perf_field *field)
{
	int64_t ticks = read_field(record, field);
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
	char name[GAUGE_TEXT_BYTES];
	struct lanetop_track track = { sizeof(track), LANETOP_TRACK_GROUP, batches->device.group,
				       .role = LANETOP_ROLE_SUMMARY };
	if (context < batches->contexts + MOST_CONTEXTS)
		snprintf(name, sizeof(name), "batches of context %u", context->id);
	else
		snprintf(name, sizeof(name), "batches of other contexts");
	track.parent = host->track(host, &track);
	track.kind = LANETOP_TRACK_SLICES;
	track.name = name;
	track.role = LANETOP_ROLE_GPU_WORK;
	return host->track(host, &track);
}

static void on_queued(void *user, const struct lanetop_perf_record *record)
{
	struct batches *batches = user;
	if (record->type == LANETOP_PERF_SAMPLE)
		context_for(batches, read_field(record, &batches->queued_id))->tid = record->tid;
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
	/* The GPU's clock stops while it is off. A batch has ended by the time that it is told of.
	 */
	int64_t end_ns = start_ns + length_ns + batches->offset_ns;
	if (end_ns > record->time_ns || end_ns < record->time_ns - LONGEST_LAG_NS)
		end_ns = record->time_ns;
	struct context *context = context_for(batches, read_field(record, &batches->retired_id));
	context->track = context->track ? context->track : declare(batches, context);
	const struct lanetop_record slice[] = {
		{ sizeof(slice[0]), LANETOP_RECORD_BEGIN, end_ns - length_ns,
		  .track = context->track, .label = host->intern(host, "batch"),
		  .tid = context->tid },
		{ sizeof(slice[0]), LANETOP_RECORD_END, end_ns, .track = context->track }
	};
	host->emit(host, slice, COUNT_OF(slice));
}

void batches_open(struct batches *batches, const struct lanetop_host *host,
		  const struct device *device)
{
	const struct {
		const char *name;
		void (*callback)(void *user, const struct lanetop_perf_record *record);
		const char *field_names[3];
		struct lanetop_perf_field *fields[3];
	} events[] = {
		{ "kgsl:adreno_cmdbatch_retired",
		  on_retired,
		  { "id", "start", "retire" },
		  { &batches->retired_id, &batches->start, &batches->retire } },
		{ "kgsl:adreno_cmdbatch_submitted",
		  on_submitted,
		  { "ticks" },
		  { &batches->submitted_ticks } },
		{ "kgsl:adreno_cmdbatch_queued", on_queued, { "id" }, { &batches->queued_id } },
	};
	const struct lanetop_perf *perf = host->extension(host, LANETOP_EXTENSION_PERF);
	batches->host = host;
	batches->device = *device;
	for (size_t i = 0; i < COUNT_OF(events); i++) {
		struct lanetop_perf_result result = { .size = sizeof(result) };
		const struct lanetop_perf_request request = { sizeof(request),
							      LANETOP_PERF_WANT_RAW |
								      LANETOP_PERF_WANT_ALL_TASKS,
							      events[i].name,
							      .period = 1,
							      .callback = events[i].callback,
							      .user = batches };
		int err = perf->open(host, &request, &result);
		for (size_t at = 0; !err && at < 3 && events[i].fields[at]; at++) {
			events[i].fields[at]->size = sizeof(struct lanetop_perf_field);
			err = perf->field(host, result.event, events[i].field_names[at],
					  events[i].fields[at]);
		}
		if (err && result.event)
			perf->close(host, result.event);
		/* Only the first is needed: the others make its times and its threads more exact.
		 */
		if (err && !i) {
			char note[512];
			snprintf(note, sizeof(note), "Adreno's command batches are missing: %s.",
				 err == -EACCES ? result.message
						: "this kernel does not trace them");
			host->note(host, LANETOP_ROLE_COUNTERS, note);
			return;
		}
	}
}
