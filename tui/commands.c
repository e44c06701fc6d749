/* Pauses, saves, exports, sends signals and quits, with the prompts and questions for that. */
#include "tui/commands.h"

#include <signal.h>

#include "base/system.h"
#include "base/text.h"
#include "query/tracks.h"
#include "symbols/sources.h"
#include "tui/pane_list.h"
#include "tui/save.h"

static void toggle_collection(struct screen *screen)
{
	session_toggle(screen->session);
	if (session_state(screen->session) == RUN_FINISHED)
		ui_warn(screen->ui, "The run has ended.");
}

static void take_snapshot(struct screen *screen)
{
	store_lock_read(screen->store);
	bool has_frames = track_of_run(screen->store, LANETOP_ROLE_FRAME) != NULL;
	store_unlock(screen->store);
	if (!has_frames || !session_ask_snapshot(screen->session)) {
		ui_warn(screen->ui,
			"A snapshot needs a running program that was launched with --preset gpu.");
		return;
	}
	screen_lock(screen);
	screen_follow_link(screen, &(struct pane_link){ .view = &view_draws });
	screen->preferences.pane_has_focus = true;
	store_unlock(screen->store);
}

static void toggle_overlay(struct screen *screen, enum overlay overlay)
{
	screen->overlay = screen->overlay == overlay ? OVERLAY_NONE : overlay;
	screen->overlay_list = screen->setup.list = (struct list){ 0 };
}

static void on_symbol_folders(void *user, const char *typed);

static void ask_for_path(struct screen *screen, const char *label,
			 void (*on_text)(void *user, const char *text), const char *text)
{
	prompt_open(&screen->ui->prompt,
		    (struct prompt){ label, on_text, screen,
				     .completion = on_text == on_symbol_folders ? COMPLETES_FOLDERS
										: COMPLETES_FILE },
		    text);
}

/* After a mistake the prompt opens again, so that the text need not be typed again. */
static void on_symbol_folders(void *user, const char *typed)
{
	struct screen *screen = user;
	SCOPED(buffer_free) struct buffer folders = { 0 };
	char folder[PATH_MAX];
	char path[PATH_MAX];
	for (const char *list = typed; list && text_split(&list, ":", folder, sizeof(folder));) {
		prompt_expand_path(folder, path);
		SCOPED(file_close) int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (fd < 0) {
			ui_warn(screen->ui, "Cannot use the folder %s: %m.", path);
			ask_for_path(screen, "Symbol folders", on_symbol_folders, typed);
			return;
		}
		buffer_printf(&folders, "%s%s", folders.size ? ":" : "", path);
	}
	if (typed)
		sources_set_symdirs(session_sources(screen->session), buffer_text(&folders));
	if (folders.size)
		ui_inform(screen->ui, "If a module still lacks names, the Notes tab says why.");
}

static void on_recording_name(void *user, const char *name)
{
	struct screen *screen = user;
	int64_t saved_ns = save_recording(screen->session, screen->ui, name);
	screen->saved_ns = MAX(screen->saved_ns, saved_ns);
}

static void on_export_name(void *user, const char *name)
{
	struct screen *screen = user;
	struct question question;
	screen_lock(screen);
	pane_question(screen_active_pane(screen), &question);
	store_unlock(screen->store);
	save_export(screen->session, screen->ui, name,
		    question.view ? question.view : &view_hotspots, &question.query,
		    screen->selection.baseline);
}

/* The default name is avoided if it could be the file that is being recorded or viewed. */
static const char *name_to_save_as(const struct session *session)
{
	return session_is_live(session) && !session_recording(session).path ? SESSION_DEFAULT_PATH
									    : "lanetop-saved.data";
}

static bool is_yes(int key)
{
	return key == 'y' || key == 'Y' || key == '\r';
}

static void ask_question(struct screen *screen, bool (*on_key)(void *user, int key),
			 const char *question)
{
	prompt_open(&screen->ui->prompt,
		    (struct prompt){ "", .user = screen, .on_key = on_key, .is_question = true },
		    question);
}

/* Returns how much of a live run is neither recorded nor saved. */
static int64_t unsaved_ns(const struct screen *screen)
{
	if (!screen || !session_is_live(screen->session) ||
	    session_recording(screen->session).state == RECORDING_ON)
		return 0;
	struct session_totals totals = session_totals(screen->session);
	return totals.end_ns - MAX(totals.begin_ns, screen->saved_ns);
}

static bool confirms_end(struct screen *screen, enum action repeated, int key)
{
	enum action action = keymap_action(&screen->ui->keymap, key);
	if (action == ACTION_SAVE)
		commands_act(screen, action);
	return action == repeated || is_yes(key);
}

static bool on_quit_answer(void *user, int key)
{
	struct screen *screen = user;
	screen->ending = confirms_end(screen, ACTION_QUIT, key) ? QUITS : STAYS;
	return true;
}

static bool on_leave_answer(void *user, int key)
{
	struct screen *screen = user;
	screen->ending = confirms_end(screen, ACTION_BACK, key) ? LEAVES : STAYS;
	return true;
}

void commands_end(struct screen *screen, bool quits)
{
	int64_t limit_ns = screen->options->confirm_quit_ns;
	int64_t own_ns = unsaved_ns(screen);
	int64_t outer_ns = quits ? unsaved_ns(screen->outer) : 0;
	int64_t seconds = MAX(own_ns, outer_ns) / SECOND;
	if (!limit_ns || MAX(own_ns, outer_ns) < limit_ns) {
		screen->ending = quits ? QUITS : LEAVES;
		return;
	}
	ask_question(screen, quits ? on_quit_answer : on_leave_answer,
		     FORMAT_PATH("%s and drop %jd:%02jd of unsaved data? y or %s does that, %s "
				 "saves, and any other key stays.",
				 quits ? "Quit" : "Go back", (intmax_t)seconds / 60,
				 (intmax_t)seconds % 60,
				 ui_key(screen->ui, quits ? ACTION_QUIT : ACTION_BACK).text,
				 ui_key(screen->ui, ACTION_SAVE).text));
}

static bool on_signal_answer(void *user, int key);

static void ask_about_signal(struct screen *screen, int signal)
{
	screen->signal = signal;
	ask_question(screen, on_signal_answer,
		     FORMAT_PATH("Send SIG%s to %s (%d)? y sends it, s chooses another signal, and "
				 "any other key cancels.",
				 sigabbrev_np(signal), screen->signalled.name,
				 screen->signalled.pid));
}

static void on_signal_name(void *user, const char *typed)
{
	struct screen *screen = user;
	int64_t number = 0;
	if (!typed)
		return;
	const char *name = strncasecmp(typed, "SIG", 3) == 0 ? typed + 3 : typed;
	bool is_number = parse_integer(typed, &number);
	for (int signal = 1; signal < NSIG; signal++)
		if (sigabbrev_np(signal) &&
		    (is_number ? number == signal : strcasecmp(sigabbrev_np(signal), name) == 0)) {
			ask_about_signal(screen, signal);
			return;
		}
	ui_warn(screen->ui, "No signal is named \"%s\", so none was sent.", typed);
}

static bool on_signal_answer(void *user, int key)
{
	struct screen *screen = user;
	const struct task_def *process = &screen->signalled;
	int err =
		is_yes(key) ? session_signal_process(screen->session, process, screen->signal) : 0;
	if (key == 's')
		prompt_open(&screen->ui->prompt,
			    (struct prompt){ "Signal, such as KILL, STOP, CONT or HUP",
					     on_signal_name, .user = screen },
			    "");
	else if (err == -ESRCH)
		ui_warn(screen->ui, "%s (%d) has ended, so no signal was sent.", process->name,
			process->pid);
	else if (err)
		ui_warn(screen->ui, "Cannot signal %s (%d): %s.", process->name, process->pid,
			strerror(-err));
	else if (is_yes(key))
		ui_inform(screen->ui, "Sent SIG%s to %s (%d).", sigabbrev_np(screen->signal),
			  process->name, process->pid);
	return true;
}

/* The process is taken from the rows as they were last drawn, and the question names it. */
static void offer_signal(struct screen *screen)
{
	screen_lock(screen);
	struct pane *pane = screen_pane(screen);
	grid_keep_current(&pane->grid);
	const struct task *task = pane->lane ? pane->lane->task : NULL;
	if (pane->has_focus)
		task = pane->type->process ? pane->type->process(pane) : NULL;
	screen->signalled = task ? task->process->def : (struct task_def){ 0 };
	store_unlock(screen->store);
	if (screen->run_state == RUN_FINISHED)
		ui_warn(screen->ui, "Signals can be sent only during a live run.");
	else if (!task || screen->overlay)
		ui_warn(screen->ui, "Choose a process or a thread first.");
	else
		ask_about_signal(screen, SIGTERM);
}

bool commands_act(struct screen *screen, enum action action)
{
	struct session *session = screen->session;
	if (action == ACTION_QUIT)
		commands_end(screen, true);
	else if (action == ACTION_SIGNAL)
		offer_signal(screen);
	else if (action == ACTION_SUSPEND)
		raise(SIGTSTP); /* The main loop catches it, and first releases the target's
				   threads. */
	else if (action == ACTION_REDRAW)
		canvas_redraw_all();
	else if (action == ACTION_COLLECT)
		toggle_collection(screen);
	else if (action == ACTION_SNAPSHOT)
		take_snapshot(screen);
	else if (action == ACTION_PTRACE)
		setup_use_ptrace(session, screen->ui);
	else if (action == ACTION_SYMBOLS)
		ask_for_path(screen, "Symbol folders", on_symbol_folders,
			     sources_symdirs(session_sources(session)));
	else if (action == ACTION_SAVE)
		ask_for_path(screen, "Save as", on_recording_name, name_to_save_as(session));
	else if (action == ACTION_EXPORT)
		ask_for_path(screen, "Export as (.csv .txt .html .pprof .trace .folded)",
			     on_export_name,
			     screen_active_pane(screen)->type == &pane_snapshot ? "frame.snapshot"
										: "lanetop.csv");
	else if (action == ACTION_SETUP && !session_is_live(session))
		ui_warn(screen->ui,
			"Setup is for a live run. Notes lists this recording's settings.");
	else if (action == ACTION_HELP || action == ACTION_SETUP)
		toggle_overlay(screen, action == ACTION_HELP ? OVERLAY_HELP : OVERLAY_SETUP);
	else
		return false;
	return true;
}
