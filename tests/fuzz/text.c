/* Fuzzes the small parsers of the core. The first byte of an input chooses the parser. */
#include <fcntl.h>

#include "base/formula.h"
#include "base/names/demangle.h"
#include "base/names/shorten.h"
#include "base/procfs.h"
#include "base/text.h"
#include "base/units.h"
#include "perf/events/event_name.h"
#include "symbols/jit_map.h"
#include "tests/fuzz/fuzz.h"
#include "unwind/space.h"

static double value_of(void *user, const char *name)
{
	(void)user;
	return (double)strlen(name);
}

static void numbers(char *text)
{
	int64_t number;
	double real;
	parse_integer(text, &number);
	parse_size(text, &number);
	if (parse_duration(text, MS, &number))
		format_exact_duration(number);
	if (parse_decimal(text, &real))
		format_quantity(real, "bytes");
	cpus_parse(text, &(cpu_set_t){ 0 });
	formula_evaluate(text, value_of, NULL);
}

static void names(char *text)
{
	struct buffer out = { 0 };
	SCOPED_FREE char *readable = demangle(text);
	if (shorten_to_scope(&out, readable ? readable : text) > out.size)
		abort();
	shorten_name(&out, text, strlen(text) % 40);
	buffer_truncate(&out, 0);
	text_escape(&out, text, false);
	for (const char *at = buffer_text(&out); *at;)
		if (text_is_control(text_next(&at)))
			abort();
	buffer_free(&out);
}

/*
 * An unknown name starts a search for the nearest valid name. That search would take all of the
 * fuzzer's time, so only one input in 32 is tried.
 */
static void events(char *text)
{
	struct event_code code;
	if (hash_text(0, text) % 32 == 0 &&
	    event_name_encode(text, &code, &(struct error){ 0 }) == 0)
		tracepoint_close(code.tracepoint);
}

static void tracepoints(char *text)
{
	struct tracepoint *tracepoint;
	if (tracepoint_parse(text, &tracepoint) != 0)
		return;
	tracepoint_field(tracepoint, "prev_state", &(uint32_t){ 0 }, &(uint32_t){ 0 });
	tracepoint_close(tracepoint);
}

static void task_stat(char *text)
{
	procfs_parse_stat(text, &(struct proc_stat){ 0 });
}

static void kernel_symbols(char *text)
{
	struct symbols symbols = { 0 };
	symbols_parse_kernel(&symbols, text, UINT64_MAX);
	symbols_free(&symbols);
}

/* The paths in the input are altered, so that no real file of this machine is opened. */
static void maps(char *text)
{
	struct space space = { modules_new(), .pid = -1 };
	for (char *slash = strchr(text, '/'); slash; slash = strchr(slash + 1, '/'))
		if (slash[1])
			slash[1] = '?';
	if (space.modules)
		space_parse_maps(&space, text);
	VEC_FREE(&space.mappings);
	modules_free(space.modules);
}

static void jit_map(char *text)
{
	struct jit_map map = { 0 };
	struct finder finder = { 0 };
	struct modules *modules = modules_new();
	struct module *module =
		modules_add_jit(modules, "other", getpid(),
				(struct jit_source){ open(".", O_PATH), getpid(), geteuid(), 0 });
	char name[32];
	snprintf(name, sizeof(name), "perf-%d.map", getpid());
	FILE *file = fopen(name, "we");
	fputs(text, file);
	fclose(file);
	jit_map_refresh(&map, module, &finder);
	const char *found = jit_map_find(&map, strtoull(text, NULL, 16));
	if (found && !strstr(text, found))
		abort();
	unlink(name);
	modules_free(modules);
	finder_free(&finder);
	jit_map_free(&map);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	static void (*const parsers[])(char *) = { numbers,   names,          events, tracepoints,
						   task_stat, kernel_symbols, maps,   jit_map };
	char *text = text_of(data, size_bytes);
	if (size_bytes)
		parsers[data[0] % COUNT_OF(parsers)](text + 1);
	free(text);
	return 0;
}
