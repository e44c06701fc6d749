/* Parses event names as perf and Simpleperf write them, and suggests names for unknown ones. */
#include "perf/events/event_name.h"

#include <perfmon/pfmlib_perf_event.h>

#include "base/nearest.h"
#include "base/system.h"
#include "base/text.h"
#include "perf/events/event_list.h"
#include "perf/events/generic.h"
#include "target/permission.h"
#include "tracefs/tracepoints.h"

#define NAME_BYTES 256
#define CGROUP_SWITCHES 11
#define HEX_CHARACTERS "0123456789abcdefABCDEFx"

/*
 * Removes the modifiers from the end of a name. They follow a colon, or the last slash as in
 * "cpu/event=1/u". The modifiers of a group come after those of the event.
 */
static void take_modifiers(char *name, struct event_code *code)
{
	char letters[NAME_BYTES] = "";
	for (size_t count = 0;;) {
		char *start = strchr(name, '\0');
		while (start > name && strchr("ukhpGH", start[-1]))
			start--;
		if (!*start || start == name || !strchr(":/", start[-1]))
			break;
		count += (size_t)snprintf(letters + count, sizeof(letters) - count, "%s", start);
		start[start[-1] == ':' ? -1 : 0] = '\0';
	}
	code->user = !strpbrk(letters, "ukh") || strchr(letters, 'u');
	code->kernel = !strpbrk(letters, "ukh") || strchr(letters, 'k');
	code->hypervisor = strchr(letters, 'h') != NULL;
	code->guest = strchr(letters, 'G') != NULL;
	code->host = strchr(letters, 'H') != NULL;
	for (const char *letter = letters; *letter; letter++)
		code->precise = MIN(code->precise + (*letter == 'p'), 3U);
}

static bool is_generic(uint32_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

/*
 * libpfm4 knows only the model of the first CPU, so its model-specific events are for that kind of
 * core alone. Generic events, and raw numbers, are for every kind.
 */
static bool has_event(const struct pmu *pmu, const char *name, uint32_t type)
{
	bool is_number = name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, HEX_CHARACTERS)];
	if (type == PERF_TYPE_RAW)
		return pmu->is_core && (is_number || cpus_has(&pmu->cpus, 0));
	return is_generic(type) ? pmu->is_core : type >= PERF_TYPE_MAX && pmu->type == type;
}

static void add_for_cores(const char *name, struct encoding encoding, struct event_code *code)
{
	VEC_EACH(pmu, pmus()) {
		if (code->count == MOST_ENCODINGS || !has_event(pmu, name, encoding.type))
			continue;
		code->on[code->count] = encoding;
		code->on[code->count].pmu = pmu;
		code->on[code->count++].type =
			encoding.type == PERF_TYPE_RAW ? pmu->type : encoding.type;
	}
	if (!code->count)
		code->on[code->count++] = encoding;
}

static bool encode_by_libpfm(const char *name, struct event_code *code)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t encoding = { .attr = &attr, .size = sizeof(encoding) };
	if (pfm_initialize() != PFM_SUCCESS ||
	    pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding) !=
		    PFM_SUCCESS ||
	    attr.type == PERF_TYPE_TRACEPOINT)
		return false;
	/* libpfm4's header has config1 and config2 only as bp_addr and bp_len. */
	struct encoding found = {
		NULL, attr.type, { attr.config, attr.bp_addr, attr.bp_len }, 1, ""
	};
	add_for_cores(name, found, code);
	if (strstr(name, ":u=") || strstr(name, ":k=")) {
		code->user = !attr.exclude_user;
		code->kernel = !attr.exclude_kernel;
	}
	return true;
}

static bool encode_known(const char *name, struct event_code *code)
{
	struct encoding generic = { NULL, 0, { 0 }, 1, "" };
	if (!generic_event_find(name, &generic.type, generic.config))
		return encode_by_libpfm(name, code);
	add_for_cores(name, generic, code);
	return true;
}

/*
 * The name "uncore_imc" matches uncore_imc_0, uncore_imc_1 and so on. The name "cpu" matches the
 * PMU of every kind of core.
 */
static bool matches_name(const struct pmu *pmu, const char *name)
{
	const char *rest = pmu->name + MIN(strlen(name), strlen(pmu->name));
	return (pmu->is_core && strcmp(name, "cpu") == 0) ||
	       (text_starts_with(pmu->name, name) &&
		(!*rest || (*rest == '_' && !rest[1 + strspn(rest + 1, "0123456789")])));
}

static int encode_by_sysfs(const char *pmu_name, const char *terms, struct event_code *code,
			   struct error *error)
{
	VEC_EACH(pmu, pmus()) {
		int err = code->count < MOST_ENCODINGS && matches_name(pmu, pmu_name)
				  ? pmu_encode(pmu, terms, &code->on[code->count], error)
				  : -ENOENT;
		if (err && err != -ENOENT)
			return err;
		code->count += !err;
	}
	return code->count ? 0 : -ENOENT;
}

/* Simpleperf writes the kernel's l1d_cache as raw-l1d-cache. */
static int encode_by_short_name(const char *name, struct event_code *code, struct error *error)
{
	char plain[NAME_BYTES];
	bool has_raw_prefix = text_starts_with(name, "raw-");
	text_copy(plain, sizeof(plain), name + (has_raw_prefix ? strlen("raw-") : 0));
	for (char *at = plain; *at; at++)
		*at = (char)(has_raw_prefix && *at == '-' ? '_' : tolower((unsigned char)*at));
	return strpbrk(plain, ":=,") ? -ENOENT : encode_by_sysfs("cpu", plain, code, error);
}

static void offer_tracepoint(void *user, const char *name)
{
	nearest_offer(user, name);
}

static void offer_event(void *user, const char *name, const char *description)
{
	(void)description;
	nearest_offer(user, name);
}

static int refuse_unknown(const char *name, int tracefs_fd, struct error *error)
{
	struct nearest nearest = { .typed = name };
	event_name_list(offer_event, &nearest);
	if (tracefs_fd >= 0)
		tracefs_list(tracefs_fd, offer_tracepoint, &nearest);
	return error_set(error, -EUSAGE,
			 "unknown event '%s'; the nearest are '%s', '%s' and '%s', and `lanetop "
			 "list events` has them all",
			 name, nearest.best, nearest.next[0], nearest.next[1]);
}

static int encode_tracepoint(const char *name, struct event_code *code, struct error *error)
{
	char system[NAME_BYTES];
	text_copy_until(system, sizeof(system), name, ":");
	/* Then this is not a tracepoint, but another event with a wrong modifier or mask. */
	if (isupper((unsigned char)name[0]) || encode_known(system, &(struct event_code){ 0 }))
		return refuse_unknown(name, -1, error);
	SCOPED(file_close) int tracefs_fd = tracefs_open();
	SCOPED(buffer_free) struct buffer format = { 0 };
	int err = tracefs_fd < 0 ? tracefs_fd : tracefs_read_format(tracefs_fd, name, &format);
	if (!err)
		err = tracepoint_parse(buffer_text(&format), &code->tracepoint);
	if (err == -ENOENT && tracefs_fd >= 0)
		return refuse_unknown(name, tracefs_fd, error);
	if (err) {
		permission_explain(PERMIT_TRACEPOINTS, -err, error);
		return -EACCES;
	}
	uint64_t id = tracepoint_id(code->tracepoint);
	code->on[code->count++] = (struct encoding){ NULL, PERF_TYPE_TRACEPOINT, { id }, 1, "" };
	return 0;
}

static int encode_with_pmu(const char *name, struct event_code *code, struct error *error)
{
	char parts[NAME_BYTES];
	text_copy(parts, sizeof(parts), name);
	char *terms = strchr(parts, '/');
	*terms++ = '\0';
	char *end = strchr(terms, '/');
	if (!end || end[1])
		return refuse_unknown(name, -1, error);
	*end = '\0';
	int err = encode_by_sysfs(parts, terms, code, error);
	if (err == -ENOENT && !pmus_of_cores() && strcmp(parts, "cpu") == 0)
		return error_set(error, -ENOENT, "this machine has no hardware counters for '%s'",
				 name);
	return err == -ENOENT ? refuse_unknown(name, -1, error) : err;
}

int event_name_encode(const char *name, struct event_code *code, struct error *error)
{
	char bare[NAME_BYTES];
	text_copy(bare, sizeof(bare), name);
	*code = (struct event_code){ 0 };
	take_modifiers(bare, code);
	if (strchr(bare, '/'))
		return encode_with_pmu(bare, code, error);
	/*
	 * The kernel knows each kind of core, so a name in sysfs wins over the same name in
	 * libpfm4. The exception is a generic name, which already covers every kind of core.
	 */
	struct event_code listed = *code;
	bool is_listed = encode_by_short_name(bare, &listed, error) == 0;
	bool is_known = encode_known(bare, code);
	if (is_listed && !(is_known && (is_generic(code->on[0].type) || !code->on[0].pmu)))
		*code = listed;
	if (is_listed || is_known)
		return 0;
	if (strchr(bare, ':'))
		return encode_tracepoint(bare, code, error);
	/* Without perf events libpfm4 knows no name at all. */
	if (permission_paranoid() == PARANOID_UNKNOWN) {
		permission_explain(PERMIT_EVENTS, ENOSYS, error);
		return -EACCES;
	}
	return refuse_unknown(bare, -1, error);
}

bool event_code_is_clock(const struct event_code *code)
{
	const struct encoding *first = code->on;
	return first->type == PERF_TYPE_SOFTWARE && (first->config[0] == PERF_COUNT_SW_CPU_CLOCK ||
						     first->config[0] == PERF_COUNT_SW_TASK_CLOCK);
}

bool event_code_is_partial(const struct event_code *code)
{
	return code->on[0].pmu && code->on[0].pmu->is_core && code->count < pmus_of_cores();
}

bool event_code_needs_kernel(const struct event_code *code)
{
	const struct encoding *first = code->on;
	return !code->user || first->type == PERF_TYPE_TRACEPOINT ||
	       (first->type == PERF_TYPE_SOFTWARE &&
		(first->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		 first->config[0] == PERF_COUNT_SW_CPU_MIGRATIONS ||
		 first->config[0] == CGROUP_SWITCHES));
}

const struct encoding *event_code_on_cpu(const struct event_code *code, int cpu)
{
	for (size_t i = 0; i < code->count; i++)
		if (!code->on[i].pmu || cpus_has(&code->on[i].pmu->cpus, cpu))
			return &code->on[i];
	return NULL;
}

void event_code_set_modes(const struct event_code *code, struct perf_event_attr *attr)
{
	const struct pmu *pmu = code->on[0].pmu;
	attr->exclude_user = !code->user;
	attr->exclude_kernel = attr->exclude_callchain_kernel = !code->kernel;
	/* Most PMUs that do not belong to a core refuse to exclude any mode. */
	attr->exclude_hv = !code->hypervisor && (!pmu || pmu->is_core);
	/* Apple's cores count only if guests are excluded. */
	attr->exclude_guest = !code->guest && (code->host || (pmu && pmu->is_core));
	attr->exclude_host = code->guest && !code->host;
}

void encoding_apply(const struct encoding *encoding, struct perf_event_attr *attr)
{
	attr->type = encoding->type;
	attr->config = encoding->config[0];
	attr->bp_addr = encoding->config[1];
	attr->bp_len = encoding->config[2];
}
