/* Opens the tracepoint in $EVENT, and notes where it has each of the fields in $FIELDS. */
#include <lanetop/perf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void ignore(void *user, const struct lanetop_perf_record *record)
{
	(void)user;
	(void)record;
}

static int32_t fields_open(const struct lanetop_host *host, void **state)
{
	const struct lanetop_perf *perf = host->extension(host, LANETOP_EXTENSION_PERF);
	struct lanetop_perf_request request = { sizeof(request), LANETOP_PERF_WANT_RAW,
						getenv("EVENT"), .callback = ignore };
	struct lanetop_perf_result result = { .size = sizeof(result) };
	int32_t err = perf->open(host, &request, &result);
	for (char *name = strtok(getenv("FIELDS"), ","); !err && name; name = strtok(NULL, ",")) {
		struct lanetop_perf_field field = { .size = sizeof(field) };
		char note[128];
		err = perf->field(host, result.event, name, &field);
		snprintf(note, sizeof(note), "<%s %u %u>", name, field.offset, field.bytes);
		host->note(host, NULL, note);
	}
	*state = NULL;
	return err;
}

const struct lanetop_plugin lanetop_plugin_v1 = { sizeof(lanetop_plugin_v1), LANETOP_ABI_LEVEL,
						  "fields", "Tells a tracepoint's layout",
						  .open = fields_open };
