/*
 * What a front end holds: one live run, or one opened file. A front end starts or opens the
 * session, asks questions about it, and controls it.
 *
 * Call these functions from the main thread. Unless a function says otherwise, do not hold the
 * store's lock while you call it. A function works for both kinds of session, unless it says
 * that it is only for a live run.
 */
#pragma once

#include "recording/reader.h"
#include "recording/save.h"
#include "scheduler/scheduler.h"

/* The name of a recording when the user gives none. */
#define SESSION_DEFAULT_PATH "lanetop.data"

struct session;

/* Which of a live run's rows stay in the store. */
enum retention {
	RETAIN_NEWEST, /* At the memory limit, the oldest time is dropped. */
	RETAIN_ALL,    /* At the memory limit, rows move to a temporary file. */
	RETAIN_NONE    /* Rows are only counted and recorded. */
};

/* Some plugins with the values of their options, such as a preset gives. */
struct plugin_choice {
	struct plugin *const *plugins;
	size_t count;
	/* Returns the configured value of an option of any plugin. */
	const char *(*setting)(const void *user, const char *plugin,
			       const struct lanetop_option *option);
	const void *user;
};

/* Everything that these options point to must outlive the session, except for reader.user. */
struct session_options {
	struct reader_options reader; /* Only limit_bytes and demangle apply to a live run. */
	bool waits_for_downloads;     /* A query waits for debuginfod, and does not answer early. */
	struct scheduler_options run; /* Only its symbol_paths apply to an opened file. */

	/* For a live run. */
	struct target_options target;
	enum retention retention;
	const char *recording; /* The file to record to, or NULL. */
	int64_t size_limit_bytes;
	struct registry *registry;   /* All the plugins that can be turned on. */
	struct plugin_choice choice; /* The plugins to start with. */
};

/*
 * Launches or attaches to the target, starts collecting, and calls session_catch_signals. Returns
 * 0 or a negative errno. If the command could not be executed, it returns the exit status that a
 * shell would give (126 or 127) and sets the error. Close *out even after a failure.
 */
int session_start(const struct session_options *options, struct session **out, struct error *error);
/*
 * Starts a second live run, which is attached to one process and is not recorded. It has the other
 * options of the first run, which must outlive it. Close *out even after a failure.
 */
int session_start_beside(const struct session *first, int32_t pid,
			 const struct plugin_choice *choice, struct session **out,
			 struct error *error);
/*
 * Loads a recording, or a file of a format that can be imported. Close *out even after a failure.
 */
int session_open(const struct session_options *options, const char *path, struct session **out,
		 struct error *error);
/*
 * Ends a live run and its recording; the store is then complete. Returns the exit status of the
 * launched command, or a negative errno if the recording failed.
 */
int session_finish(struct session *session, struct error *error);
void session_close(struct session *session);

/* For SCOPED. */
static inline void session_release(struct session **session)
{
	session_close(*session);
}

/* Asking. These functions never wait, so they may be called with the store's lock held. */

struct store *session_store(const struct session *session);
/*
 * Looks up source lines and inlined functions. Put it in each query's `sources`. It is NULL with
 * RETAIN_NONE.
 */
struct sources *session_sources(const struct session *session);
/* False for an opened file. A run that has finished still counts as live. */
bool session_is_live(const struct session *session);
/* Whether the target is a whole machine or cgroup. A live run knows this before its store does. */
bool session_is_wide(const struct session *session);
/* An opened file is always RUN_FINISHED. */
enum run_state session_state(const struct session *session);
/* The run's time 0 on CLOCK_MONOTONIC. Only for a live run. */
int64_t session_start_ns(const struct session *session);
/* Becomes readable when a live run has finished, and stays so. It is -1 for an opened file. */
int session_finished_fd(const struct session *session);
/*
 * Returns a warning from the start of the run, such as why a plugin is off, or NULL past the last
 * one. Each warning is also a note in the store.
 */
const char *session_warning(const struct session *session, size_t index);

struct session_totals {
	int64_t begin_ns, end_ns; /* The time that the store holds. */
	int64_t samples, lost;    /* Since the start, including time that has been dropped. */
};

/* Unlike the functions above, this one takes the store's lock. */
struct session_totals session_totals(const struct session *session);

/* Controlling a live run. For an opened file, these functions have no run to act on. */

/* Pauses collection, or resumes it. */
void session_toggle(struct session *session);
/* Brings the store up to the present moment, including function names. */
void session_sync(struct session *session);
/* Asks for a snapshot of the next rendered frame. Returns false unless the run is collecting. */
bool session_ask_snapshot(struct session *session);
/* Sends a signal to a process of the target. Returns -ESRCH if the process or the run has ended. */
int session_signal_process(struct session *session, const struct task_def *process, int signal);
/* Catches the signals that session_handle_signals acts on. signals_fd() tells when one comes. */
void session_catch_signals(void);
/* With the option has_screen: call with true before lanetop stops, and with false after. */
void session_suspend(struct session *session, bool is_suspended);
/* Acts on the signals that have been caught. Returns false if one of them means "quit". */
bool session_handle_signals(struct session *session);

/* Recording and saving. */

enum recording_state {
	RECORDING_OFF,
	RECORDING_ON,
	RECORDING_AT_LIMIT,
	RECORDING_FAILED
};

struct recording_status {
	enum recording_state state;
	const char *path; /* NULL if the state is RECORDING_OFF. */
	size_t size_bytes;
	const char *problem; /* Why the state is RECORDING_FAILED. */
	bool pipe_closed;    /* It failed only because the reader of a pipe has gone. */
};

/* This never waits, so it may be called with the store's lock held. */
struct recording_status session_recording(const struct session *session);
/* Becomes readable when the recording stops early. It is -1 if there is nothing to wait for. */
int session_recording_stopped_fd(const struct session *session);
/*
 * If the recording has stopped early, the first call adds a note that says why, and returns the
 * note's text. All other calls return NULL. From then on session_recording_stopped_fd is -1.
 */
const char *session_take_recording_stop(struct session *session);
/* Writes a range as a recording of its own, while collection goes on. */
int session_save(struct session *session, int64_t from_ns, int64_t to_ns, const char *path,
		 struct saved *saved, struct error *error);
/* Frees the rows that are older than a time. */
void session_forget_before(struct session *session, int64_t time_ns);

/* Checks that a recording could be written to a path, and leaves no file there. */
int session_check_path(const char *path, struct error *error);
/* Runs a command, and saves its output with the same care as a recording: see destination.h. */
int session_save_output(const char *const *command, const char *path, struct error *error);

/* Plugins. These functions are only for a live run. */

/* Every plugin that was found. Call plugin_load before you read a plugin's options. */
struct registry *session_registry(const struct session *session);
bool session_plugin_is_on(struct session *session, const struct plugin *plugin);
/* Turns a plugin on with the present values of its options. */
int session_enable_plugin(struct session *session, struct plugin *plugin, struct error *error);
void session_disable_plugin(struct session *session, const struct plugin *plugin);
/*
 * Runs just the chosen plugins from now on, and forgets the options that were set during the run.
 * If a plugin does not start, the others still do, and this fails. The choice must outlive the run.
 */
int session_choose_plugins(struct session *session, const struct plugin_choice *choice,
			   struct error *error);
/* Finds a text option by its name, in any plugin. Returns NULL if the run has ended. */
const struct lanetop_option *session_find_option(const struct session *session, const char *name,
						 struct plugin **owner);
/* The present value of one of the plugin's options. It is valid until the session is closed. */
const char *session_option(const struct session *session, const struct plugin *plugin,
			   const struct lanetop_option *option);
/*
 * Checks a value and sets the option to a copy of it. A plugin that is running gets it at once. If
 * the plugin refuses the new value, it runs on with the old one, and this fails.
 */
int session_set_option(struct session *session, struct plugin *plugin,
		       const struct lanetop_option *option, const char *value, struct error *error);
