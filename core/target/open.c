/* Turns the command, the ids, the names or the scope that the user gave into a target. */
#include "target/open.h"

#include "base/system.h"
#include "base/text.h"
#include "base/units.h"
#include "target/app.h"
#include "target/cgroup.h"

#define COMM_LENGTH 15

static int add_root(struct target *target, id_list *roots, int32_t id, const char *name,
		    struct error *error)
{
	if (id_list_has(roots, id))
		return 0;
	buffer_printf(&target->description, "%s%s (%s%d)", target->description.size ? ", " : "",
		      name, roots == &target->root_tids ? "thread " : "", id);
	return VEC_PUSH(roots, id) ? 0 : error_no_memory(error);
}

/* A process whose main thread has exited shows as a zombie, even while other threads run. */
static bool is_alive(int32_t pid, const struct proc_stat *stat)
{
	SCOPED_VEC id_list tids = { 0 };
	return !proc_stat_is_dead(stat) || (procfs_list_threads(pid, &tids) == 0 && tids.count > 1);
}

/* Returns the first half of a sentence, which system_root_remedy completes. */
static const char *owner_remedy(int32_t pid)
{
	if (system_is_android())
		return "name a debuggable app with --app, or";
	return procfs_is_closed_to_owner(pid) ? "it has changed its user or is not dumpable, which "
						"shuts out even its owner, so"
					      : "become its owner, or";
}

static int resolve_id(struct target *target, int64_t number, bool thread, struct error *error)
{
	const char *kind = thread ? "thread" : "process";
	if (number <= 0 || number > INT32_MAX)
		return error_set(error, -EUSAGE, "%jd is not a %s id; use one that `ps -eT` lists",
				 (intmax_t)number, kind);
	int32_t id = (int32_t)number;
	int32_t pid = procfs_pid_of(id);
	struct proc_stat stat;
	if (pid <= 0 || procfs_read_stat(pid, thread ? id : pid, &stat) != 0)
		return error_set(error, -ESRCH, "no such %s: %d; find its id with `ps -e%s`", kind,
				 id, thread ? "T" : "");
	if (thread ? proc_stat_is_dead(&stat) : !is_alive(pid, &stat))
		return error_set(error, -ESRCH,
				 "%s %d has already ended (it is a zombie); start it again", kind,
				 id);
	if (!procfs_may_inspect(id))
		return error_set(error, -EACCES, "no permission to profile %s %d (%s); %s %s", kind,
				 id, stat.name, owner_remedy(pid), system_root_remedy());
	return add_root(target, thread ? &target->root_tids : &target->root_pids, thread ? id : pid,
			stat.name, error);
}

/* The kernel cuts a name to 15 bytes, so a longer name is looked for in the command line. */
static bool has_name(int32_t pid, const struct proc_stat *stat, const char *name)
{
	if (strcmp(stat->name, name) == 0)
		return true;
	if (strlen(name) <= COMM_LENGTH || strncmp(stat->name, name, COMM_LENGTH) != 0)
		return false;
	SCOPED(buffer_free) struct buffer command = { 0 };
	procfs_read(pid, "cmdline", &command);
	for (size_t at = 0; at < command.size; at += strlen(command.data + at) + 1)
		if (strcmp(text_base_name(command.data + at), name) == 0)
			return true;
	return false;
}

static int resolve_name(struct target *target, const char *name, struct error *error)
{
	SCOPED_VEC id_list pids = { 0 };
	int32_t matched = 0;
	size_t permitted = 0;
	int err = procfs_list_processes(&pids);
	if (err)
		error_format(error, "cannot list /proc: %s; mount it", strerror(-err));
	VEC_EACH(pid, &pids) {
		struct proc_stat stat;
		if (err || *pid == getpid() || procfs_read_stat(*pid, *pid, &stat) != 0 ||
		    !has_name(*pid, &stat, name) || !is_alive(*pid, &stat))
			continue;
		matched = *pid;
		if (procfs_may_inspect(*pid)) {
			permitted++;
			err = add_root(target, &target->root_pids, *pid, stat.name, error);
		}
	}
	if (err || permitted)
		return err;
	if (matched)
		return error_set(error, -EACCES, "no permission to profile '%s'; %s %s", name,
				 owner_remedy(matched), system_root_remedy());
	return error_set(error, -ESRCH,
			 "no such process: none is named '%s'; see the names with `ps -e`", name);
}

static int resolve_list(struct target *target, const char *list, bool threads, struct error *error)
{
	char item[NAME_MAX];
	int err = 0;
	while (!err && list && text_split(&list, ",", item, sizeof(item))) {
		int64_t id;
		if (parse_integer(item, &id))
			err = resolve_id(target, id, threads, error);
		else if (threads)
			err = error_set(error, -EUSAGE,
					"'%s' is not a thread id; use one that `ps -eT` lists",
					item);
		else
			err = resolve_name(target, item, error);
	}
	return err;
}

static int attach(struct target *target, const struct target_options *options, struct error *error)
{
	int err = resolve_list(target, options->processes, false, error);
	if (!err)
		err = resolve_list(target, options->threads, true, error);
	if (!err && !target->root_pids.count && !target->root_tids.count)
		return error_set(error, -EUSAGE, "nothing to attach to; give -p or -t an id");
	return err;
}

static int launch(struct target *target, const struct launch_options *options, struct error *error)
{
	buffer_add_text(&target->description, options->argv[0]);
	for (char *const *word = options->argv + 1; *word && !target->hides_arguments; word++)
		buffer_printf(&target->description, " %s", *word);
	int err = launch_hold(&target->launch, options, error);
	return err || VEC_PUSH(&target->root_pids, target->launch.pid) ? err
								       : error_no_memory(error);
}

/* The scope is the whole machine if `cgroup` is NULL. */
static int open_scope(struct target *target, const char *cgroup, struct error *error)
{
	target->scope = cgroup ? SCOPE_CGROUP : SCOPE_MACHINE;
	target->inherit = true;
	if (!cgroup) {
		buffer_add_text(&target->description, target->in_root_namespace
							      ? "the whole machine"
							      : "all in this PID namespace");
		return 0;
	}
	buffer_printf(&target->description, "cgroup %s", cgroup);
	int err = cgroup_find(cgroup, &target->cgroup);
	if (err)
		error_format(error,
			     "cannot read the cgroup %s: %s; give its folder under /sys/fs/cgroup",
			     cgroup, strerror(-err));
	return err;
}

int target_open(const struct target_options *options, struct target **out, struct error *error)
{
	struct target *target = target_new();
	if (!target)
		return error_no_memory(error);
	target->inherit = options->inherit;
	target->hides_arguments = options->hides_arguments;
	target->in_root_namespace = procfs_in_root_namespace();
	int err = options->launch.argv              ? launch(target, &options->launch, error)
		  : options->all || options->cgroup ? open_scope(target, options->cgroup, error)
		  : options->app                    ? app_await(target, options, error)
						    : attach(target, options, error);
	if (err)
		target_close(target);
	else
		*out = target;
	return err;
}
