/*
 * Uses what level 2 of the ABI added: links, arguments, and keeping a stack id. It declares the
 * tracks "queue" and "work". The option `mode` chooses what it emits on them.
 */
#include <errno.h>
#include <lanetop/perf.h>
#include <lanetop/stacks.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define JOBS 20
#define FLOOD_ROUNDS 12

enum {
	ANNOTATES,
	KEEPS_A_STACK,
	NAMES_EACH_SECOND
};

static const struct lanetop_host *host;
static const struct lanetop_stacks *stacks;
static uint32_t queue, work, samples, task;
static uint32_t kept, released;
static int64_t calls, start_ns;
static uint64_t address;

static uint32_t declare(uint32_t kind, const char *name, const char *role)
{
	return host->track(host, &(struct lanetop_track){ .size = sizeof(struct lanetop_track),
							  .kind = kind,
							  .name = name,
							  .role = role });
}

static int32_t emit(struct lanetop_record record)
{
	record.size = sizeof(record);
	return host->emit(host, &record, 1);
}

/* Each job is an instant on the queue, and a microsecond later a slice that links back to it. */
static int32_t emit_jobs(int64_t now_ns)
{
	/* The marker "window" covers the jobs from 5 to 9. */
	uint32_t window = declare(LANETOP_TRACK_SLICES, "markers", LANETOP_ROLE_MARKER);
	emit((struct lanetop_record){ .type = LANETOP_RECORD_BEGIN,
				      .track = window,
				      .time_ns = now_ns + 49000,
				      .label = host->intern(host, "window") });
	int32_t err = emit((struct lanetop_record){
		.type = LANETOP_RECORD_END, .track = window, .time_ns = now_ns + 99000 });
	for (int64_t job = 0; !err && job < JOBS; job++, now_ns += 10000) {
		char path[32];
		snprintf(path, sizeof(path), "/jobs/\"%d\"", (int)job);
		const struct lanetop_link link = { sizeof(link), queue, "submit",
						   .time_ns = now_ns };
		const struct lanetop_argument arguments[] = {
			{ sizeof(arguments[0]),
			  LANETOP_ARGUMENT_INTEGER,
			  "job",
			  { .integer = -job } },
			{ sizeof(arguments[0]),
			  LANETOP_ARGUMENT_REAL,
			  "half",
			  { .real = (double)job / 2 } },
			{ sizeof(arguments[0]),
			  LANETOP_ARGUMENT_STRING,
			  "path",
			  { .string = path } },
			{ sizeof(arguments[0]),
			  LANETOP_ARGUMENT_BOOLEAN,
			  "odd",
			  { .integer = job % 2 } },
			{ sizeof(arguments[0]),
			  LANETOP_ARGUMENT_ADDRESS,
			  "at",
			  { .address = UINT64_MAX } },
		};
		err = emit((struct lanetop_record){ .type = LANETOP_RECORD_INSTANT,
						    .track = queue,
						    .time_ns = now_ns,
						    .label = host->intern(host, "submitted"),
						    .arguments = arguments,
						    .argument_count = 1 }) ||
		      emit((struct lanetop_record){ .type = LANETOP_RECORD_BEGIN,
						    .track = work,
						    .time_ns = now_ns + 1000,
						    .label = host->intern(host, "job"),
						    .links = &link,
						    .link_count = 1,
						    .arguments = arguments,
						    .argument_count = 5 }) ||
		      emit((struct lanetop_record){ .type = LANETOP_RECORD_END,
						    .track = work,
						    .time_ns = now_ns + 5000 });
	}
	return err ? -EPROTO : 0;
}

static int32_t describe(uint32_t stack, struct lanetop_site *site)
{
	*site = (struct lanetop_site){ .size = sizeof(*site), .function = "" };
	return stacks->site(host, stack, site);
}

/* The flood needs many addresses that lie in a mapped file, since all others count as one. */
static uint64_t start_of_libc(int32_t tid)
{
	char line[512];
	snprintf(line, sizeof(line), "/proc/%d/maps", tid);
	FILE *maps = fopen(line, "r");
	while (fgets(line, sizeof(line), maps) && !(strstr(line, "r-xp") && strstr(line, "/libc.")))
		continue;
	fclose(maps);
	return strtoull(line, NULL, 16);
}

/* Takes the first stacks of two of the workload's functions. Only one of the two stays kept. */
static void on_sample(void *user, const struct lanetop_perf_record *record)
{
	struct lanetop_site site;
	(void)user;
	if (record->type != LANETOP_PERF_SAMPLE || describe(record->stack, &site) != 0)
		return;
	uint32_t *place = strcmp(site.function, "sixty") == 0    ? &kept
			  : strcmp(site.function, "thirty") == 0 ? &released
								 : NULL;
	if (!place || *place)
		return;
	task = record->task;
	address = start_of_libc(record->tid);
	*place = record->stack;
	stacks->keep(host, *place);
	stacks->keep(host, *place);
	stacks->release(host, *place);
	if (place == &released)
		stacks->release(host, *place);
}

/* The host's tables outgrow their share of memory_limit in each round, and its rows the limit. */
static void flood(int64_t now_ns)
{
	for (int i = 0; i < 20000; i++) {
		struct lanetop_unwind_input input = {
			.size = sizeof(input), .task = task, .pc = address++, .sp = UINT64_MAX / 4
		};
		emit((struct lanetop_record){ .type = LANETOP_RECORD_INSTANT,
					      .track = queue,
					      .time_ns = now_ns,
					      .stack = stacks->unwind(host, &input) });
	}
}

/* Emits both old stacks, says what the host makes of their ids, and then leaves a file as a sign.
 */
static void use_old_stacks(int64_t now_ns)
{
	struct lanetop_site site;
	char note[256];
	int32_t stale = describe(released, &site);
	int32_t kept_too_late = stacks->keep(host, released);
	int32_t err = describe(kept, &site);
	snprintf(note, sizeof(note), "<kept: %d %s; released: %d %d>", err, site.function,
		 stale == -ESTALE, kept_too_late == -ESTALE);
	host->note(host, NULL, note);
	for (int i = 0; i < 2; i++)
		emit((struct lanetop_record){ .type = LANETOP_RECORD_SAMPLE,
					      .track = samples,
					      .time_ns = now_ns,
					      .value = 1,
					      .stack = i ? released : kept });
	fclose(fopen("done", "w"));
}

static int32_t collect(void *state, int64_t now_ns)
{
	int64_t mode = host->option_number(host, "mode");
	(void)state;
	start_ns = start_ns ? start_ns : now_ns;
	if (mode == ANNOTATES)
		return calls++ ? 0 : emit_jobs(now_ns);
	if (mode == NAMES_EACH_SECOND) {
		char label[32];
		snprintf(label, sizeof(label), "label of second %d",
			 (int)((now_ns - start_ns) / 1000000000));
		return emit((struct lanetop_record){ .type = LANETOP_RECORD_INSTANT,
						     .track = queue,
						     .time_ns = now_ns,
						     .label = host->intern(host, label) });
	}
	calls += kept && released;
	if (calls && calls < FLOOD_ROUNDS)
		flood(now_ns);
	if (calls == FLOOD_ROUNDS)
		use_old_stacks(now_ns);
	return 0;
}

static int32_t open_plugin(const struct lanetop_host *given, void **state)
{
	(void)state;
	host = given;
	stacks = host->extension(host, LANETOP_EXTENSION_STACKS);
	queue = declare(LANETOP_TRACK_INSTANTS, "queue", NULL);
	work = declare(LANETOP_TRACK_SLICES, "work", NULL);
	samples = declare(LANETOP_TRACK_SAMPLES, "old stacks", LANETOP_ROLE_SAMPLE);
	if (host->option_number(host, "mode") != KEEPS_A_STACK)
		return 0;
	const struct lanetop_perf *perf = host->extension(host, LANETOP_EXTENSION_PERF);
	return perf->open(
		host,
		&(struct lanetop_perf_request){ .size = sizeof(struct lanetop_perf_request),
						.event = "cpu-clock",
						.frequency_hz = 500,
						.stream = LANETOP_STREAM_SAMPLES,
						.stack = LANETOP_STACK_DWARF,
						.callback = on_sample },
		&(struct lanetop_perf_result){ .size = sizeof(struct lanetop_perf_result) });
}

static const struct lanetop_option options[] = {
	{ sizeof(options[0]), LANETOP_OPTION_CHOICE, "mode", "annotates", "", 0, 0,
	  "annotates|keeps_a_stack|names_each_second" },
	{ 0 },
};

const struct lanetop_plugin lanetop_plugin_v1 = {
	sizeof(lanetop_plugin_v1),   LANETOP_ABI_LEVEL, "annotator",
	"Emits links and arguments", options,           open_plugin,
	.collect = collect
};
