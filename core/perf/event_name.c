#include "perf/event_name.h"

#include <ctype.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/nearest.h"
#include "base/text.h"
#include "target/permission.h"

static void take_modifiers(char *name, struct event_code *code)
{
	char *colon = strrchr(name, ':');
	bool modified = colon && colon[1] && !colon[1 + strspn(colon + 1, "uk")];
	code->user = !modified || strchr(colon, 'u');
	code->kernel = !modified || strchr(colon, 'k');
	if (modified)
		*colon = '\0';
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
	code->type = attr.type;
	code->config = attr.config;
	code->config1 = attr.bp_addr; /* libpfm4's header has these only by their other names */
	code->config2 = attr.bp_len;
	return true;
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

static int refuse_unknown(const struct nearest *nearest, struct error *error)
{
	return error_set(
		error, -EUSAGE,
		"unknown event '%s'; the nearest is '%s', and `lanetop list events` has them all",
		nearest->typed, nearest->best);
}

static int encode_tracepoint(const char *name, struct event_code *code, struct error *error)
{
	int tracefs_fd = tracefs_open();
	int err =
		tracefs_fd < 0 ? tracefs_fd : tracepoint_open(tracefs_fd, name, &code->tracepoint);
	if (!err) {
		code->type = PERF_TYPE_TRACEPOINT;
		code->config = tracepoint_id(code->tracepoint);
	} else if (tracefs_fd >= 0 && err == -ENOENT) {
		struct nearest nearest = { .typed = name };
		tracefs_list(tracefs_fd, offer_tracepoint, &nearest);
		err = refuse_unknown(&nearest, error);
	} else {
		permission_explain(PERMIT_TRACEPOINTS, -err, error);
		err = -EACCES;
	}
	if (tracefs_fd >= 0)
		close(tracefs_fd);
	return err;
}

int event_name_encode(const char *name, struct event_code *code, struct error *error)
{
	char bare[256];
	text_copy(bare, sizeof(bare), name);
	*code = (struct event_code){ 0 };
	take_modifiers(bare, code);
	if (encode_by_libpfm(bare, code))
		return 0;
	if (strchr(bare, ':'))
		return encode_tracepoint(bare, code, error);
	/* Without perf events libpfm4 knows no name at all. */
	if (permission_paranoid() == PARANOID_UNKNOWN) {
		permission_explain(PERMIT_EVENTS, ENOSYS, error);
		return -EACCES;
	}
	struct nearest nearest = { .typed = bare };
	event_name_list(offer_event, &nearest);
	return refuse_unknown(&nearest, error);
}

bool event_code_is_clock(const struct event_code *code)
{
	return code->type == PERF_TYPE_SOFTWARE && (code->config == PERF_COUNT_SW_CPU_CLOCK ||
						    code->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* The kernel's generic events come under perf's names, and again under their constants'. */
static void list_pmu(const pfm_pmu_info_t *pmu, event_name_visitor *visit, void *user)
{
	bool generic = pmu->type == PFM_PMU_TYPE_OS_GENERIC;
	for (int index = pmu->first_event; index != -1; index = pfm_get_event_next(index)) {
		pfm_event_info_t event = { .size = sizeof(event) };
		char name[256];
		if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS ||
		    strncmp(event.name, "PERF_COUNT_", strlen("PERF_COUNT_")) == 0)
			continue;
		text_copy(name, sizeof(name), event.name);
		for (char *letter = name; generic && *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		visit(user, name, generic && event.equiv ? event.equiv : event.desc);
	}
}

void event_name_list(event_name_visitor *visit, void *user)
{
	if (pfm_initialize() != PFM_SUCCESS)
		return;
	for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };
		if (id != PFM_PMU_PERF_EVENT_RAW && pfm_get_pmu_info(id, &pmu) == PFM_SUCCESS &&
		    pmu.is_present)
			list_pmu(&pmu, visit, user);
	}
}
