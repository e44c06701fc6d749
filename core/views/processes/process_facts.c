/* The facts are the arguments of the slices of ROLE_PROCESS. */
#include "views/processes/process_facts.h"

#include "base/text.h"
#include "query/tracks.h"
#include "store/annotation.h"

#define MOST_FILES 6

struct process_facts process_facts_at(const struct task *process, int64_t time_ns)
{
	struct process_facts facts = { UNKNOWN, .nice = UNKNOWN };
	const struct track *track = task_track(process, ROLE_PROCESS);
	const struct row *details = track_last_known(track, time_ns);
	struct annotations list =
		details ? annotations_of(track, details) : (struct annotations){ 0 };
	for (struct annotation item; annotations_next(&list, &item);) {
		bool is_number = item.type == LANETOP_ARGUMENT_INTEGER;
		bool is_text = item.type == LANETOP_ARGUMENT_STRING;
		if (is_number && strcmp(item.key, KEY_PARENT) == 0)
			facts.parent_pid = item.integer;
		else if (is_number && strcmp(item.key, KEY_NICE) == 0)
			facts.nice = item.integer;
		else if (is_text && strcmp(item.key, KEY_USER) == 0)
			facts.user = item.string;
		else if (is_text && strcmp(item.key, KEY_COMMAND) == 0)
			facts.command = item.string;
	}
	return facts;
}

const struct task_def *task_def_at(const struct task *task, int64_t time_ns)
{
	size_t execs = task->former.count;
	while (execs && task_def_after(task, execs)->exec_ns > time_ns)
		execs--;
	return task_def_after(task, execs);
}

const char *thread_command_at(const struct task *thread, int64_t time_ns)
{
	const char *command = process_facts_at(thread->process, time_ns - 1).command;
	return command ? command : task_def_at(thread, time_ns - 1)->name;
}

static bool looks_like_file(const char *word)
{
	const char *name = text_base_name(word);
	return *word != '-' && *name && strchr(name + 1, '.');
}

/* Of names that are equally long, the first counts as the shorter. */
static bool has_shorter_relative(const char *arguments, const char *name, size_t index)
{
	char word[PATH_MAX];
	size_t stem = strcspn(name + 1, ".") + 2;
	for (size_t i = 0; text_split(&arguments, " ", word, sizeof(word)); i++) {
		const char *other = text_base_name(word);
		if (looks_like_file(word) && strncmp(other, name, stem) == 0 &&
		    strlen(other) < strlen(name) + (i < index))
			return true;
	}
	return false;
}

void command_shorten(struct buffer *out, const char *command)
{
	char word[PATH_MAX];
	if (text_split(&command, " ", word, sizeof(word)))
		buffer_add_text(out, *text_base_name(word) ? text_base_name(word) : word);
	const char *rest = command;
	for (size_t i = 0, kept = 0;
	     kept < MOST_FILES && text_split(&rest, " ", word, sizeof(word)); i++)
		if (looks_like_file(word) &&
		    !has_shorter_relative(command, text_base_name(word), i))
			buffer_printf(out, " %s",
				      ++kept < MOST_FILES ? text_base_name(word) : "...");
}
