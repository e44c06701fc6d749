/*
 * Samples the target, and says in a note in how many deliveries the samples came. It accepts them
 * late if $MAY_WAIT is set.
 */
#include <lanetop/perf.h>
#include <stdio.h>
#include <stdlib.h>

static int deliveries;

static void on_record(void *user, const struct lanetop_perf_record *record)
{
	(void)user;
	deliveries += record->type == LANETOP_PERF_CAUGHT_UP;
}

static int32_t open_plugin(const struct lanetop_host *host, void **state)
{
	const struct lanetop_perf *perf = host->extension(host, LANETOP_EXTENSION_PERF);
	*state = (void *)host;
	return perf->open(
		host,
		&(struct lanetop_perf_request){ .size = sizeof(struct lanetop_perf_request),
						.flags = getenv("MAY_WAIT") ? LANETOP_PERF_MAY_WAIT
									    : 0,
						.event = "cpu-clock",
						.frequency_hz = 100,
						.stream = LANETOP_STREAM_SAMPLES,
						.callback = on_record },
		&(struct lanetop_perf_result){ .size = sizeof(struct lanetop_perf_result) });
}

static void control(void *state, uint32_t command, int64_t time_ns)
{
	const struct lanetop_host *host = state;
	char text[64];
	(void)time_ns;
	snprintf(text, sizeof(text), "There were %d deliveries.", deliveries);
	if (command == LANETOP_CONTROL_PAUSE)
		host->note(host, NULL, text);
}

const struct lanetop_plugin lanetop_plugin_v1 = {
	sizeof(lanetop_plugin_v1),          LANETOP_ABI_LEVEL,   "deliveries",
	"Counts the deliveries of samples", .open = open_plugin, .control = control
};
