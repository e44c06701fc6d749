/* Turns a request into perf attributes, tries them, and words the kernel's refusals. */
#include "perf/events/probe.h"

#include "base/period.h"
#include "base/system.h"
#include "binary/arch.h"
#include "target/permission.h"

#define DEFAULT_STACK_BYTES (32 * KIB)
#define SHORTEST_CLOCK_PERIOD_NS (10 * US) /* the kernel would lengthen a shorter one silently */
#define LEAST_VARIED_HZ 50                 /* the kernel takes only whole numbers of hertz */

static uint64_t period_of_clock(uint64_t wanted_ns, bool varies)
{
	int64_t period_ns = (int64_t)CLAMP(wanted_ns, SHORTEST_CLOCK_PERIOD_NS, INT64_MAX / 2);
	if (varies)
		period_ns = period_vary_ns(period_ns, SHORTEST_CLOCK_PERIOD_NS,
					   (uint64_t)clock_now_ns());
	return (uint64_t)period_ns;
}

/*
 * A period is varied once, and then holds for the whole run. PERF_EVENT_IOC_PERIOD would not reach
 * the events that threads have inherited. It also restarts the count, as a new event would, so a
 * thread that seldom runs would never be sampled.
 */
static void set_rate(struct perf_event_attr *attr, const struct event_code *code,
		     const struct lanetop_perf_request *request)
{
	uint64_t frequency_hz = MAX(request->frequency_hz, 1);
	bool varies = request->flags & LANETOP_PERF_VARY_PERIOD;
	if (event_code_is_clock(code)) {
		attr->sample_period = period_of_clock(
			request->period ? request->period : SECOND / frequency_hz, varies);
	} else if (request->period || code->tracepoint) {
		uint64_t period = MAX(request->period, 1);
		attr->sample_period =
			varies ? period_vary_count(period, (uint64_t)clock_now_ns()) : period;
	} else {
		/* The kernel adjusts the period until the samples come as evenly as a clock's. */
		if (varies && frequency_hz >= LEAST_VARIED_HZ)
			frequency_hz = SECOND / period_of_clock(SECOND / frequency_hz, true);
		/* With this field, a software event would ignore a fixed period. */
		attr->sample_type |= PERF_SAMPLE_PERIOD;
		attr->freq = 1;
		uint64_t most_hz = (uint64_t)file_read_integer(
			"/proc/sys/kernel/perf_event_max_sample_rate", INT32_MAX);
		attr->sample_freq = MIN(frequency_hz, most_hz);
	}
}

static void set_fields(struct perf_event_attr *attr, const struct lanetop_perf_request *request)
{
	if (request->flags & LANETOP_PERF_WANT_RAW)
		attr->sample_type |= PERF_SAMPLE_RAW;
	attr->exclude_callchain_kernel |= (request->flags & LANETOP_PERF_NO_KERNEL_FRAMES) != 0;
	if (request->flags & LANETOP_PERF_WANT_ALL_TASKS)
		return;
	uint32_t stack = request->stack;
	/* A tracepoint is always set up for the registers, so that all plugins can share it. */
	if (stack == LANETOP_STACK_DWARF ||
	    (stack == LANETOP_STACK_FP && arch_native.link != NO_REGISTER) ||
	    request->flags & LANETOP_PERF_WANT_CALL || attr->type == PERF_TYPE_TRACEPOINT) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = arch_native.perf_mask;
	}
	if (stack == LANETOP_STACK_FP || stack == LANETOP_STACK_DWARF)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (stack == LANETOP_STACK_DWARF) {
		size_t size_bytes =
			request->stack_bytes ? request->stack_bytes : DEFAULT_STACK_BYTES;
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->exclude_callchain_user = 1;
		attr->sample_stack_user = MIN(roundup(size_bytes, 8), LARGEST_STACK_BYTES);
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
	const char *hint = pmus_of_cores() ? ", or cannot use it in this way"
					   : " (virtual machines often have no hardware counters)";
	if (err == -ENOENT || err == -EOPNOTSUPP || err == -ENODEV || err == -EINVAL)
		return error_set(error, -ENOENT,
				 "this machine lacks '%s'%s; choose from `lanetop list events`",
				 name ? name : "task events", hint);
	return error_set(error, err, "cannot open a perf event: %s; check ulimit -n",
			 strerror(-err));
}

static int try_encoding(const struct encoding *encoding, struct perf_event_attr attr)
{
	const struct pmu *pmu = encoding->pmu;
	encoding_apply(encoding, &attr);
	if (!pmu)
		return attr_try(&attr, 0, -1);
	/* Intel's top-down events open only in a group whose leader is the event "slots". */
	struct perf_event_attr leader = attr;
	struct encoding slots;
	SCOPED(file_close) int fd = -ENODEV;
	for (int cpu = 0; cpu < CPU_SETSIZE && fd == -ENODEV; cpu++) {
		if (!cpus_has(&pmu->cpus, cpu))
			continue;
		fd = attr_open(&attr, pmu->is_shared ? -1 : 0, cpu);
		if (fd != -EINVAL || attr.sample_period ||
		    pmu_encode(pmu, "slots", &slots, &(struct error){ 0 }) != 0)
			continue;
		encoding_apply(&slots, &leader);
		SCOPED(file_close) int leader_fd = attr_open(&leader, 0, cpu);
		fd = leader_fd < 0 ? fd : attr_open_in(&attr, 0, cpu, leader_fd, 0);
	}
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

int probe_encodings(struct event_config *config, const char *name, uint32_t *result_flags,
		    struct error *error)
{
	struct event_code *code = &config->code;
	struct perf_event_attr *attr = &config->attr;
	event_code_set_modes(code, attr);
	encoding_apply(code->on, attr);
	if (event_code_is_clock(code))
		*result_flags |= LANETOP_PERF_IS_CLOCK;
	/* A tracepoint is not tried, because closing its last descriptor takes about 50 ms. */
	if (code->tracepoint)
		return 0;
	int err = keep_those_that_open(code, attr);
	/* AMD's CPUs sample precisely with IBS, which refuses to exclude any mode. */
	if (err == -EINVAL && attr->precise_ip && !code->host) {
		attr->exclude_hv = attr->exclude_guest = 0;
		err = keep_those_that_open(code, attr);
	}
	if (!is_refusal(err) || !code->kernel)
		return err ? explain(name, PERMIT_EVENTS, err, error) : 0;
	attr->exclude_kernel = attr->exclude_callchain_kernel = 1;
	int user_err = keep_those_that_open(code, attr);
	bool cannot_exclude = user_err == -EINVAL &&
			      (attr->precise_ip || (code->on[0].pmu && !code->on[0].pmu->is_core));
	if (user_err && !cannot_exclude)
		return explain(name, PERMIT_EVENTS, user_err, error);
	*result_flags |= LANETOP_PERF_KERNEL_DENIED;
	explain(name, PERMIT_KERNEL, err, error);
	return event_code_needs_kernel(code) || cannot_exclude ? -EACCES : 0;
}

static int probe_named(const struct lanetop_perf_request *request, struct event_config *config,
		       uint32_t *result_flags, struct error *error)
{
	const char *name = request->event;
	int err = event_name_encode(name, &config->code, error);
	if (err)
		return err;
	uint64_t period_ns =
		request->period ? request->period : SECOND / MAX(request->frequency_hz, 1);
	if (event_code_is_clock(&config->code) && period_ns < SHORTEST_CLOCK_PERIOD_NS)
		return error_set(
			error, -EDOM,
			"%s can be sampled at most 100,000 times a second; its period is in "
			"nanoseconds, and must be at least 10000",
			name);
	config->attr = attr_common();
	config->attr.precise_ip = config->code.precise;
	set_rate(&config->attr, &config->code, request);
	err = probe_encodings(config, name, result_flags, error);
	set_fields(&config->attr, request);
	if (err != -ENOENT)
		return err;
	struct perf_event_attr imprecise = config->attr;
	imprecise.precise_ip = 0;
	if (config->code.precise && keep_those_that_open(&config->code, &imprecise) == 0)
		*result_flags |= LANETOP_PERF_NOT_PRECISE;
	if (*result_flags & LANETOP_PERF_NOT_PRECISE)
		error_format(error,
			     "this CPU cannot sample '%s' that precisely; give fewer p, and on "
			     "AMD no other modifier",
			     name);
	else if (perf_probe_counting(name, &(bool){ false }, &(struct error){ 0 }) == 0)
		error_format(error, "'%s' cannot be sampled here; count it with `lanetop stat`",
			     name);
	return err;
}

int probe_sampled(const struct lanetop_perf_request *request, struct event_config *config,
		  uint32_t *result_flags, struct error *error)
{
	*config = (struct event_config){ .attr = attr_dummy() };
	int err = request->event ? probe_named(request, config, result_flags, error)
				 : attr_try(&config->attr, 0, -1);
	if (err)
		return request->event ? err : explain(NULL, PERMIT_EVENTS, err, error);
	config->attr.context_switch = (request->flags & LANETOP_PERF_WANT_SWITCHES) != 0;

	/* A newer kernel can tell at any time how many records an event has lost. */
	struct perf_event_attr newer = attr_dummy();
	newer.read_format = READ_FORMAT_LOST;
	if (attr_try(&newer, 0, -1) == 0)
		config->attr.read_format = READ_FORMAT_LOST;
	return 0;
}

int perf_probe(const char *name, bool *kernel_denied, struct error *error)
{
	struct lanetop_perf_request request = { .event = name,
						.frequency_hz = 99,
						.flags = LANETOP_PERF_WANT_RAW };
	struct event_config config;
	uint32_t flags = 0;
	int err = probe_sampled(&request, &config, &flags, error);
	if (!err && config.code.tracepoint && (err = attr_try(&config.attr, 0, -1)))
		err = explain(name, PERMIT_TRACEPOINTS, err, error);
	tracepoint_close(config.code.tracepoint);
	*kernel_denied = flags & LANETOP_PERF_KERNEL_DENIED;
	return err;
}

int perf_probe_counting(const char *name, bool *kernel_denied, struct error *error)
{
	struct event_config config = { .attr = { .size = sizeof(config.attr), .disabled = 1 } };
	uint32_t flags = 0;
	int err = event_name_encode(name, &config.code, error);
	if (!err)
		err = probe_encodings(&config, name, &flags, error);
	tracepoint_close(config.code.tracepoint);
	*kernel_denied = flags & LANETOP_PERF_KERNEL_DENIED;
	return err;
}
