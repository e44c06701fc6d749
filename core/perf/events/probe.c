/* Finds out, by trying on ourselves, how much of a request the kernel permits. */
#include <string.h>
#include <unistd.h>

#include "base/system.h"
#include "perf/sampling/source.h"
#include "target/permission.h"

#define DEFAULT_STACK_BYTES (32 * KIB)

#define SHORTEST_CLOCK_PERIOD_NS (10 * US) /* the kernel would lengthen a shorter one silently */

static int try_attr(const struct perf_event_attr *attr)
{
	int fd = attr_open(attr, 0, -1);
	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}

static void set_rate(struct perf_event_attr *attr, const struct event_code *code,
		     const struct lanetop_perf_request *request)
{
	uint64_t frequency_hz = MAX(request->frequency_hz, 1);
	if (event_code_is_clock(code)) {
		attr->sample_period = MAX(request->period ? request->period : SECOND / frequency_hz,
					  SHORTEST_CLOCK_PERIOD_NS);
	} else if (request->period || code->tracepoint) {
		attr->sample_period = MAX(request->period, 1);
	} else {
		/* Only now: with this field, a software event ignores a fixed period. */
		attr->sample_type |= PERF_SAMPLE_PERIOD;
		attr->freq = 1;
		uint64_t most_hz = (uint64_t)file_read_integer(
			"/proc/sys/kernel/perf_event_max_sample_rate", INT32_MAX);
		attr->sample_freq = MIN(frequency_hz, most_hz);
	}
}

static void set_fields(struct perf_event_attr *attr, const struct lanetop_perf_request *request)
{
	/* Registers cost a tracepoint next to nothing, and with them every plugin can share it. */
	if (!(request->flags & LANETOP_PERF_WANT_ALL_TASKS) &&
	    ((request->stack == LANETOP_STACK_FP && arch_native.link != NO_REGISTER) ||
	     request->flags & LANETOP_PERF_WANT_CALL || attr->type == PERF_TYPE_TRACEPOINT)) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = arch_native.perf_mask;
	}
	uint32_t stack =
		request->flags & LANETOP_PERF_WANT_ALL_TASKS ? LANETOP_STACK_NONE : request->stack;
	if (request->flags & LANETOP_PERF_WANT_RAW)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (stack == LANETOP_STACK_FP || stack == LANETOP_STACK_DWARF)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel |= (request->flags & LANETOP_PERF_NO_KERNEL_FRAMES) != 0;
	if (stack == LANETOP_STACK_DWARF) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->exclude_callchain_user = 1;
		attr->sample_regs_user = arch_native.perf_mask;
		attr->sample_stack_user =
			request->stack_bytes
				? MIN(roundup((size_t)request->stack_bytes, 8), LARGEST_STACK_BYTES)
				: DEFAULT_STACK_BYTES;
	}
}

static bool is_refusal(int err)
{
	return err == -EACCES || err == -EPERM || err == -ENOSYS;
}

static int explain(const char *name, enum permission wanted, int err, struct error *error)
{
	if (is_refusal(err)) {
		permission_explain(wanted, -err, error);
		return -EACCES;
	}
	if (err == -ENOENT || err == -EOPNOTSUPP || err == -ENODEV || err == -EINVAL)
		return error_set(error, -ENOENT,
				 "this machine lacks '%s'%s; choose from `lanetop list events`",
				 name ? name : "task events",
				 pmus_of_cores()
					 ? ", or cannot use it in this way"
					 : " (virtual machines often have no hardware counters)");
	return error_set(error, err, "cannot open a perf event: %s; check ulimit -n",
			 strerror(-err));
}

static int try_encoding(const struct encoding *encoding, struct perf_event_attr attr)
{
	const struct pmu *pmu = encoding->pmu;
	encoding_apply(encoding, &attr);
	if (!pmu)
		return try_attr(&attr);
	/* Intel's top-down events open only in a group that its slots lead. */
	struct perf_event_attr leader = attr;
	struct encoding slots;
	int fd = -ENODEV;
	for (int cpu = 0; cpu < CPU_SETSIZE && fd == -ENODEV; cpu++) {
		if (!cpus_has(&pmu->cpus, cpu))
			continue;
		fd = attr_open(&attr, pmu->is_shared ? -1 : 0, cpu);
		if (fd != -EINVAL || attr.sample_period ||
		    pmu_encode(pmu, "slots", &slots, &(struct error){ 0 }) != 0)
			continue;
		encoding_apply(&slots, &leader);
		int leader_fd = attr_open(&leader, 0, cpu);
		fd = leader_fd < 0 ? fd : attr_open_in(&attr, 0, cpu, leader_fd, 0);
		file_close(&leader_fd);
	}
	if (fd >= 0)
		close(fd);
	return MIN(fd, 0);
}

static int keep_those_that_open(struct event_code *code, const struct perf_event_attr *attr)
{
	size_t kept = 0;
	int err = 0;
	for (size_t i = 0; i < code->count; i++) {
		err = try_encoding(&code->on[i], *attr);
		if (is_refusal(err))
			return err;
		if (!err)
			code->on[kept++] = code->on[i];
	}
	code->count = kept ? kept : code->count;
	return kept ? 0 : err;
}

int event_settle(struct event_code *code, struct perf_event_attr *attr, const char *name,
		 uint32_t *result_flags, struct error *error)
{
	event_code_set_modes(code, attr);
	encoding_apply(code->on, attr);
	if (event_code_is_clock(code))
		*result_flags |= LANETOP_PERF_IS_CLOCK;
	/* A tracepoint is not tried: its last close waits some 50 ms for the kernel's readers. */
	if (code->tracepoint)
		return 0;
	int err = keep_those_that_open(code, attr);
	if (!is_refusal(err) || !code->kernel)
		return err ? explain(name, PERMIT_EVENTS, err, error) : 0;
	attr->exclude_kernel = attr->exclude_callchain_kernel = 1;
	int user_err = keep_those_that_open(code, attr);
	bool cannot_exclude = user_err == -EINVAL && code->on[0].pmu && !code->on[0].pmu->is_core;
	if (user_err && !cannot_exclude)
		return explain(name, PERMIT_EVENTS, user_err, error);
	*result_flags |= LANETOP_PERF_KERNEL_DENIED;
	explain(name, PERMIT_KERNEL, err, error);
	return event_code_needs_kernel(code) || cannot_exclude ? -EACCES : 0;
}

static int configure_named(struct event *event, uint32_t *result_flags, struct error *error)
{
	struct event_code *code = &event->code;
	int err = event_name_encode(event->request.event, code, error);
	if (err)
		return err;
	event->tracepoint = code->tracepoint;
	struct perf_event_attr *attr = &event->attr;
	*attr = attr_common();
	attr->type = code->on[0].type;
	attr->precise_ip = code->precise;
	set_rate(attr, code, &event->request);
	err = event_settle(code, attr, event->request.event, result_flags, error);
	set_fields(attr, &event->request);
	if (err == -ENOENT && !code->precise &&
	    perf_probe_counting(event->request.event, &(bool){ false }, &(struct error){ 0 }) == 0)
		error_format(error, "'%s' cannot be sampled here; count it with `lanetop stat`",
			     event->request.event);
	return err;
}

int event_configure(struct event *event, uint32_t *result_flags, struct error *error)
{
	event->attr = attr_dummy();
	int err = event->request.event ? configure_named(event, result_flags, error)
				       : try_attr(&event->attr);
	if (err)
		return event->request.event ? err : explain(NULL, PERMIT_EVENTS, err, error);
	event->attr.context_switch = (event->request.flags & LANETOP_PERF_WANT_SWITCHES) != 0;

	struct perf_event_attr newer = attr_dummy();
	newer.read_format = READ_FORMAT_LOST;
	if (try_attr(&newer) == 0)
		event->attr.read_format = READ_FORMAT_LOST;
	return 0;
}

int perf_probe(const char *name, bool *kernel_denied, struct error *error)
{
	struct event event = {
		.request = { .event = name, .frequency_hz = 99, .flags = LANETOP_PERF_WANT_RAW }
	};
	uint32_t flags = 0;
	int err = event_configure(&event, &flags, error);
	if (!err && event.tracepoint && (err = try_attr(&event.attr)))
		err = explain(name, PERMIT_TRACEPOINTS, err, error);
	tracepoint_close(event.tracepoint);
	*kernel_denied = flags & LANETOP_PERF_KERNEL_DENIED;
	return err;
}

int perf_probe_counting(const char *name, bool *kernel_denied, struct error *error)
{
	struct event_code code;
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1 };
	uint32_t flags = 0;
	int err = event_name_encode(name, &code, error);
	if (!err)
		err = event_settle(&code, &attr, name, &flags, error);
	tracepoint_close(code.tracepoint);
	*kernel_denied = flags & LANETOP_PERF_KERNEL_DENIED;
	return err;
}
