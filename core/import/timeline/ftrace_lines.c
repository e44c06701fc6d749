/* An event reads "NAME-TID (PID) [CPU] FLAGS SECONDS: EVENT: FIELDS". PID and FLAGS are optional.
 */
#include "import/timeline/ftrace_lines.h"

#include "base/text.h"

#define DIGITS "0123456789"
#define NAME_BYTES 64

struct header {
	const char *name, *name_end;
	int32_t tid, pid; /* the pid is 0 if the line has none */
	int16_t cpu;
	bool is_in_interrupt;
	int64_t time_ns;
	const char *event;
};

static int32_t id_at(const char *text)
{
	long id = strtol(text, NULL, 10);
	return id >= 0 && id <= INT32_MAX ? (int32_t)id : NO_TID;
}

static const char *before_any(const char *start, const char *end, const char *characters)
{
	while (end > start && strchr(characters, end[-1]))
		end--;
	return end;
}

/* A name can have any character, so this reads backwards from the CPU. */
static bool parse_task(const char *line, const char *end, struct header *header)
{
	end = before_any(line, end, " ");
	header->pid = 0;
	if (end > line && end[-1] == ')') {
		end = before_any(line, end - 1, DIGITS " -");
		header->pid = MAX(id_at(end), 0);
		if (end == line || *--end != '(')
			return false;
		end = before_any(line, end, " ");
	}
	const char *tid = before_any(line, end, DIGITS);
	header->name = line + strspn(line, " \t");
	header->name_end = tid - 1;
	header->tid = id_at(tid);
	return tid < end && tid > line && tid[-1] == '-';
}

/* A clock that only counts has no fraction. Its ticks are taken for nanoseconds. */
static const char *parse_time(const char *at, int64_t *time_ns)
{
	size_t digits = strspn(at, DIGITS);
	bool has_fraction = at[digits] == '.';
	if (!digits || digits > (has_fraction ? 10 : 18) ||
	    (has_fraction && strtoll(at, NULL, 10) >= INT32_MAX))
		return NULL;
	*time_ns = strtoll(at, NULL, 10) * (has_fraction ? SECOND : 1);
	at += digits + has_fraction;
	for (int64_t unit_ns = SECOND / 10; isdigit((unsigned char)*at); at++, unit_ns /= 10)
		*time_ns += (*at - '0') * unit_ns;
	return *at == ':' ? at + 1 + strspn(at + 1, " ") : NULL;
}

static bool parse_header(const char *line, struct header *header)
{
	/* Only the first few brackets can be the CPU's, since a name is short. */
	const char *bracket = line;
	for (int tries = 0; tries < 4 && (bracket = strchr(bracket, '[')); tries++, bracket++) {
		const char *at = bracket + 1 + strspn(bracket + 1, DIGITS);
		if (at == bracket + 1 || *at != ']' || !parse_task(line, bracket, header))
			continue;
		header->cpu = usable_cpu(strtol(bracket + 1, NULL, 10));
		at += 1 + strspn(at + 1, " ");
		size_t flags = parse_time(at, &header->time_ns) ? 0 : strcspn(at, " ");
		header->is_in_interrupt = flags > 2 && strchr("hHszZ", at[2]);
		header->event = parse_time(at + flags + strspn(at + flags, " "), &header->time_ns);
		return header->event != NULL;
	}
	return false;
}

bool ftrace_line_is_event(const char *line)
{
	struct header header;
	return parse_header(line, &header);
}

/* Gives the text after "key=", or NULL. */
static const char *field(const char *fields, const char *key)
{
	size_t length = strlen(key);
	for (const char *at = fields; (at = strstr(at, key)); at += length)
		if ((at == fields || at[-1] == ' ') && at[length] == '=')
			return at + length + 1;
	return NULL;
}

static int64_t number_field(const char *fields, const char *key, int64_t otherwise)
{
	const char *value = field(fields, key);
	return value ? strtoll(value, NULL, 10) : otherwise;
}

static const char *copy_between(char name[NAME_BYTES], const char *from, const char *to)
{
	text_copy(name, (size_t)CLAMP(to - from + 1, 1, NAME_BYTES), from);
	return name;
}

/* Reads "comm=NAME pid=TID prio=PRIORITY", with a prefix on each key; or trace-cmd's "NAME:TID
 * [PRIORITY]". */
static struct kernel_task take_task(const char *fields, const char *prefix, char name[NAME_BYTES])
{
	char key[32];
	char *suffix = stpcpy(key, prefix);
	stpcpy(suffix, "pid");
	const char *tid = field(fields, key);
	if (tid) {
		const char *name_end = tid - strlen(key) - strlen(" =");
		stpcpy(suffix, "comm");
		const char *comm = field(fields, key);
		stpcpy(suffix, "prio");
		return (struct kernel_task){ id_at(tid), number_field(tid, key, NO_PRIORITY),
					     comm ? copy_between(name, comm, name_end) : NULL };
	}
	for (const char *bracket = fields; (bracket = strstr(bracket, " [")); bracket++) {
		tid = before_any(fields, bracket, DIGITS);
		if (tid > fields && tid < bracket && tid[-1] == ':')
			return (struct kernel_task){ id_at(tid),
						     strtol(bracket + strlen(" ["), NULL, 10),
						     copy_between(name, fields, tid - 1) };
	}
	return (struct kernel_task){ .tid = NO_TID };
}

/* Gives the kernel's bits for letters such as "R+" or "D|K". */
static uint64_t state_of(const char *letters)
{
	size_t length = strcspn(letters, " ");
	if (isdigit((unsigned char)*letters))
		return strtoull(letters, NULL, 0);
	if (*letters == 'D')
		return memchr(letters, 'N', length) ? 1 : 2;
	return *letters == 'R' ? 0 : length && strchr("xXZ", *letters) ? 0x10 : 1;
}

static bool take_switch(struct kernel_origin at, char *fields)
{
	char names[2][NAME_BYTES];
	char *arrow = strstr(fields, " ==> ");
	if (arrow)
		*arrow = '\0';
	struct kernel_task previous = take_task(fields, "prev_", names[0]);
	struct kernel_task next =
		take_task(arrow ? arrow + strlen(" ==> ") : fields, "next_", names[1]);
	const char *state = field(fields, "prev_state");
	const char *last_word = strrchr(fields, ' ');
	if (previous.tid < 0 || next.tid < 0 || !last_word)
		return false;
	kernel_switch(at, previous, state_of(state ? state : last_word + 1), next);
	return true;
}

static bool take_task_event(struct kernel_origin at, const char *event, const char *fields)
{
	char name[NAME_BYTES];
	bool is_fork = strcmp(event, "sched_process_fork") == 0;
	struct kernel_task task = take_task(fields, is_fork ? "child_" : "", name);
	const char *flags = field(fields, "clone_flags");
	const char *new_name = field(fields, "newcomm");
	if (task.tid < 0)
		return false;
	if (strcmp(event, "sched_waking") == 0)
		kernel_wake_up(at, EVENT_WAKING, task);
	else if (strcmp(event, "sched_wakeup_new") == 0)
		kernel_wake_up(at, EVENT_FIRST_WAKE_UP, task);
	else if (strcmp(event, "sched_wakeup") == 0)
		kernel_wake_up(at, EVENT_WAKE_UP, task);
	else if (strcmp(event, "sched_process_exit") == 0)
		kernel_exit(at, task.tid);
	else if (is_fork || flags)
		kernel_birth(at, task,
			     flags ? (int64_t)(strtoull(flags, NULL, 16) & UINT32_MAX) : -1);
	else if (new_name && strstr(new_name, " oom_score_adj="))
		known_tasks_name(&at.timeline->tasks, task.tid,
				 copy_between(name, new_name, strstr(new_name, " oom_score_adj=")),
				 at.time_ns + 1);
	return true;
}

static bool take_event(struct kernel_origin at, char *event)
{
	char *fields = event + strcspn(event, ":");
	if (*fields)
		*fields++ = '\0';
	fields += strspn(fields, " ");
	/* trace-cmd puts the address or the name of the function before a marker. */
	char *after_function = strcmp(event, "print") == 0 ? strstr(fields, ": ") : NULL;
	if (strcmp(event, "sched_switch") == 0)
		return take_switch(at, fields);
	if (after_function || strcmp(event, "tracing_mark_write") == 0 || strcmp(event, "0") == 0)
		kernel_marker(at, after_function ? after_function + strlen(": ") : fields);
	else if (text_list_has("sched_waking sched_wakeup sched_wakeup_new sched_process_exit "
			       "sched_process_fork task_newtask task_rename",
			       " ", event))
		return take_task_event(at, event, fields);
	else if (strcmp(event, "cpu_frequency") == 0)
		kernel_cpu_frequency(at, number_field(fields, "cpu_id", -1),
				     (double)number_field(fields, "state", 0));
	else if (strcmp(event, "gpu_frequency") == 0)
		kernel_gpu_frequency(
			at, number_field(fields, "gpu_id", 0),
			(double)number_field(fields, "state", number_field(fields, "gpu_freq", 0)));
	else if (strcmp(event, "gpu_mem_total") == 0)
		kernel_gpu_memory(at, (int32_t)number_field(fields, "pid", 0),
				  (double)number_field(fields, "size", 0));
	return true;
}

/* The columns are "USER PID PPID VSZ RSS WCHAN PC S NAME COMM", or else "USER PID TID CMD". */
static bool take_table_row(struct ftrace_lines *lines, const char *line)
{
	struct known_tasks *tasks = &lines->timeline->tasks;
	char words[9][NAME_BYTES];
	size_t count = lines->table == TABLE_OF_THREADS ? 3 : COUNT_OF(words);
	for (size_t i = 0; i < count; i++)
		if (!text_split(&line, " ", words[i], sizeof(words[i])))
			return false;
	int32_t pid = id_at(words[1]);
	int32_t tid = lines->table == TABLE_OF_THREADS ? id_at(words[2]) : pid;
	known_tasks_place(tasks, tid, pid, true);
	if (lines->table == TABLE_OF_THREADS) {
		known_tasks_name(tasks, tid, line + strspn(line, " "), 0);
	} else if (words[8][0] != '[') {
		known_process(tasks, pid)->parent_pid = MAX(id_at(words[2]), 0);
		known_tasks_name_process(tasks, pid, words[8]);
	}
	return pid > 0;
}

static bool take_other_line(struct ftrace_lines *lines, const char *line)
{
	const char *loss = text_starts_with(line, "CPU:") ? strstr(line, " [") : NULL;
	if (loss) { /* "CPU:1 [LOST 7 EVENTS]", or from trace-cmd "CPU:1 [7 EVENTS DROPPED]" */
		lines->follows_loss = true;
		lines->lost_count += strtoul(loss + strcspn(loss, DIGITS), NULL, 10);
		return true;
	}
	if (text_starts_with(line, "USER ") && strstr(line, " PID ")) {
		lines->table = strstr(line, " TID ") ? TABLE_OF_THREADS : TABLE_OF_PROCESSES;
		return true;
	}
	lines->starts_buffer |= text_starts_with(line, "##### CPU ");
	/* Tools print various things before the first event. */
	return (lines->table && take_table_row(lines, line)) || !*line || *line == '#' ||
	       text_starts_with(line, "=> ") || !lines->events;
}

bool ftrace_lines_take(struct ftrace_lines *lines, char *line)
{
	struct header header;
	char name[NAME_BYTES];
	if (*line == '#' || !parse_header(line, &header))
		return take_other_line(lines, line + strspn(line, " \t"));
	struct known_tasks *tasks = &lines->timeline->tasks;
	struct kernel_origin at = { lines->timeline, header.time_ns, header.cpu, header.tid,
				    header.is_in_interrupt };
	struct map_slot *last = map_insert(&lines->last_ns, (uint16_t)at.cpu);
	lines->first_ns = lines->events++ ? lines->first_ns : at.time_ns;
	lines->table = TABLE_NONE;
	/* In a buffer that has overflowed, the events of each CPU begin at another time. */
	if (lines->follows_loss || lines->starts_buffer)
		kernel_loss(at,
			    last && last->number && !lines->starts_buffer ? (int64_t)last->number
									  : lines->first_ns,
			    lines->lost_count);
	lines->follows_loss = lines->starts_buffer = false;
	lines->lost_count = 0;
	if (last)
		last->number = (uint64_t)at.time_ns;

	/* This name is from a cache that the kernel reads when it prints, so an event's own is
	 * better. */
	known_tasks_place(tasks, at.tid, header.pid, true);
	if (*header.name != '<')
		known_tasks_name(tasks, at.tid, copy_between(name, header.name, header.name_end),
				 -1);
	return take_event(at, line + (header.event - line));
}

void ftrace_lines_free(struct ftrace_lines *lines)
{
	map_free(&lines->last_ns);
}
