#include "import/timeline/tasks.h"

#include "base/text.h"

/* Linux has no ids above 4,194,304. */
#define FIRST_MADE_UP_ID 5000000
#define MADE_UP_PIDS 1000000

void known_tasks_free(struct known_tasks *tasks)
{
	map_free_pointers(&tasks->threads);
	map_free_pointers(&tasks->processes);
	map_free(&tasks->made_up_tids);
}

static void *find_or_add(struct known_tasks *tasks, struct map *map, int32_t id, void *stand_in,
			 size_t size_bytes)
{
	void *found = id > 0 ? map_find_or_allocate(map, (uint32_t)id, size_bytes) : stand_in;
	tasks->importer->failed |= !found;
	return found ? found : stand_in;
}

struct known_thread *known_thread(struct known_tasks *tasks, int32_t tid)
{
	return find_or_add(tasks, &tasks->threads, tid, &tasks->no_thread,
			   sizeof(tasks->no_thread));
}

struct known_process *known_process(struct known_tasks *tasks, int32_t pid)
{
	return find_or_add(tasks, &tasks->processes, pid, &tasks->no_process,
			   sizeof(tasks->no_process));
}

void known_tasks_name(struct known_tasks *tasks, int32_t tid, const char *name, int64_t time_ns)
{
	struct known_thread *thread = known_thread(tasks, tid);
	if (!name || !*name || (*thread->name && time_ns < thread->named_ns))
		return;
	thread->named_ns = time_ns;
	text_copy(thread->name, sizeof(thread->name), name);
}

/* A slash in a kernel thread's name, or in an argument after the path, does not end a folder. */
void known_tasks_name_process(struct known_tasks *tasks, int32_t pid, const char *name)
{
	struct known_process *process = known_process(tasks, pid);
	const char *slash = name && *name == '/' ? memrchr(name, '/', strcspn(name, " ")) : NULL;
	if (name && *name)
		text_copy(process->name, sizeof(process->name), slash ? slash + 1 : name);
}

void known_tasks_place(struct known_tasks *tasks, int32_t tid, int32_t pid, bool is_sure)
{
	struct known_thread *thread = known_thread(tasks, tid);
	if (pid <= 0 || (thread->pid && (thread->is_pid_sure || !is_sure)))
		return;
	thread->pid = pid;
	thread->is_pid_sure = is_sure;
	struct known_process *process = known_process(tasks, pid);
	if (!process->some_tid || tid == pid)
		process->some_tid = tid;
}

int32_t usable_pid(int64_t pid)
{
	return pid > 0 && pid <= INT32_MAX
		       ? (int32_t)pid
		       : FIRST_MADE_UP_ID + (int32_t)((uint64_t)pid % MADE_UP_PIDS);
}

static bool is_free_for(const struct known_tasks *tasks, int32_t pid, int64_t tid)
{
	const struct known_thread *thread = map_pointer(&tasks->threads, (uint32_t)tid);
	return tid > 0 && tid <= INT32_MAX &&
	       (!thread || !thread->is_pid_sure || thread->pid == pid);
}

int32_t known_tasks_claim(struct known_tasks *tasks, int32_t pid, int64_t tid)
{
	if (!is_free_for(tasks, pid, tid)) {
		struct map_slot *slot = map_insert(&tasks->made_up_tids,
						   hash_bytes((uint32_t)pid, &tid, sizeof(tid)));
		tasks->importer->failed |= !slot;
		if (slot && !slot->number)
			slot->number = FIRST_MADE_UP_ID + MADE_UP_PIDS + tasks->made_up_tids.count;
		tid = slot ? (int64_t)slot->number : 0;
	}
	known_tasks_place(tasks, (int32_t)tid, pid, true);
	return (int32_t)tid;
}

static void add_details(struct importer *importer, const struct known_process *process,
			uint32_t task)
{
	struct lanetop_argument arguments[2];
	struct lanetop_record record = { .type = LANETOP_RECORD_SWITCH,
					 .time_ns = importer->now_ns,
					 .arguments = arguments };
	if (process->parent_pid)
		arguments[record.argument_count++] =
			(struct lanetop_argument){ sizeof(*arguments), LANETOP_ARGUMENT_INTEGER,
						   KEY_PARENT,
						   .value.integer = process->parent_pid };
	if (*process->command)
		arguments[record.argument_count++] =
			(struct lanetop_argument){ sizeof(*arguments), LANETOP_ARGUMENT_STRING,
						   KEY_COMMAND, .value.string = process->command };
	if (!record.argument_count)
		return;
	record.track = tracks_declare(importer->tracks, importer->source,
				      &(struct lanetop_track){ .kind = LANETOP_TRACK_SLICES,
							       .name = "process",
							       .role = ROLE_PROCESS,
							       .task = task });
	tracks_emit(importer->tracks, importer->source, &record);
}

/* Gives a new thread, and its process if that is new too, what is known about them. */
static struct thread *describe(struct known_tasks *tasks, struct thread *thread)
{
	if (!thread)
		return NULL;
	struct importer *importer = tasks->importer;
	int32_t pid = thread->process->pid;
	const struct known_process *process = known_process(tasks, pid);
	const struct known_thread *leader = known_thread(tasks, pid);
	const char *own_name = known_thread(tasks, thread->tid)->name;
	const char *process_name = *process->name || (leader->pid && leader->pid != pid)
					   ? process->name
					   : leader->name;
	if (*own_name || *process_name)
		target_rename(importer->target, thread, *own_name ? own_name : process_name,
			      importer->now_ns);
	if (thread->process->threads > 1)
		return thread;
	if (*process_name)
		target_name_process(importer->target, thread, process_name);
	add_details(importer, process, thread->process->id);
	return thread;
}

static int32_t pid_of(struct known_tasks *tasks, int32_t tid)
{
	int32_t pid = known_thread(tasks, tid)->pid;
	return pid ? pid : tid;
}

struct thread *known_tasks_find(struct known_tasks *tasks, int32_t tid)
{
	struct thread *thread = target_thread(tasks->importer->target, tid);
	return thread || tid <= 0
		       ? thread
		       : describe(tasks, importer_thread(tasks->importer, pid_of(tasks, tid), tid));
}

/* A process exists only while it has a thread. */
const struct process *known_tasks_find_process(struct known_tasks *tasks, int32_t pid)
{
	const struct process *process =
		map_pointer(&tasks->importer->target->processes, (uint32_t)pid);
	if (process)
		return process;
	int32_t tid = known_process(tasks, pid)->some_tid;
	const struct thread *thread = known_tasks_find(
		tasks, tid && pid_of(tasks, tid) == pid ? tid : known_tasks_claim(tasks, pid, pid));
	return thread ? thread->process : NULL;
}

void known_tasks_create(struct known_tasks *tasks, int32_t tid, int32_t parent_tid,
			enum birth birth)
{
	struct importer *importer = tasks->importer;
	const struct thread *parent = known_tasks_find(tasks, parent_tid);
	if (birth == BIRTH_OF_THREAD && parent)
		known_tasks_place(tasks, tid, parent->process->pid, true);
	importer_fork(importer, birth == BIRTH_OF_PROCESS ? tid : pid_of(tasks, tid), tid,
		      parent_tid);
	describe(tasks, target_thread(importer->target, tid));
}
