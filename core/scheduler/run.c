/* Creates, connects and frees the parts of a live run, including its set of watched descriptors. */
#include "scheduler/run.h"

#include <sys/epoll.h>

#include "base/system.h"

struct watch {
	uint32_t owner;
	int fd;
	void (*ready)(void *user, int32_t fd);
	void *user;
};

static uint32_t intern_stack(void *user, const struct stack *stack)
{
	const struct run *run = user;
	return journal_stack(run->journal, stack);
}

static void note_loss(void *user, const struct perf_loss *loss)
{
	const struct run *run = user;
	struct gap gap = { .kind = loss->samples ? GAP_LOST_SAMPLES : GAP_LOST_EVENTS,
			   .source = loss->owner,
			   .from_ns = loss->from_ns,
			   .to_ns = loss->to_ns,
			   .count = (int64_t)loss->count };
	journal_gap(run->journal, &gap);
}

static void note_from_perf(void *user, const char *role, const char *text)
{
	const struct run *run = user;
	journal_note(run->journal, role, text);
}

/* Declares one of the core's own tracks, unless it exists, and emits a record on it. */
static void emit(const struct run *run, struct lanetop_track track, struct lanetop_record record)
{
	uint32_t source = journal_string(run->journal, SOURCE_CORE);
	record.track = tracks_declare(run->tracks, source, &track);
	tracks_emit(run->tracks, source, &record);
}

static void note_overhead(void *run, int64_t from_ns, double share)
{
	struct lanetop_track track = { .kind = LANETOP_TRACK_LEVEL,
				       .name = "time lost to profiling",
				       .role = ROLE_LOST_TIME,
				       .unit = "%",
				       .estimated = 1 };
	struct lanetop_record record = { .type = LANETOP_RECORD_COUNTER,
					 .time_ns = from_ns,
					 .value = round(1000 * share) / 10 };
	emit(run, track, record);
}

static void note_skipped(void *run, int64_t time_ns, int64_t sampled_ns)
{
	emit(run,
	     (struct lanetop_track){
		     .kind = LANETOP_TRACK_SLICES, .name = "skipped events", .role = ROLE_SKIPPED },
	     (struct lanetop_record){ .type = sampled_ns ? LANETOP_RECORD_SWITCH
							 : LANETOP_RECORD_END,
				      .time_ns = time_ns,
				      .flags = LANETOP_HAS_VALUE,
				      .value = (double)sampled_ns });
}

int run_open(struct run *run, struct store *store)
{
	const struct scheduler_options *options = &run->options;
	run->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (run->epoll_fd < 0)
		return error_code();
	int err = journal_new(store, &options->symbol_paths, &run->journal);
	if (!err)
		err = stacks_open(run->target->scope != SCOPE_TREE, &run->stacks);
	if (!err && options->reads_runtimes)
		err = stacks_read_runtimes(run->stacks);
	if (err)
		return err;
	modules_set_symbol_paths(stacks_modules(run->stacks), &options->symbol_paths);
	run->tracks = tracks_new(run->journal);
	run->names = names_open(&options->symbol_paths);
	run->trace_service = trace_service_new();
	if (!run->tracks || !run->names || !run->trace_service)
		return -ENOMEM;
	journal_set_tap(run->journal, options->tap, options->tap_user);

	struct perf_context context = { .target = run->target,
					.stacks = run->stacks,
					.trace_service = run->trace_service,
					.sampled_cpus = options->sampled_cpus,
					.starts_at_exec = !options->paused && !options->delay_ns,
					.overhead_pct = options->overhead_pct,
					.may_use_whole_cpus = options->may_use_whole_cpus,
					.may_use_bpf = options->may_use_bpf,
					.intern_stack = intern_stack,
					.overhead = note_overhead,
					.skipped = note_skipped,
					.lost = note_loss,
					.note = note_from_perf,
					.user = run };
	if (perf_new(&context, &run->perf, &run->perf_refusal) != 0)
		stacks_poll_mappings(run->stacks);
	return 0;
}

void run_close(struct run *run)
{
	perf_free(run->perf);
	uprobes_close(&run->uprobes);
	trace_service_free(run->trace_service);
	tracks_free(run->tracks);
	journal_free(run->journal);
	names_close(run->names);
	stacks_close(run->stacks);
	map_free_pointers(&run->watches);
	file_close(&run->epoll_fd);
}

int run_watch(struct run *run, uint32_t owner, int fd, void (*ready)(void *user, int32_t fd),
	      void *user)
{
	epoll_ctl(run->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
	free(map_pointer(&run->watches, (uint32_t)fd));
	map_remove(&run->watches, (uint32_t)fd);
	if (!ready)
		return 0;
	struct watch *watch = map_find_or_allocate(&run->watches, (uint32_t)fd, sizeof(*watch));
	if (!watch)
		return -ENOMEM;
	*watch = (struct watch){ owner, fd, ready, user };
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };
	return epoll_ctl(run->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0 ? 0 : error_code();
}

void run_unwatch_all(struct run *run, uint32_t owner)
{
	MAP_EACH_POINTER(const struct watch, watch, &run->watches)
		if (watch->owner == owner)
			run_watch(run, owner, watch->fd, NULL, NULL);
}

void run_call_watch(const struct run *run, int fd)
{
	const struct watch *watch = map_pointer(&run->watches, (uint32_t)fd);
	if (watch)
		watch->ready(watch->user, fd);
}
