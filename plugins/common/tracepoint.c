/* Opens a tracepoint together with the fields that a plugin reads. */
#include "common/tracepoint.h"

int64_t tracepoint_open(const struct lanetop_host *host, struct lanetop_perf_request request,
			const struct wanted_field *fields, const char **refusal)
{
	const struct lanetop_perf *perf = host->extension(host, LANETOP_EXTENSION_PERF);
	struct lanetop_perf_result result = { .size = sizeof(result) };
	request.size = sizeof(request);
	int err = perf->open(host, &request, &result);
	*refusal = result.message;
	for (; !err && fields && fields->name; fields++) {
		fields->field->size = sizeof(*fields->field);
		if ((err = perf->field(host, result.event, fields->name, fields->field))) {
			*refusal = "this kernel's tracepoints have other fields";
			perf->close(host, result.event);
		}
	}
	return err ? (int64_t)err : result.event;
}
