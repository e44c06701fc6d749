/* A whole plugin: the machine's load average as a counter. lanetop-plugin(3) shows how to build it.
 */
#include <errno.h>
#include <lanetop/plugin.h>
#include <stdlib.h>

static const struct lanetop_host *host;
static uint32_t track;

static int32_t open_plugin(const struct lanetop_host *given, void **state)
{
	struct lanetop_track wanted = { .size = sizeof(wanted),
					.kind = LANETOP_TRACK_LEVEL,
					.name = "load average",
					.role = "example.load" };
	(void)state;
	host = given;
	track = host->track(host, &wanted);
	host->set_period(host, host->option_number(host, "poll") * 1000000);
	return track ? 0 : -ENOMEM;
}

static int32_t collect(void *state, int64_t now_ns)
{
	struct lanetop_record record = { .size = sizeof(record),
					 .type = LANETOP_RECORD_COUNTER,
					 .time_ns = now_ns,
					 .track = track };
	(void)state;
	return getloadavg(&record.value, 1) == 1 ? host->emit(host, &record, 1) : -EIO;
}

static const struct lanetop_option options[] = {
	{ sizeof(options[0]), LANETOP_OPTION_INTEGER, "poll", "250",
	  "Milliseconds between readings", 1, 1000, NULL },
	{ 0 },
};

const struct lanetop_plugin lanetop_plugin_v1 = {
	.size = sizeof(lanetop_plugin_v1),
	.abi_level = LANETOP_ABI_LEVEL,
	.name = "load_average",
	.description = "The machine's load average",
	.options = options,
	.open = open_plugin,
	.collect = collect,
};
