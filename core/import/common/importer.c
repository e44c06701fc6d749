/* Keeps the time and the threads of an imported run, and passes its rows on to the store. */
#include "import/common/importer.h"

#include <time.h>
#include <unistd.h>

#include "base/text.h"

#define FLUSH_EVERY 8192
/* A thread that has begun to exit has ended once it has had no event for this long. */
#define EXIT_NS (100 * MS)

void importer_submit(struct importer *importer, const struct thread *thread,
		     struct lanetop_thread_event *event)
{
	event->task = thread ? thread->id : 0;
	event->time_ns = event->time_ns ? event->time_ns : importer->now_ns;
	if (importer->states)
		thread_state_submit(importer->states, event);
}

static void on_task(void *user, const struct target_event *event)
{
	static const uint32_t types[] = { [LANETOP_TASK_FOUND] = LANETOP_THREAD_FOUND,
					  [LANETOP_TASK_BORN] = LANETOP_THREAD_BORN,
					  [LANETOP_TASK_END] = LANETOP_THREAD_END };
	struct importer *importer = user;
	task_updates_apply(importer->tracks, importer->stacks, event, false);
	struct lanetop_thread_event change = { .type = types[event->type],
					       .time_ns = event->time_ns,
					       .tid = event->thread->tid,
					       .by_tid = event->by_tid };
	importer_submit(importer, event->thread, &change);
	if (event->type == LANETOP_TASK_END)
		task_updates_end(importer->tracks, importer->stacks, event);
}

int importer_open(struct importer *importer, const char *source)
{
	const struct symbol_paths *paths = &importer->finder.paths;
	struct store_options options = { .limit_bytes = importer->options->limit_bytes,
					 .keep_all = true,
					 .demangle = importer->options->demangle };
	if (store_new(&options, &importer->store) != 0 ||
	    journal_new(importer->store, paths, &importer->journal) != 0 ||
	    !(importer->tracks = tracks_new(importer->journal)) ||
	    !(importer->target = target_new()))
		return -ENOMEM;
	importer->size_bytes = lseek(importer->fd, 0, SEEK_END);
	importer->target->listener = on_task;
	importer->target->user = importer;
	importer->source = journal_string(importer->journal, source);
	int err = stacks_open(false, &importer->stacks);
	if (!err)
		modules_set_symbol_paths(stacks_modules(importer->stacks), paths);
	return err;
}

void importer_close(struct importer *importer)
{
	VEC_FREE(&importer->exiting);
	thread_state_free(importer->states);
	target_close(importer->target);
	tracks_free(importer->tracks);
	journal_free(importer->journal);
	stacks_close(importer->stacks);
	finder_free(&importer->finder);
}

size_t importer_read(struct importer *importer, void *to, size_t most_bytes)
{
	const struct reader_options *options = importer->options;
	ssize_t got = importer_has_failed(importer)
			      ? 0
			      : pread(importer->fd, to, most_bytes, importer->read_bytes);
	if (got < 0)
		importer->read_error = error_code();
	if (got <= 0)
		return 0;
	importer->read_bytes += got;
	if (options->progress)
		options->progress(options->user, importer->read_bytes, importer->size_bytes);
	return (size_t)got;
}

int importer_refuse_kind(const char *path, const char *kind, struct error *error)
{
	return error_set(error, -ENOEXEC, "%s is of a kind that lanetop does not read: %s", path,
			 kind);
}

void importer_note(struct importer *importer, const char *role, const char *format, ...)
{
	char text[512];
	FORMAT_ARGUMENTS(text, format);
	journal_note(importer->journal, role, text);
}

void importer_set_date(struct importer *importer, time_t date)
{
	char text[32];
	struct tm parts;
	if (gmtime_r(&date, &parts) && strftime(text, sizeof(text), "%FT%TZ", &parts))
		journal_fact(importer->journal, FACT_DATE, "%s", text);
}

void importer_gap(struct importer *importer, enum gap_kind kind, int64_t from_ns, int64_t to_ns,
		  uint64_t count)
{
	journal_gap(importer->journal, &(struct gap){ .kind = kind,
						      .from_ns = from_ns,
						      .to_ns = to_ns,
						      .count = (int64_t)MIN(count, MOST_LOST) });
	if (kind != GAP_LOST_SAMPLES)
		IMPORTER_SUBMIT(importer, NULL, LOSS, .time_ns = from_ns, .until_ns = to_ns);
}

struct thread *importer_thread(struct importer *importer, int32_t pid, int32_t tid)
{
	struct thread *thread = target_thread(importer->target, tid);
	if (thread || tid <= 0 || pid <= 0)
		return thread;
	const struct process *process = map_pointer(&importer->target->processes, (uint32_t)pid);
	return target_add_found(importer->target, pid, tid,
				process ? process->name : UNKNOWN_TASK_NAME, 0);
}

static void end_thread(struct importer *importer, struct thread *thread)
{
	target_end(importer->target, thread,
		   thread->exit_ns ? MAX(thread->exit_ns, thread->seen_ns + 1) : importer->now_ns);
}

void importer_fork(struct importer *importer, int32_t pid, int32_t tid, int32_t parent_tid)
{
	struct thread *earlier = target_thread(importer->target, tid);
	if (earlier)
		end_thread(importer, earlier);
	if (tid > 0 && pid > 0)
		target_add_born(importer->target, pid, tid,
				target_thread(importer->target, parent_tid), importer->now_ns);
}

void importer_exit(struct importer *importer, int32_t tid)
{
	struct thread *thread = target_thread(importer->target, tid);
	if (!thread)
		return;
	thread->exit_ns = importer->now_ns;
	importer->failed |= !VEC_PUSH(&importer->exiting, thread->id);
}

static void end_exited_threads(struct importer *importer, int64_t before_ns)
{
	size_t kept = 0;
	VEC_EACH(id, &importer->exiting) {
		struct thread *thread = map_pointer(&importer->target->threads_by_id, *id);
		if (!thread || !thread->exit_ns)
			continue;
		if (MAX(thread->exit_ns, thread->seen_ns) < before_ns)
			end_thread(importer, thread);
		else
			importer->exiting.items[kept++] = *id;
	}
	importer->exiting.count = kept;
}

void importer_advance(struct importer *importer, int64_t time_ns, bool starts_run)
{
	if (++importer->events % FLUSH_EVERY == 0) {
		end_exited_threads(importer, importer->now_ns - EXIT_NS);
		journal_flush(importer->journal, importer->now_ns, false);
	}
	importer->now_ns = MAX(importer->now_ns, time_ns);
	if (journal_origin_ns(importer->journal) == FOREVER && (importer->now_ns || starts_run))
		journal_set_origin(importer->journal, importer->now_ns);
}

int importer_finish(struct importer *importer, struct error *error)
{
	struct store *store = importer->store;
	if (importer->exceeded)
		return error_set(error, -EFBIG,
				 "%s %s, which is past lanetop's limit; if it is not damaged, "
				 "record a shorter time",
				 importer->path, importer->exceeded);
	if (importer->read_error)
		return error_set(error, importer->read_error, "cannot read %s: %s", importer->path,
				 strerror(-importer->read_error));
	end_exited_threads(importer, FOREVER);
	IMPORTER_SUBMIT(importer, NULL, FLUSH);
	const struct buffer *notes = &importer->finder.notes;
	for (size_t at = 0; at < notes->size; at += strlen(notes->data + at) + 1)
		journal_note(importer->journal, LANETOP_ROLE_SAMPLE, notes->data + at);
	tracks_suspend(importer->tracks, importer->source, importer->now_ns);
	/* A range does not include its end, so the run must end after its last event. */
	journal_flush(importer->journal, importer->now_ns + 1, true);
	store->is_from_file = true;
	if (importer->failed || store->incomplete)
		return error_set(error, -ENOMEM, "memory ran out while loading %s", importer->path);
	if (store->pool.spill_error)
		return error_set(error, store->pool.spill_error,
				 "%s is too large for memory_limit, and a temporary file cannot "
				 "take the rest (%s); set TMPDIR",
				 importer->path, strerror(-store->pool.spill_error));
	return 0;
}
