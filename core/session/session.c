/* Puts the parts of a run together, and hides from the front ends which parts exist. */
#include "session/session.h"

#include "base/arena.h"
#include "base/option.h"
#include "base/process/signals.h"
#include "base/process/spawn.h"
#include "base/system.h"
#include "import/import.h"
#include "recording/destination.h"
#include "recording/writer.h"
#include "store/evict.h"
#include "symbols/sources.h"
#include "target/open.h"

/* A value that was given to a plugin's option during the run. */
struct changed_option {
	const struct lanetop_option *option;
	const char *value;
};

struct session {
	struct session_options options;
	struct store *store;
	struct sources *sources;
	struct target *target;       /* NULL for an opened file. */
	struct scheduler *scheduler; /* NULL for an opened file. */
	struct writer *writer;       /* NULL unless the run is recorded. */
	struct error stop_note;      /* Empty until the recording has stopped early. */
	struct arena values;         /* Holds the values of the changed options. */
	VEC(struct error) warnings;
	VEC(struct changed_option) changes; /* The newest change of an option wins. */
};

static int new_session(const struct session_options *options, struct session **out,
		       struct error *error)
{
	if (!(*out = NEW(struct session, .options = *options)))
		return error_no_memory(error);
	if (options->retention != RETAIN_NONE &&
	    sources_new(&options->run.symbol_paths, options->reader.demangle,
			options->waits_for_downloads, &(*out)->sources) != 0)
		return error_no_memory(error);
	return 0;
}

static void pass_to_writer(void *writer, const struct batch *batch)
{
	writer_add(writer, batch);
}

static int open_scheduler(struct session *session, struct error *error)
{
	struct session_options *options = &session->options;
	bool keeps_rows = options->retention != RETAIN_NONE;
	struct store_options store = { .limit_bytes = options->reader.limit_bytes,
				       .keep_all = options->retention == RETAIN_ALL,
				       .demangle = keeps_rows && options->reader.demangle,
				       .without_rows = !keeps_rows };
	if (store_new(&store, &session->store) != 0)
		return error_no_memory(error);
	options->run.tap = session->writer ? pass_to_writer : NULL;
	options->run.tap_user = session->writer;
	return scheduler_new(&options->run, session->target, session->store, &session->scheduler,
			     error);
}

/* A plugin that does not start is only a warning, as long as another plugin does start. */
static int enable_plugins(struct session *session, struct error *error)
{
	for (size_t i = 0; i < session->options.choice.count; i++) {
		struct plugin *plugin = session->options.choice.plugins[i];
		if (plugin_load(plugin) != 0)
			scheduler_note(session->scheduler, plugin->problem.text);
		int err = session_enable_plugin(session, plugin, error);
		if (err == -EUSAGE)
			return err;
		if (err && session->warnings.count + 1 == session->options.choice.count)
			return -ENOEXEC;
		if (err && !VEC_PUSH(&session->warnings, *error))
			return error_no_memory(error);
	}
	return 0;
}

static int start_collecting(struct session *session, struct error *error)
{
	const struct launch *launch = &session->target->launch;
	int err = scheduler_start(session->scheduler, error);
	if (err)
		return launch->exited && session_state(session) != RUN_FINISHED ? launch->status
										: err;
	if (session->writer && writer_start(session->writer, error) != 0 &&
	    VEC_PUSH(&session->warnings, *error))
		scheduler_note(session->scheduler, error->text);
	return 0;
}

int session_start(const struct session_options *options, struct session **out, struct error *error)
{
	/* The command is forked first, so that it inherits our signal settings unchanged. */
	int err = new_session(options, out, error);
	struct session *session = *out;
	if (err || (err = target_open(&session->options.target, &session->target, error)))
		return err;
	/* Opening a named pipe can block, so signals must still be able to end us here. */
	signal(SIGPIPE, SIG_IGN);
	if (options->recording &&
	    (err = writer_new(options->recording, (size_t)options->size_limit_bytes,
			      &session->writer, error)))
		return err;
	session_catch_signals();
	err = open_scheduler(session, error);
	if (!err)
		err = enable_plugins(session, error);
	return err ? err : start_collecting(session, error);
}

int session_start_beside(const struct session *first, int32_t pid,
			 const struct plugin_choice *choice, struct session **out,
			 struct error *error)
{
	const struct session_options *options = &first->options;
	char number[16];
	snprintf(number, sizeof(number), "%d", pid);
	struct target_options target = { .processes = number,
					 .inherit = true,
					 .hides_arguments = options->target.hides_arguments };
	struct scheduler_options run = { .overhead_pct = options->run.overhead_pct,
					 .may_use_whole_cpus = options->run.may_use_whole_cpus,
					 .may_use_bpf = options->run.may_use_bpf,
					 .has_screen = options->run.has_screen,
					 .reads_runtimes = options->run.reads_runtimes,
					 .symbol_paths = options->run.symbol_paths };
	return session_start(
		&(struct session_options){ options->reader, options->waits_for_downloads,
					   .run = run, .target = target,
					   .retention = options->retention,
					   .registry = options->registry, .choice = *choice },
		out, error);
}

int session_open(const struct session_options *options, const char *path, struct session **out,
		 struct error *error)
{
	int err = new_session(options, out, error);
	return err ? err
		   : import_open(path, &options->reader, &options->run.symbol_paths, &(*out)->store,
				 error);
}

int session_finish(struct session *session, struct error *error)
{
	if (!session->scheduler)
		return 0;
	scheduler_finish(session->scheduler);
	int err = session->writer ? writer_finish(session->writer, error) : 0;
	if (err && err != -EPIPE)
		return error_set(error, err, "%s (what was written is kept)", error->text);
	return MAX(scheduler_exit_status(session->scheduler), 0);
}

void session_close(struct session *session)
{
	if (!session)
		return;
	scheduler_free(session->scheduler);
	writer_free(session->writer);
	target_close(session->target);
	store_free(session->store);
	sources_free(session->sources);
	arena_free(&session->values);
	VEC_FREE(&session->changes);
	VEC_FREE(&session->warnings);
	free(session);
}

struct store *session_store(const struct session *session)
{
	return session->store;
}

struct sources *session_sources(const struct session *session)
{
	return session->sources;
}

bool session_is_live(const struct session *session)
{
	return session->scheduler != NULL;
}

bool session_is_wide(const struct session *session)
{
	return session->target ? session->target->scope != SCOPE_TREE
			       : store_is_wide(session->store);
}

enum run_state session_state(const struct session *session)
{
	return session->scheduler ? scheduler_state(session->scheduler) : RUN_FINISHED;
}

int64_t session_start_ns(const struct session *session)
{
	return scheduler_start_ns(session->scheduler);
}

int session_finished_fd(const struct session *session)
{
	return session->scheduler ? scheduler_finished_fd(session->scheduler) : -1;
}

const char *session_warning(const struct session *session, size_t index)
{
	return index < session->warnings.count ? session->warnings.items[index].text : NULL;
}

struct session_totals session_totals(const struct session *session)
{
	struct store *store = session->store;
	store_lock_read(store);
	struct session_totals totals = { store->begin_ns, store->end_ns, store->samples_added,
					 store->lost_added };
	store_unlock(store);
	return totals;
}

void session_toggle(struct session *session)
{
	if (session->scheduler)
		scheduler_toggle(session->scheduler);
}

void session_sync(struct session *session)
{
	if (session->scheduler)
		scheduler_sync(session->scheduler);
}

bool session_ask_snapshot(struct session *session)
{
	return session->scheduler && scheduler_ask_snapshot(session->scheduler);
}

int session_signal_process(struct session *session, const struct task_def *process, int signal)
{
	return session->scheduler ? scheduler_signal_process(session->scheduler, process, signal)
				  : -ESRCH;
}

void session_suspend(struct session *session, bool is_suspended)
{
	if (session->scheduler)
		scheduler_suspend(session->scheduler, is_suspended);
}

void session_catch_signals(void)
{
	static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1 };
	for (size_t i = 0; i < COUNT_OF(caught); i++) {
		struct sigaction before;
		sigaction(caught[i], NULL, &before);
		/* nohup ignores SIGHUP, and it must stay ignored. */
		if (caught[i] != SIGHUP || before.sa_handler != SIG_IGN)
			signals_catch(caught[i]);
	}
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

bool session_handle_signals(struct session *session)
{
	const struct launch_options *launch = &session->options.target.launch;
	wakeup_clear(signals_fd());
	if (signals_take(SIGUSR1))
		session_toggle(session);
	/*
	 * A command that shares our terminal decides for itself what Ctrl-C means. The terminal
	 * signals that command directly, so only a SIGINT from another process is passed on.
	 */
	enum signal_sender interrupter = signals_take(SIGINT);
	bool passes_on = launch->argv && !launch->background;
	if (interrupter == SIGNAL_FROM_PROCESS && passes_on)
		scheduler_signal(session->scheduler, SIGINT);
	return (!interrupter || passes_on) && !signals_take(SIGTERM) && !signals_take(SIGHUP) &&
	       !signals_take(SIGQUIT);
}

struct recording_status session_recording(const struct session *session)
{
	const struct writer *writer = session->writer;
	if (!writer)
		return (struct recording_status){ RECORDING_OFF };
	enum writer_state state = writer_state(writer);
	const char *path = session->options.recording;
	if (state == WRITER_FAILED)
		return (struct recording_status){ RECORDING_FAILED, path, writer_bytes(writer),
						  writer_problem(writer),
						  writer_lost_its_reader(writer) };
	return (struct recording_status){ state == WRITER_AT_LIMIT ? RECORDING_AT_LIMIT
								   : RECORDING_ON,
					  path, .size_bytes = writer_bytes(writer) };
}

int session_recording_stopped_fd(const struct session *session)
{
	return session->writer && !*session->stop_note.text ? writer_stopped_fd(session->writer)
							    : -1;
}

const char *session_take_recording_stop(struct session *session)
{
	struct recording_status status = session_recording(session);
	if (*session->stop_note.text || status.state == RECORDING_OFF ||
	    status.state == RECORDING_ON)
		return NULL;
	error_format(&session->stop_note, "%s (what was written is kept, and the program runs on)",
		     status.problem ? status.problem : "the recording has reached its size limit");
	scheduler_note(session->scheduler, session->stop_note.text);
	return session->stop_note.text;
}

int session_save(struct session *session, int64_t from_ns, int64_t to_ns, const char *path,
		 struct saved *saved, struct error *error)
{
	return recording_save(session->store, from_ns, to_ns, path, saved, error);
}

void session_forget_before(struct session *session, int64_t time_ns)
{
	store_lock_write(session->store);
	evict_before(session->store, MAX(time_ns, session->store->begin_ns));
	store_unlock(session->store);
}

int session_check_path(const char *path, struct error *error)
{
	struct destination destination;
	int err = destination_open(&destination, path, error);
	destination_close(&destination, &(struct error){ 0 });
	return err;
}

int session_save_output(const char *const *command, const char *path, struct error *error)
{
	struct destination destination;
	int err = destination_open_plain(&destination, path, error);
	if (!err && spawn_wait(spawn(command, destination.fd, STDERR_FILENO)) != 0)
		err = error_set(error, -EIO, "cannot copy %s: %s failed", path, command[0]);
	if (!err)
		err = destination_commit(&destination, error);
	int closing = destination_close(&destination, err ? &(struct error){ 0 } : error);
	return err ? err : closing;
}

struct registry *session_registry(const struct session *session)
{
	return session->options.registry;
}

bool session_plugin_is_on(struct session *session, const struct plugin *plugin)
{
	return session->scheduler && scheduler_is_enabled(session->scheduler, plugin);
}

int session_enable_plugin(struct session *session, struct plugin *plugin, struct error *error)
{
	if (plugin_load(plugin) != 0)
		return error_set(error, plugin->status, "%s", plugin->problem.text);
	SCOPED_FREE const char **values = array_new(plugin->options.count + 1, sizeof(*values));
	if (!values)
		return error_no_memory(error);
	for (size_t i = 0; i < plugin->options.count; i++)
		values[i] = session_option(session, plugin, &plugin->options.items[i]);
	return scheduler_enable(session->scheduler, plugin, values, error);
}

void session_disable_plugin(struct session *session, const struct plugin *plugin)
{
	scheduler_disable(session->scheduler, plugin);
}

static bool is_chosen(const struct plugin_choice *choice, const struct plugin *plugin)
{
	for (size_t i = 0; i < choice->count; i++)
		if (choice->plugins[i] == plugin)
			return true;
	return false;
}

static bool runs_as_chosen(const struct session *session, const struct plugin_choice *choice,
			   const struct plugin *plugin)
{
	VEC_EACH(option, &plugin->options)
		if (strcmp(session_option(session, plugin, option),
			   choice->setting(choice->user, plugin->name, option)) != 0)
			return false;
	return is_chosen(choice, plugin);
}

int session_choose_plugins(struct session *session, const struct plugin_choice *choice,
			   struct error *error)
{
	VEC_EACH(plugin, &session->options.registry->plugins)
		if (session_plugin_is_on(session, *plugin) &&
		    !runs_as_chosen(session, choice, *plugin))
			session_disable_plugin(session, *plugin);
	session->options.choice = *choice;
	session->changes.count = 0;
	int first_err = 0;
	for (size_t i = 0; i < choice->count; i++) {
		int err = session_plugin_is_on(session, choice->plugins[i])
				  ? 0
				  : session_enable_plugin(session, choice->plugins[i],
							  first_err ? &(struct error){ 0 } : error);
		first_err = first_err ? first_err : err;
	}
	return first_err;
}

const char *session_option(const struct session *session, const struct plugin *plugin,
			   const struct lanetop_option *option)
{
	for (size_t i = session->changes.count; i--;)
		if (session->changes.items[i].option == option)
			return session->changes.items[i].value;
	return session->options.choice.setting(session->options.choice.user, plugin->name, option);
}

const struct lanetop_option *session_find_option(const struct session *session, const char *name,
						 struct plugin **owner)
{
	if (session_state(session) == RUN_FINISHED)
		return NULL;
	VEC_EACH(plugin, &session_registry(session)->plugins) {
		plugin_load(*plugin);
		*owner = *plugin;
		VEC_EACH(option, &(*plugin)->options)
			if (option->type == LANETOP_OPTION_TEXT && strcmp(option->name, name) == 0)
				return option;
	}
	return NULL;
}

int session_set_option(struct session *session, struct plugin *plugin,
		       const struct lanetop_option *option, const char *value, struct error *error)
{
	int err = option_parse(option, value, &(int64_t){ 0 }, error);
	if (err)
		return err;
	struct changed_option change = { option, arena_copy_text(&session->values, value) };
	if (!change.value || !VEC_PUSH(&session->changes, change))
		return error_no_memory(error);
	if (session_state(session) != RUN_FINISHED && session_plugin_is_on(session, plugin))
		err = session_enable_plugin(session, plugin, error);
	if (err) {
		session->changes.count--;
		session_enable_plugin(session, plugin, &(struct error){ 0 });
	}
	return err;
}
