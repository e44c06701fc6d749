/* The table of flags, and what each does with its value. */
#include <string.h>

#include "base/option.h"
#include "base/text.h"
#include "cli/options/options.h"

#define TAKER(name)                                                                               \
	static int name(struct options *options, const struct flag *flag __attribute__((unused)), \
			const char *value __attribute__((unused)),                                \
			struct error *error __attribute__((unused)))
#define FIELD(type) (*(type *)((char *)options + flag->field))

int flags_add_setting(struct options *options, const char *origin, const char *setting,
		      const char *value, struct error *error)
{
	char name[256];
	size_t length = strcspn(setting, "=");
	text_copy(name, MIN(length + 1, sizeof(name)), setting);
	if (!value && !setting[length])
		return error_set(error, -EUSAGE, "'%s' has no value; write section.key=value",
				 setting);
	/* A preset's section has a dot of its own. */
	char *dot = strchr(name + (strncasecmp(name, PRESET_PREFIX, strlen(PRESET_PREFIX)) == 0
					   ? strlen(PRESET_PREFIX)
					   : 0),
			   '.');
	if (dot)
		*dot = '\0';
	return config_add(&options->config, LAYER_FLAGS, origin, dot ? name : SECTION_MAIN,
			  dot ? dot + 1 : name, value ? value : setting + length + 1);
}

TAKER(take_setting)
{
	return flags_add_setting(options, flag_spelling(flag).text, flag->setting, value, error);
}

TAKER(take_set)
{
	return flags_add_setting(options, "--set", value, NULL, error);
}

TAKER(take_true)
{
	FIELD(bool) = true;
	return 0;
}

TAKER(take_false)
{
	FIELD(bool) = false;
	return 0;
}

TAKER(take_nothing)
{
	(void)options;
	return 0;
}

TAKER(take_text)
{
	FIELD(const char *) = value;
	return *value ? 0
		      : error_set(error, -EUSAGE, "the value is empty; give %s", flag->argument);
}

TAKER(take_list)
{
	struct buffer *list = &FIELD(struct buffer);
	buffer_printf(list, "%s%s",
		      !list->size                                                  ? ""
		      : list == &options->plugin_path || list == &options->symdirs ? ":"
										   : ",",
		      value);
	if (list->failed)
		return -ENOMEM;
	return *value ? 0
		      : error_set(error, -EUSAGE, "the value is empty; give %s", flag->argument);
}

static bool is_id_range(void *user, int64_t first, int64_t last)
{
	(void)user;
	return first >= 0 && last <= INT32_MAX;
}

TAKER(take_ids)
{
	FIELD(const char *) = value;
	return parse_ranges(value, is_id_range, NULL)
		       ? 0
		       : error_set(error, -EUSAGE, "'%s' is no list of ids; write it as 12,34",
				   value);
}

static int parse_time(const char *value, int64_t bare_ns, int64_t least_ns, int64_t *ns,
		      struct error *error)
{
	if (parse_duration(value, bare_ns, ns) && *ns >= least_ns)
		return 0;
	return error_set(error, -EUSAGE,
			 "'%s' is out of range; use a time of at least %s, such as 1.5s or 200ms",
			 value, format_exact_duration(least_ns).text);
}

TAKER(take_moment)
{
	return parse_time(value, SECOND, 0, &FIELD(int64_t), error);
}

TAKER(take_duration)
{
	return parse_time(value, SECOND, MS, &options->run.duration_ns, error);
}

TAKER(take_delay)
{
	return parse_time(value, MS, 0, &options->run.delay_ns, error);
}

TAKER(take_interval)
{
	int err = parse_time(value, MS, 10 * MS, &options->interval_ns, error);
	return err ? err
		   : flags_add_setting(
			     options, "--interval", "redraw",
			     format_exact_duration(MIN(options->interval_ns, 3600 * SECOND)).text,
			     error);
}

TAKER(take_poll)
{
	static const struct lanetop_option allowed = { .type = OPTION_DURATION,
						       .min = MS,
						       .max = SECOND };
	int64_t ns;
	char ms[24];
	int err = option_parse(&allowed, value, &ns, error);
	snprintf(ms, sizeof(ms), "%d", (int)(ns / MS));
	return err ? err : flags_add_setting(options, "--poll", SECTION_ANY ".poll", ms, error);
}

TAKER(take_event)
{
	struct sampled_event event = options->rate;
	event.names = value;
	event.is_group = flag->name[0];
	return VEC_PUSH(&options->events, event) ? 0 : -ENOMEM;
}

TAKER(take_per)
{
	FIELD(bool) = true;
	return take_setting(options, flag, value, error);
}

TAKER(take_rate)
{
	static const struct lanetop_option positive = { .type = LANETOP_OPTION_INTEGER,
							.min = 1,
							.max = INT64_C(1) << 60 };
	int64_t number;
	options->rate = (struct sampled_event){ .rate = value, .is_period = flag->letter == 'c' };
	int err = options->rate.is_period ? option_parse(&positive, value, &number, error)
					  : flags_add_setting(options, flag_spelling(flag).text,
							      "cpu_sampler.period=0", NULL, error);
	return err ? err : take_setting(options, flag, value, error);
}

TAKER(take_call_graph)
{
	static const struct lanetop_option sizes = { .type = LANETOP_OPTION_INTEGER,
						     .min = 8,
						     .max = 65528 };
	char method[32];
	size_t length = strcspn(value, ",");
	text_copy(method, MIN(length + 1, sizeof(method)), value);
	int err = take_setting(options, flag, method, error);
	if (err || !value[length])
		return err;
	if (strcasecmp(method, "dwarf") != 0)
		return error_set(error, -EUSAGE,
				 "only dwarf takes a size; write dwarf,SIZE, fp or none");
	int64_t bytes;
	if (!parse_size(value + length + 1, &bytes) || bytes < sizes.min ||
	    bytes > 64 * (int64_t)KIB)
		return option_parse(&sizes, value + length + 1, &bytes, error);
	snprintf(method, sizeof(method), "%d", (int)MIN(bytes, sizes.max));
	return flags_add_setting(options, "--call-graph", "cpu_sampler.stack_size", method, error);
}

TAKER(take_views)
{
	char name[64];
	const char *list = value;
	int err =
		text_split(&list, ",", name, sizeof(name))
			? 0
			: error_set(error, -EUSAGE, "the value is empty; see `lanetop list views`");
	for (list = value; !err && text_split(&list, ",", name, sizeof(name));) {
		const struct view *view;
		err = view_find(name, &view, error);
		if (!err && !VEC_PUSH(&options->views, view))
			err = -ENOMEM;
	}
	return err;
}

TAKER(take_format)
{
	options->format = format_find(value ? value : flag->name);
	return options->format
		       ? 0
		       : error_set(error, -EUSAGE,
				   "unknown format '%s'; use text, csv, json, html, folded, "
				   "pprof, trace, openmetrics or snapshot",
				   value);
}

TAKER(take_limit)
{
	static const struct lanetop_option rows = { .type = LANETOP_OPTION_INTEGER,
						    .max = INT32_MAX };
	return option_parse(&rows, value, &options->limit, error);
}

TAKER(take_size_limit)
{
	static const struct lanetop_option sizes = { .type = OPTION_SIZE,
						     .min = 4 * KIB,
						     .max = INT64_C(1) << 50 };
	return option_parse(&sizes, value, &options->size_limit_bytes, error);
}

TAKER(take_rotate)
{
	return parse_time(value, SECOND, SECOND, &options->rotate_ns, error);
}

TAKER(take_keep)
{
	static const struct lanetop_option files = { .type = LANETOP_OPTION_INTEGER,
						     .min = 1,
						     .max = INT32_MAX };
	return option_parse(&files, value, &options->keep, error);
}

TAKER(take_cpus)
{
	options->query.filter.cpus = options->run.sampled_cpus = &options->cpus;
	return cpus_parse(value, &options->cpus)
		       ? 0
		       : error_set(error, -EUSAGE, "'%s' is no list of CPUs; write it as 0,2-3",
				   value);
}

TAKER(take_percent)
{
	double *limit = &options->query.filter.percent_limit;
	return parse_decimal(value, limit) && *limit <= 100
		       ? 0
		       : error_set(error, -EUSAGE,
				   "'%s' is out of range; use a number from 0 to 100", value);
}

TAKER(take_running)
{
	int64_t *running = &options->query.filter.running;
	return parse_integer(value, running) && *running > 0
		       ? 0
		       : error_set(error, -EUSAGE,
				   "'%s' is out of range; use a number of threads from 1", value);
}

TAKER(take_snapshot)
{
	if (!parse_integer(value, &options->query.snapshot) || options->query.snapshot < 1)
		return error_set(error, -EUSAGE,
				 "'%s' is out of range; use a frame's number, from 1", value);
	return options->command->bit & (FOR_VIEW | FOR_REPORT)
		       ? 0
		       : take_setting(options, flag, value, error);
}

TAKER(take_tree)
{
	options->as_tree = true;
	options->query.bottom_up = value && strcmp(value, "callee") == 0;
	return !value || options->query.bottom_up || strcmp(value, "caller") == 0
		       ? 0
		       : error_set(error, -EUSAGE, "'%s' is not a choice; use caller or callee",
				   value);
}

TAKER(take_sort)
{
	return sort_keys_parse(value, &options->query.sort, error);
}

#define ANY (~0U)
#define SAMPLE (FOR_LIVE | FOR_RECORD | FOR_CONFIG)
#define COLLECT (SAMPLE | FOR_STAT)
#define ASK (FOR_LIVE | FOR_VIEW | FOR_REPORT | FOR_DIFF | FOR_CONFIG)
#define TABLES (FOR_LIVE | FOR_REPORT | FOR_DIFF | FOR_CONFIG)
#define PRINT (TABLES | FOR_LIST | FOR_STAT)
#define SCREEN (FOR_LIVE | FOR_VIEW | FOR_CONFIG)
#define HEADING(text)          \
	{                      \
		.help = (text) \
	}
#define SETS(name) take_setting, .setting = (name)
#define INTO(taker, member) taker, .field = offsetof(struct options, member)

const struct flag flags[] = {
	HEADING("Target, in place of a command"),
	{ "pid", 'p', COLLECT, "PID|NAME,...", "Attach to processes", INTO(take_list, processes) },
	{ "tid", 't', COLLECT, "TID,...", "Attach to threads", INTO(take_list, threads) },
	{ "app", 0, COLLECT, "PACKAGE", "An Android app; waits for it to start",
	  INTO(take_text, target.app) },
	{ "all", 'a', COLLECT, NULL, "The whole machine; the default, except for record and stat",
	  INTO(take_true, target.all) },
	{ "cgroup", 0, COLLECT, "PATH", "The processes of a cgroup and of those below it",
	  INTO(take_text, target.cgroup) },
	{ "no-inherit", 0, COLLECT, NULL, "Follow no children and no new threads",
	  INTO(take_false, target.inherit) },
	HEADING("What to collect"),
	{ "preset", 0, ANY, "NAME", "Start from this set of plugins", SETS("preset") },
	{ "plugins", 0, ANY, "A,B", "Run these plugins; +A adds one, and -A removes one",
	  SETS("plugins") },
	{ "plugin-path", 0, ANY, "DIR", "Also look for plugins here",
	  INTO(take_list, plugin_path) },
	{ "config", 0, ANY, "FILE", "Read more settings", INTO(take_text, config_file) },
	{ "set", 0, ANY, "SECTION.KEY=VALUE", "Change one setting", .take = take_set },
	HEADING("When"),
	{ "duration", 0, COLLECT, "SEC", "End after this long", .take = take_duration },
	{ "delay", 0, COLLECT, "MS", "Wait this long before collecting", .take = take_delay },
	{ "paused", 0, COLLECT, NULL, "Start paused; R or SIGUSR1 resumes and pauses",
	  INTO(take_true, run.paused) },
	{ "poll", 0, COLLECT, "MS", "Time between polls, from 1 to 1000", .take = take_poll },
	{ "interval", 'I', FOR_LIVE | FOR_STAT | FOR_CONFIG, "MS",
	  "Time between frames, or between printed reports", .take = take_interval },
	{ "sysfs", 0, SAMPLE, "DIR", "Where the polling plugins find sysfs",
	  SETS(SECTION_ANY ".sysfs") },
	{ "procfs", 0, SAMPLE, "DIR", "Where they find procfs", SETS(SECTION_ANY ".procfs") },
	HEADING("Sampling"),
	{ "", 'e', SAMPLE, "EVENT[:u|:k],...", "Sample on these events (cpu-clock)",
	  .take = take_event },
	{ "", 'f', SAMPLE, "HZ", "Samples a second (997); also -F", take_rate,
	  .setting = "cpu_sampler.frequency" },
	{ "", 'F', SAMPLE, "HZ", NULL, take_rate, .setting = "cpu_sampler.frequency" },
	{ "", 'c', SAMPLE, "N", "One sample every N events", take_rate,
	  .setting = "cpu_sampler.period" },
	{ "", 'g', SAMPLE, NULL, "The same as --call-graph dwarf",
	  SETS("cpu_sampler.call_graph=dwarf") },
	{ "call-graph", 0, SAMPLE, "HOW", "dwarf[,SIZE] (the default), fp or none", take_call_graph,
	  .setting = "cpu_sampler.call_graph" },
	{ "ptrace", 0, SAMPLE, NULL, "Where perf events are refused, sample by stopping threads",
	  SETS("cpu_sampler.ptrace=yes") },
	{ "snapshot", 0, SAMPLE | FOR_VIEW | FOR_REPORT, "N",
	  "Keep the draw calls of this OpenGL frame; of a recording, show them", take_snapshot,
	  .setting = "frames.snapshot" },
	HEADING("Counting"),
	{ "", 'e', FOR_STAT, "EVENT[:u|:k],...", "Count these events; those in braces together",
	  .take = take_event },
	{ "group", 0, FOR_STAT, "EVENT,...", "Count these together", .take = take_event },
	{ "per-thread", 0, COLLECT | FOR_REPORT, NULL, "Counts for each thread", take_per,
	  "pmu_counters.per_thread=yes", offsetof(struct options, query.per_thread) },
	{ "per-cpu", 0, COLLECT | FOR_REPORT, NULL, "Counts for each CPU; also --per-core",
	  take_per, "pmu_counters.per_cpu=yes", offsetof(struct options, query.per_cpu) },
	{ "per-core", 0, COLLECT | FOR_REPORT, NULL, NULL, take_per, "pmu_counters.per_cpu=yes",
	  offsetof(struct options, query.per_cpu) },
	HEADING("What to print"),
	{ "headless", 0, FOR_LIVE | FOR_CONFIG, NULL, "Print views, and open no screen",
	  INTO(take_true, headless) },
	{ "view", 0, TABLES | FOR_STAT, "A,B", "These views (summary,findings,hotspots,threads)",
	  .take = take_views },
	{ "format", 0, PRINT, "FORMAT",
	  "text, csv, json, html, folded, pprof, trace, openmetrics or snapshot",
	  .take = take_format },
	{ "csv", 0, PRINT, NULL, "The same as --format csv", .take = take_format },
	{ "limit", 0, TABLES | FOR_STAT, "ROWS", "At most this many rows (30 in text); 0 for all",
	  .take = take_limit },
	HEADING("Files"),
	{ "input", 'i', FOR_VIEW | FOR_REPORT, "FILE", "The recording to read (lanetop.data)",
	  INTO(take_text, input) },
	{ "output", 'o', TABLES | FOR_STAT | FOR_RECORD, "FILE",
	  "For record and the screen, the recording; else what is printed",
	  INTO(take_text, output) },
	{ "record", 0, COLLECT, "FILE", "Also record to this file", INTO(take_text, recording) },
	{ "size-limit", 0, COLLECT, "SIZE",
	  "End the recording before it passes this size, such as 50M", .take = take_size_limit },
	{ "rotate", 0, FOR_RECORD, "SEC", "Write a file for each such period, named by its time",
	  .take = take_rotate },
	{ "keep", 0, FOR_RECORD, "N", "Of those, keep only the newest N", .take = take_keep },
	HEADING("Range and filters"),
	{ "from", 0, ASK | FOR_STAT, "TIME",
	  "From this time since the start, such as 1.5s or 200ms",
	  INTO(take_moment, query.from_ns) },
	{ "to", 0, ASK | FOR_STAT, "TIME", "Up to this time", INTO(take_moment, query.to_ns) },
	{ "pids", 0, ASK | FOR_STAT, "PID,...", "Only these processes",
	  INTO(take_ids, query.filter.pids) },
	{ "tids", 0, ASK | FOR_STAT, "TID,...", "Only these threads",
	  INTO(take_ids, query.filter.tids) },
	{ "comms", 0, ASK | FOR_STAT, "NAME,...", "Only threads with these names",
	  INTO(take_text, query.filter.comms) },
	{ "dsos", 0, ASK, "FILE,...", "Only these modules, by path or base name",
	  INTO(take_text, query.filter.dsos) },
	{ "symbols", 0, ASK, "NAME;...", "Only these functions",
	  INTO(take_text, query.filter.symbols) },
	{ "focus", 0, ASK, "NAME;...", "Only stacks that have all these functions",
	  INTO(take_text, query.filter.focus) },
	{ "objects", 0, ASK, "NAME;...", "Only waits for these locks or files, by name or address",
	  INTO(take_text, query.filter.objects) },
	{ "marker", 0, ASK, "NAME", "Only the time inside the markers of this name",
	  INTO(take_text, query.filter.marker) },
	{ "running", 0, ASK, "N", "Only samples taken while N threads ran; 1 is the serial part",
	  .take = take_running },
	{ "cpu", 0, ASK | FOR_STAT | FOR_RECORD, "0,2-3", "Only these CPUs; no others are sampled",
	  .take = take_cpus },
	{ "percent-limit", 0, ASK, "P", "Only rows with at least this share",
	  .take = take_percent },
	HEADING("Hotspots"),
	{ "sort", 0, ASK, "KEY,...", "Rows by comm, pid, tid, dso, symbol, line (dso,symbol)",
	  .take = take_sort },
	{ "children", 0, ASK, NULL, "Add callers, and rank by total",
	  INTO(take_true, query.children) },
	{ "tree", 0, TABLES, "caller|callee",
	  "Print the call tree, from the roots or from the leaves", .take = take_tree },
	{ "", 'g', FOR_REPORT, "[caller|callee]", "The same as --tree", .take = take_tree },
	{ "function", 0, TABLES, "NAME", "The function of the views calls and source",
	  INTO(take_text, query.function) },
	{ "no-inline", 0, ASK, NULL, "Show no inlined functions",
	  INTO(take_true, query.no_inline) },
	{ "event", 0, ASK, "NAME", "Of several sampled events, this one; or off-cpu, or both",
	  INTO(take_text, query.event) },
	{ "", 'n', ASK, NULL, "Print sample counts, which is always done", .take = take_nothing },
	{ "by-share", 0, FOR_DIFF, NULL,
	  "Rank by the change in share, for runs of different length", INTO(take_true, by_share) },
	HEADING("Symbols"),
	{ "symfs", 0, ASK | FOR_RECORD, "DIR", "A copy of the profiled machine's root",
	  SETS("symfs") },
	{ "symdir", 0, ASK | FOR_RECORD, "DIR", "A folder of programs, debug files or source",
	  INTO(take_list, symdirs) },
	{ "no-debuginfod", 0, ASK, NULL, "Fetch nothing, even if DEBUGINFOD_URLS is set",
	  SETS("debuginfod=no") },
	{ "no-demangle", 0, ASK, NULL, "Leave C++ and Rust names as they are",
	  SETS("demangle=no") },
	HEADING("Screen"),
	{ "ascii", 0, PRINT | FOR_VIEW, NULL, "Draw with ASCII alone", SETS("ascii=yes") },
	{ "no-mouse", 0, SCREEN, NULL, "Leave the mouse to the terminal", SETS("mouse=no") },
	HEADING("About"),
	{ "help", 'h', ANY, NULL, "Print this", INTO(take_true, help) },
	{ "version", 'V', ANY, NULL, "Print the version", INTO(take_true, version) },
	{ 0 },
};
