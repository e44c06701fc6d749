/* The table of flags, and the functions that check and store their values. */
#include "cli/options/flags.h"

#include "base/option.h"
#include "base/text.h"
#include "views/views.h"

/*
 * Defines a `take` function for struct flag. Most of them use only some of the parameters. They
 * need not check what they add to the arena or the config, since both remember a failure.
 */
#define TAKER(name)                                                                               \
	static int name(struct options *options, const struct flag *flag __attribute__((unused)), \
			const char *value __attribute__((unused)),                                \
			struct error *error __attribute__((unused)))
#define MOST_STACK_BYTES 65528
#define FORMAT_NAMES "text, csv, json, html, folded, pprof, trace, openmetrics or snapshot"
#define FIELD(type) (*(type *)((char *)options + flag->field))

struct label flag_spelling(const struct flag *flag)
{
	struct label label;
	if (flag->name[0])
		snprintf(label.text, sizeof(label.text), "--%s", flag->name);
	else
		snprintf(label.text, sizeof(label.text), "-%c", flag->letter);
	return label;
}

/* Returns 0 if the value is valid. Otherwise the error is the value, followed by `complaint`. */
static int require(bool is_valid, const char *value, const char *complaint, struct error *error)
{
	return is_valid ? 0 : error_set(error, -EUSAGE, "'%s' %s", value, complaint);
}

static int refuse_empty(const struct flag *flag, const char *value, struct error *error)
{
	return *value ? 0
		      : error_set(error, -EUSAGE, "the value is empty; give %s", flag->argument);
}

static int parse_in_range(uint32_t type, int64_t min, int64_t max, const char *value,
			  int64_t *number, struct error *error)
{
	struct lanetop_option range = { .type = type, .min = min, .max = max };
	return option_parse(&range, value, number, error);
}

TAKER(take_setting)
{
	options_add_setting(options, flag_spelling(flag).text, flag->setting, value);
	return 0;
}

TAKER(take_set)
{
	if (strchr(value, '='))
		options_add_setting(options, "--set", value, NULL);
	return require(strchr(value, '='), value, "has no value; write section.key=value", error);
}

/* A flag such as --per-thread changes a setting as well. */
TAKER(take_true)
{
	FIELD(bool) = true;
	return flag->setting ? take_setting(options, flag, value, error) : 0;
}

TAKER(take_false)
{
	FIELD(bool) = false;
	return 0;
}

TAKER(take_text)
{
	FIELD(const char *) = value;
	return refuse_empty(flag, value, error);
}

static void join(struct options *options, const char **list, char separator, const char *value)
{
	*list = *list ? arena_printf(&options->arena, "%s%c%s", *list, separator, value) : value;
}

/* The flag may be repeated. Folders are joined with colons, and other values with commas. */
TAKER(take_list)
{
	join(options, &FIELD(const char *), strcmp(flag->argument, "DIR") == 0 ? ':' : ',', value);
	return refuse_empty(flag, value, error);
}

TAKER(take_probe)
{
	join(options, &options->probes, ';', value);
	return refuse_empty(flag, value, error);
}

TAKER(take_replacement)
{
	join(options, &options->replacements, ';', value);
	return require(strchr(value, '=') && !strchr(value, ';'), value,
		       "is not ID=FILE without a semicolon; the view shaders lists the ids", error);
}

TAKER(take_trigger)
{
	struct trigger trigger;
	int err = trigger_parse(value, &options->arena, &trigger, error);
	if (!err && trigger.is_probe && trigger.name)
		join(options, &options->probes, ';', trigger.name);
	return err || VEC_PUSH(&options->triggers, trigger) ? err : -ENOMEM;
}

TAKER(take_instances)
{
	options->query.of = instance_choice_parse(value);
	return refuse_empty(flag, value, error);
}

TAKER(take_number)
{
	int64_t most = flag->most ? flag->most : INT64_MAX;
	return parse_in_range(LANETOP_OPTION_INTEGER, flag->least, most, value, &FIELD(int64_t),
			      error);
}

TAKER(take_size)
{
	return parse_in_range(OPTION_SIZE, flag->least, flag->most, value, &FIELD(int64_t), error);
}

struct id_list {
	struct arena *arena;
	const struct id_set *set;
};

static bool add_id_range(void *user, int64_t first, int64_t last)
{
	struct id_list *ids = user;
	return first >= 0 && last <= INT32_MAX &&
	       id_set_add_range(ids->arena, &ids->set, (uint64_t)first, (uint64_t)last);
}

TAKER(take_ids)
{
	struct id_list ids = { &options->arena, NULL };
	bool is_valid = parse_ranges(value, add_id_range, &ids);
	FIELD(const struct id_set *) = ids.set;
	return require(is_valid, value, "is not a list of ids; write it as 12,34", error);
}

/* Names that are separated by commas. If the flag is repeated, only the last one counts. */
TAKER(take_names)
{
	FIELD(const struct id_set *) = NULL;
	id_set_add_names(&options->arena, &FIELD(const struct id_set *), value, ",");
	return refuse_empty(flag, value, error);
}

/* The name of a function can contain both commas and semicolons, so a repeated flag adds names. */
TAKER(take_functions)
{
	id_set_add_names(&options->arena, &FIELD(const struct id_set *), value, ";");
	return refuse_empty(flag, value, error);
}

TAKER(take_objects)
{
	id_set_add_objects(&options->arena, &FIELD(const struct id_set *), value);
	return refuse_empty(flag, value, error);
}

/* A bare number is in milliseconds if the help calls the value MS, and otherwise in seconds. */
TAKER(take_time)
{
	int64_t unit_ns = strcmp(flag->argument, "MS") == 0 ? MS : SECOND;
	if (parse_duration(value, unit_ns, &FIELD(int64_t)) && FIELD(int64_t) >= flag->least)
		return 0;
	return error_set(error, -EUSAGE,
			 "'%s' is out of range; use a time of at least %s, such as 1.5s or 200ms",
			 value, format_exact_duration(flag->least).text);
}

TAKER(take_interval)
{
	int err = take_time(options, flag, value, error);
	struct label redraw = format_exact_duration(MIN(options->interval_ns, 3600 * SECOND));
	return err ? err : take_setting(options, flag, redraw.text, error);
}

TAKER(take_poll)
{
	int64_t ns;
	char ms[24];
	int err = parse_in_range(OPTION_DURATION, MS, SECOND, value, &ns, error);
	snprintf(ms, sizeof(ms), "%d", (int)(ns / MS));
	return err ? err : take_setting(options, flag, ms, error);
}

TAKER(take_event)
{
	struct sampled_event event = options->rate;
	event.names = value;
	event.is_group = flag->name[0];
	return VEC_PUSH(&options->events, event) ? 0 : -ENOMEM;
}

TAKER(take_rate)
{
	options->rate = (struct sampled_event){ .rate = value, .is_period = flag->letter == 'c' };
	take_setting(options, flag, value, error);
	if (options->rate.is_period)
		return parse_in_range(LANETOP_OPTION_INTEGER, 1, INT64_C(1) << 60, value,
				      &(int64_t){ 0 }, error);
	options_add_setting(options, flag_spelling(flag).text, "cpu_sampler.period", "0");
	return 0;
}

/* A size of 64K is accepted too, and means the most that the kernel can copy. */
TAKER(take_call_graph)
{
	char text[32];
	const char *size = strchr(value, ',');
	text_copy_until(text, sizeof(text), value, ",");
	take_setting(options, flag, text, error);
	if (!size)
		return 0;
	if (strcasecmp(text, "dwarf") != 0)
		return error_set(error, -EUSAGE,
				 "only dwarf takes a size; write dwarf,SIZE, fp or none");
	int64_t bytes;
	if (!parse_size(size + 1, &bytes) || bytes < 8 || bytes > 64 * (int64_t)KIB)
		return parse_in_range(LANETOP_OPTION_INTEGER, 8, MOST_STACK_BYTES, size + 1, &bytes,
				      error);
	snprintf(text, sizeof(text), "%d", (int)MIN(bytes, MOST_STACK_BYTES));
	options_add_setting(options, "--call-graph", "cpu_sampler.stack_size", text);
	return 0;
}

TAKER(take_views)
{
	char name[64];
	size_t before = options->views.count;
	while (text_split(&value, ",", name, sizeof(name))) {
		const struct view *view;
		int err = view_find(name, &view, error);
		if (err || !VEC_PUSH(&options->views, view))
			return err ? err : -ENOMEM;
	}
	if (options->views.count == before)
		return error_set(error, -EUSAGE, "the value is empty; see `lanetop list views`");
	return 0;
}

TAKER(take_format)
{
	options->format = format_find(value ? value : flag->name);
	if (options->format)
		return 0;
	return error_set(error, -EUSAGE, "unknown format '%s'; use " FORMAT_NAMES, value);
}

TAKER(take_cpus)
{
	options->query.filter.cpus = options->session.run.sampled_cpus = &options->cpus;
	bool is_valid = cpus_parse(value, &options->cpus);
	return require(is_valid, value, "is not a list of CPUs; write it as 0,2-3", error);
}

TAKER(take_percent)
{
	bool is_valid = parse_decimal(value, &FIELD(double)) && FIELD(double) <= 100;
	return require(is_valid, value, "is out of range; use a number from 0 to 100", error);
}

TAKER(take_growth)
{
	return require(parse_decimal(value, &FIELD(double)), value,
		       "is not a percentage; use a number such as 10", error);
}

/* For a live run, this also asks the frames plugin to take the snapshot. */
TAKER(take_snapshot)
{
	int err = take_number(options, flag, value, error);
	bool is_live = !(options->command->bit & (FOR_VIEW | FOR_REPORT));
	return !err && is_live ? take_setting(options, flag, value, error) : err;
}

TAKER(take_tree)
{
	options->as_tree = true;
	options->query.bottom_up = value && strcmp(value, "callee") == 0;
	bool is_valid = !value || options->query.bottom_up || strcmp(value, "caller") == 0;
	return require(is_valid, value, "is not a choice; use caller or callee", error);
}

TAKER(take_sort)
{
	return sort_keys_parse(value, &options->query.sort, error);
}

/* The groups of commands that accept a flag. */
#define ANY (~0U)
#define SAMPLE (FOR_LIVE | FOR_RECORD | FOR_CONFIG)
#define COLLECT (SAMPLE | FOR_STAT)
#define ASK (FOR_LIVE | FOR_VIEW | FOR_REPORT | FOR_DIFF | FOR_CONFIG)
#define TABLES (FOR_LIVE | FOR_REPORT | FOR_DIFF | FOR_CONFIG)
#define PRINT (TABLES | FOR_LIST | FOR_STAT)
#define SCREEN (FOR_LIVE | FOR_VIEW | FOR_CONFIG)
#define SETS(name) take_setting, .setting = (name)
#define INTO(taker, member) taker, .field = offsetof(struct options, member)

const struct flag flags[] = {
	{ .help = "What to profile, in place of a command" },
	{ "pid", 'p', COLLECT | FOR_DOCTOR, "PID|NAME,...", "Attach to these processes",
	  INTO(take_list, session.target.processes) },
	{ "tid", 't', COLLECT, "TID,...", "Attach to these threads",
	  INTO(take_list, session.target.threads) },
	{ "app", 0, COLLECT, "PACKAGE", "Profile an Android app, waiting for it to start",
	  INTO(take_text, session.target.app) },
	{ "all", 'a', COLLECT, NULL,
	  "Profile the whole machine (the default, except for record and stat)",
	  INTO(take_true, session.target.all) },
	{ "cgroup", 0, COLLECT, "PATH", "Profile the processes in a cgroup and its child cgroups",
	  INTO(take_text, session.target.cgroup) },
	{ "no-inherit", 0, COLLECT, NULL, "Do not follow child processes or new threads",
	  INTO(take_false, session.target.inherit) },
	{ .help = "What to collect" },
	{ "preset", 0, ANY, "NAME", "Start from this set of plugins and settings", SETS("preset") },
	{ "plugins", 0, ANY, "A,B",
	  "Run these plugins; +A adds one to the preset, and -A removes one", SETS("plugins") },
	{ "probe", 0, SAMPLE, "FUNCTION",
	  "Time each call of this function or USDT probe; may be repeated", .take = take_probe },
	{ "replace-shader", 0, SAMPLE, "ID=FILE",
	  "Use this source in place of that shader, and compare; may be repeated",
	  .take = take_replacement },
	{ "plugin-path", 0, ANY, "DIR", "Also look for plugins in this folder",
	  INTO(take_list, plugin_path) },
	{ "config", 0, ANY, "FILE", "Also read this settings file", INTO(take_text, config_file) },
	{ "set", 0, ANY, "SECTION.KEY=VALUE", "Change one setting", .take = take_set },
	{ .help = "When to collect" },
	{ "duration", 0, COLLECT, "SEC", "End the run after this long",
	  INTO(take_time, session.run.duration_ns), .least = MS },
	{ "delay", 0, COLLECT, "MS", "Wait this long before collecting",
	  INTO(take_time, session.run.delay_ns) },
	{ "paused", 0, COLLECT, NULL, "Start paused; the R key or SIGUSR1 resumes and pauses",
	  INTO(take_true, session.run.paused) },
	{ "overhead", 0, COLLECT, "PCT|off",
	  "Slow the program by at most this (default: 5 on the screen, else off)",
	  SETS("overhead") },
	{ "poll", 0, COLLECT, "MS", "Set the time between polls, from 1 to 1000", take_poll,
	  .setting = SECTION_ANY ".poll" },
	{ "interval", 'I', FOR_LIVE | FOR_STAT | FOR_CONFIG, "MS",
	  "Redraw the screen or print a report this often", INTO(take_interval, interval_ns),
	  .least = 10 * MS, .setting = "redraw" },
	{ "sysfs", 0, SAMPLE, "DIR", "Make the polling plugins read this folder in place of /sys",
	  SETS(SECTION_ANY ".sysfs") },
	{ "procfs", 0, SAMPLE, "DIR", "Make the polling plugins read this folder in place of /proc",
	  SETS(SECTION_ANY ".procfs") },
	{ .help = "Sampling" },
	{ "", 'e', SAMPLE, "EVENT[:u|:k],...", "Sample on these events (default: cpu-clock)",
	  .take = take_event },
	{ "", 'f', SAMPLE, "HZ", "Take this many samples a second (default: 997); also -F",
	  take_rate, .setting = "cpu_sampler.frequency" },
	{ "", 'F', SAMPLE, "HZ", NULL, take_rate, .setting = "cpu_sampler.frequency" },
	{ "", 'c', SAMPLE, "N", "Take one sample every N events", take_rate,
	  .setting = "cpu_sampler.period" },
	{ "", 'g', SAMPLE, NULL, "The same as --call-graph dwarf",
	  SETS("cpu_sampler.call_graph=dwarf") },
	{ "call-graph", 0, SAMPLE, "HOW", "dwarf[,SIZE] (the default), fp or none", take_call_graph,
	  .setting = "cpu_sampler.call_graph" },
	{ "ptrace", 0, SAMPLE, NULL,
	  "If perf events are refused, sample by briefly stopping threads",
	  SETS("cpu_sampler.ptrace=yes") },
	{ "snapshot", 0, SAMPLE | FOR_VIEW | FOR_REPORT, "N",
	  "Capture the draws of rendered frame N, or show them from a recording",
	  INTO(take_snapshot, query.snapshot), .least = 1, .setting = "frames.snapshot",
	  .is_for_tables = true },
	{ .help = "Counting" },
	{ "", 'e', FOR_STAT, "EVENT[:u|:k],...",
	  "Count these events; events in braces are counted together", .take = take_event },
	{ "group", 0, FOR_STAT, "EVENT,...", "Count these events together", .take = take_event },
	{ "per-thread", 0, COLLECT | FOR_REPORT, NULL, "Count each thread separately",
	  INTO(take_true, query.per_thread), .setting = "pmu_counters.per_thread=yes",
	  .is_for_tables = true },
	{ "per-cpu", 0, COLLECT | FOR_REPORT, NULL, "Count each CPU separately; also --per-core",
	  INTO(take_true, query.per_cpu), .setting = "pmu_counters.per_cpu=yes",
	  .is_for_tables = true },
	{ "per-core", 0, COLLECT | FOR_REPORT, NULL, NULL, INTO(take_true, query.per_cpu),
	  .setting = "pmu_counters.per_cpu=yes", .is_for_tables = true },
	{ .help = "What to print" },
	{ "headless", 0, FOR_LIVE | FOR_CONFIG, NULL, "Print views instead of opening the screen",
	  INTO(take_true, headless) },
	{ "view", 0, TABLES | FOR_STAT, "A,B",
	  "Print these views (default: summary,findings,hotspots,threads)", .take = take_views },
	{ "format", 0, PRINT, "FORMAT", FORMAT_NAMES, .take = take_format },
	{ "csv", 0, PRINT, NULL, "The same as --format csv", .take = take_format },
	{ "limit", 0, TABLES | FOR_STAT, "ROWS",
	  "Print at most this many rows, or all with 0 (default: 30 in text)",
	  INTO(take_number, limit), .most = INT32_MAX, .is_for_tables = true },
	{ "with-source", 0, TABLES, NULL,
	  "Put the hottest functions' source and assembly in an HTML report",
	  INTO(take_true, with_source) },
	{ .help = "Files" },
	{ "input", 'i', FOR_VIEW | FOR_REPORT, "FILE",
	  "Read this recording (default: lanetop.data)", INTO(take_text, input) },
	{ "output", 'o', TABLES | FOR_STAT | FOR_RECORD, "FILE",
	  "Print to this file; with record or the screen, record to it", INTO(take_text, output) },
	{ "record", 0, COLLECT, "FILE", "Also record to this file",
	  INTO(take_text, session.recording) },
	{ "size-limit", 0, COLLECT, "SIZE",
	  "End the recording before it passes this size, such as 50M",
	  INTO(take_size, session.size_limit_bytes), .least = 4 * KIB, .most = INT64_C(1) << 50 },
	{ "rotate", 0, FOR_RECORD, "SEC", "Start a new file this often, with the time in its name",
	  INTO(take_time, rotate_ns), .least = SECOND },
	{ "trigger", 0, FOR_RECORD, "CONDITION",
	  "Write files only around such times, as in 'stall>200ms'; may be repeated",
	  .take = take_trigger },
	{ "before", 0, FOR_RECORD, "SEC",
	  "Start each file this long before its trigger (default: 10)",
	  INTO(take_time, before_ns) },
	{ "after", 0, FOR_RECORD, "SEC", "End each file this long after its trigger (default: 1)",
	  INTO(take_time, after_ns) },
	{ "keep", 0, FOR_RECORD, "N",
	  "Keep only the newest N files (default: all, or 100 with --trigger)",
	  INTO(take_number, keep), .least = 1, .most = INT32_MAX },
	{ .help = "Range and filters" },
	{ "from", 0, ASK | FOR_STAT, "TIME",
	  "Start the range this long after the run began, such as 1.5s or 200ms",
	  INTO(take_time, query.from_ns) },
	{ "to", 0, ASK | FOR_STAT, "TIME", "End the range this long after the run began",
	  INTO(take_time, query.to_ns) },
	{ "pids", 0, ASK | FOR_STAT, "PID,...", "Show only these processes",
	  INTO(take_ids, query.filter.process_ids), .is_filter = true },
	{ "tids", 0, ASK | FOR_STAT, "TID,...", "Show only these threads",
	  INTO(take_ids, query.filter.thread_ids), .is_filter = true },
	{ "comms", 0, ASK | FOR_STAT, "NAME,...", "Show only threads with these names",
	  INTO(take_names, query.filter.thread_names), .is_filter = true },
	{ "dsos", 0, ASK, "FILE,...", "Show only these modules, given by path or base name",
	  INTO(take_names, query.filter.modules), .is_filter = true },
	{ "symbols", 0, ASK, "NAME;...", "Show only these functions; may be repeated",
	  INTO(take_functions, query.filter.functions), .is_filter = true, .adds_up = true },
	{ "focus", 0, ASK, "NAME;...",
	  "Show only stacks that contain all these functions; may be repeated",
	  INTO(take_functions, query.filter.on_stack), .is_filter = true, .adds_up = true },
	{ "objects", 0, ASK, "NAME;...",
	  "Show only waits for these locks, files or addresses; may be repeated",
	  INTO(take_objects, query.filter.wait_objects), .is_filter = true, .adds_up = true },
	{ "marker", 0, ASK, "NAME", "Show only the time inside the markers with this name",
	  INTO(take_text, query.filter.marker), .is_filter = true },
	{ "of", 0, TABLES, "KIND[:NAME]",
	  "Show the latency of markers (with probes), syscalls, waits, frames or all",
	  .take = take_instances },
	{ "running", 0, ASK, "N",
	  "Show only samples taken while N threads ran; 1 gives the serial part",
	  INTO(take_number, query.filter.running), .least = 1, .is_filter = true },
	{ "cpu", 0, ASK | FOR_STAT | FOR_RECORD, "0,2-3", "Sample and show only these CPUs",
	  .take = take_cpus, .is_filter = true },
	{ "percent-limit", 0, ASK, "P", "Show only rows with a share of at least P percent",
	  INTO(take_percent, query.filter.percent_limit), .is_for_tables = true },
	{ .help = "Hotspots" },
	{ "sort", 0, ASK, "KEY,...",
	  "Rows by comm, pid, tid, dso, symbol, line, kind, object, site (default: dso,symbol)",
	  .take = take_sort, .is_for_tables = true },
	{ "children", 0, ASK, NULL,
	  "Also list callers, and rank functions by their total with callees",
	  INTO(take_true, query.children) },
	{ "tree", 0, TABLES, "caller|callee",
	  "Print the call tree, from the roots (caller) or the leaves (callee)", .take = take_tree,
	  .is_for_tables = true },
	{ "", 'g', FOR_REPORT, "[caller|callee]", "The same as --tree", .take = take_tree,
	  .is_for_tables = true },
	{ "function", 0, TABLES, "NAME", "Choose the function for calls, source and assembly",
	  INTO(take_text, query.function) },
	{ "no-inline", 0, ASK, NULL, "Count inlined code as part of the function that contains it",
	  INTO(take_true, query.no_inline) },
	{ "runtime-frames", 0, ASK, NULL, "Also show the frames of the JVM, ART, CPython or V8",
	  INTO(take_true, query.runtime_frames) },
	{ "event", 0, ASK, "NAME",
	  "Show this sampled event, or waits (off-cpu), or waits and CPU time (both)",
	  INTO(take_text, query.event) },
	{ "", 'n', ASK, NULL, "Do nothing: sample counts are always printed", .take = NULL },
	{ "by-share", 0, FOR_DIFF, NULL,
	  "Rank by the change in share, for runs of different length", INTO(take_true, by_share) },
	{ "fail-above", 0, FOR_DIFF, "PCT",
	  "Exit with status 3 if CPU time grew by more than this, beyond noise",
	  INTO(take_growth, fail_above_pct) },
	{ .help = "Symbols" },
	{ "symfs", 0, ASK | FOR_RECORD, "DIR",
	  "Look for files in this copy of the profiled machine's root", SETS("symfs") },
	{ "symdir", 0, ASK | FOR_RECORD, "DIR",
	  "Look for programs, debug files and source in this folder", INTO(take_list, symdirs) },
	{ "no-debuginfod", 0, ASK, NULL,
	  "Do not download debug files, even if DEBUGINFOD_URLS is set", SETS("debuginfod=no") },
	{ "no-demangle", 0, ASK, NULL, "Do not demangle C++ and Rust names", SETS("demangle=no") },
	{ .help = "Screen" },
	{ "ascii", 0, PRINT | FOR_VIEW, NULL, "Draw with ASCII characters only",
	  SETS("ascii=yes") },
	{ "no-mouse", 0, SCREEN, NULL, "Ignore the mouse, so that the terminal can select text",
	  SETS("mouse=no") },
	{ .help = "About" },
	{ "help", 'h', ANY, NULL, "Print this help", INTO(take_true, help) },
	{ "version", 'V', ANY, NULL, "Print the version", INTO(take_true, version) },
	{ 0 },
};
