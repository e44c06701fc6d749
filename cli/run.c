#include "cli/run.h"

#include <stdlib.h>

#include "base/signals.h"
#include "base/system.h"
#include "cli/commands.h"

static int enable_plugin(struct session *session, const struct config *config,
			 struct plugin *plugin, struct error *error)
{
	if (plugin_load(plugin) != 0) {
		scheduler_note(session->scheduler, plugin->problem.text);
		*error = plugin->problem;
		return plugin->status;
	}
	const char **values = calloc(plugin->options.count + 1, sizeof(*values));
	if (!values)
		return error_no_memory(error);
	for (size_t i = 0; i < plugin->options.count; i++)
		values[i] = config_value(config, plugin->name, &plugin->options.items[i]);
	int err = scheduler_enable(session->scheduler, plugin, values, error);
	free(values);
	return err;
}

static int enable_plugins(struct session *session, const struct config *config, struct error *error)
{
	VEC_EACH(plugin, &config->plugins) {
		int err = enable_plugin(session, config, *plugin, error);
		if (err == -EUSAGE)
			return err;
		if (err && !VEC_PUSH(&session->warnings, *error))
			return error_no_memory(error);
	}
	if (session->warnings.count < config->plugins.count)
		return 0;
	/* With nothing to collect, the last reason is the error. */
	for (size_t i = 0; i + 1 < session->warnings.count; i++)
		warn(session->warnings.items[i].text);
	return -ENOEXEC;
}

int session_check_request(const struct options *options, struct error *error)
{
	const struct target_options *target = &options->target;
	bool attaches = target->processes || target->threads;
	bool is_wide = target->all || target->cgroup;
	if (target->app && (target->launch.argv || attaches || is_wide))
		return error_set(error, -EUSAGE,
				 "--app takes no other target; --duration says how long to watch");
	if (!target->launch.argv && !attaches && !is_wide && !target->app)
		return error_set(error, -EUSAGE,
				 "there is nothing to profile; give a command, -p PID or -a (see "
				 "lanetop --help)");
	if (is_wide && (target->launch.argv || attaches || !target->inherit ||
			(target->all && target->cgroup)))
		return error_set(error, -EUSAGE,
				 "-a and --cgroup take no other target and no --no-inherit; "
				 "--duration says how long to watch");
	if (target->launch.argv && attaches)
		return error_set(error, -EUSAGE,
				 "give a command or -p and -t, not both; --duration says how long "
				 "to stay attached");
	if (options->size_limit_bytes && !options->recording)
		return error_set(error, -EUSAGE,
				 "--size-limit needs a recording; add --record FILE");
	if (!options->config.plugins.count)
		return error_set(error, -EUSAGE,
				 "no plugin is chosen; name some with --plugins (see `lanetop list "
				 "plugins`)");
	cpu_set_t online;
	cpus_online(&online);
	for (int cpu = 0; options->run.sampled_cpus && cpu < CPU_SETSIZE; cpu++)
		if (cpus_has(options->run.sampled_cpus, cpu) && !cpus_has(&online, cpu))
			return error_set(error, -EUSAGE,
					 "--cpu: %d is out of range; this machine has %d CPUs "
					 "online, numbered from 0",
					 cpu, CPU_COUNT(&online));
	return 0;
}

/* After the fork, so that the command gets the signals as we got them. */
void session_catch_signals(void)
{
	static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1 };
	for (size_t i = 0; i < COUNT_OF(caught); i++) {
		struct sigaction before;
		sigaction(caught[i], NULL, &before);
		if (caught[i] != SIGHUP || before.sa_handler != SIG_IGN) /* as under nohup */
			signals_catch(caught[i]);
	}
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

static void pass_to_writer(void *user, const struct batch *batch)
{
	writer_add(user, batch);
}

static void tell_waiting(const char *app)
{
	struct error note;
	error_format(&note, "waiting for %s to start", app);
	warn(note.text);
}

int session_start(struct session *session, struct options *options, enum keep keep,
		  struct error *error)
{
	const struct config *config = &options->config;
	struct store_options store = { (size_t)config_number(config, "memory_limit"),
				       keep == KEEP_ALL,
				       keep != KEEP_NO_ROWS && config_number(config, "demangle"),
				       keep == KEEP_NO_ROWS };
	options->target.on_waiting = tell_waiting;
	int err = session_check_request(options, error);
	if (!err)
		err = target_open(&options->target, &session->target, error);
	if (err)
		return err;
	/* Opening a named pipe can block, so the signals still end us here. */
	signal(SIGPIPE, SIG_IGN);
	if (options->recording &&
	    (err = writer_new(options->recording, (size_t)options->size_limit_bytes,
			      &session->writer, error)))
		return err;
	session_catch_signals();
	options->run.tap = session->writer ? pass_to_writer : NULL;
	options->run.tap_user = session->writer;
	if (store_new(&store, &session->store) != 0)
		return error_no_memory(error);
	err = scheduler_new(&options->run, session->target, session->store, &session->scheduler,
			    error);
	if (!err)
		err = enable_plugins(session, config, error);
	if (err)
		return err;
	err = scheduler_start(session->scheduler, error);
	if (!err && session->writer && writer_start(session->writer, error) != 0 &&
	    VEC_PUSH(&session->warnings, *error))
		scheduler_note(session->scheduler, error->text);
	if (!err || scheduler_state(session->scheduler) == RUN_FINISHED ||
	    !session->target->launch.exited)
		return err;
	warn(error->text);
	return session->target->launch.status;
}

bool session_handle_signals(struct session *session)
{
	const struct launch *launch =
		session->target ? &session->target->launch : &(struct launch){ 0 };
	wakeup_clear(signals_fd());
	if (signals_take(SIGUSR1) && session->scheduler)
		scheduler_toggle(session->scheduler);
	/* A command that shares our terminal decides for itself what Ctrl-C means. */
	enum signal_sender interrupter = signals_take(SIGINT);
	bool passes_on = launch->pid && !launch->background;
	if (interrupter == SIGNAL_FROM_PROCESS && passes_on)
		scheduler_signal(session->scheduler, SIGINT);
	return (!interrupter || passes_on) && !signals_take(SIGTERM) && !signals_take(SIGHUP) &&
	       !signals_take(SIGQUIT);
}

bool session_tell_recording_stopped(struct session *session, bool prints)
{
	if (!session->writer || session->stop_told ||
	    writer_state(session->writer) == WRITER_WRITING)
		return session->stop_told;
	struct error note;
	error_format(&note, "%s (what was written is kept, and the program runs on)",
		     writer_state(session->writer) == WRITER_FAILED
			     ? writer_problem(session->writer)
			     : "the recording has reached its size limit");
	scheduler_note(session->scheduler, note.text);
	if (prints && !writer_lost_its_reader(session->writer))
		warn(note.text);
	session->stop_printed = prints;
	return session->stop_told = true;
}

int session_finish(struct session *session, struct error *error)
{
	scheduler_finish(session->scheduler);
	int err = session->writer ? writer_finish(session->writer, error) : 0;
	if (!err || err == -EPIPE)
		return MAX(scheduler_exit_status(session->scheduler), 0);
	error_format(error, "%s (what was written is kept)", error->text);
	if (session->stop_printed)
		error->text[0] = '\0';
	return err;
}

void session_close(struct session *session)
{
	scheduler_free(session->scheduler);
	writer_free(session->writer);
	target_close(session->target);
	store_free(session->store);
	VEC_FREE(&session->warnings);
}
