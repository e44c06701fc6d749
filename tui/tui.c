/*
 * The screen's main loop: it waits for input or news, handles all the input, and then draws once.
 */
#include "tui/tui.h"

#include <poll.h>

#include "base/process/signals.h"
#include "base/system.h"
#include "tui/dispatch.h"
#include "tui/mouse.h"
#include "tui/pane_list.h"

/* The screen is redrawn this often at first, so that the first data appear quickly. */
#define FIRST_PERIOD_NS (150 * MS)
/* How soon to try again when a slow terminal has not caught up yet. */
#define RETRY_NS (50 * MS)
/* The screen of a process that was chosen from a machine is redrawn at least this often. */
#define PROCESS_REDRAW_NS (250 * MS)

static void take_session_signals(struct screen *screen)
{
	if (!session_handle_signals(screen->session))
		screen->ending = QUITS;
}

/*
 * Stays stopped until lanetop is in the foreground, or is asked to end. A shell's `kill` continues
 * a stopped job in the background, where it must end without waiting for the terminal.
 */
static void suspend(struct screen *screen)
{
	for (struct screen *each = screen; each; each = each->outer)
		session_suspend(each->session, true);
	while (terminal_stop_job()) {
		take_session_signals(screen);
		if (screen->ending || !terminal_is_in_background())
			break;
	}
	for (struct screen *each = screen; each; each = each->outer)
		session_suspend(each->session, false);
}

static void take_signals(struct screen *screen)
{
	take_session_signals(screen);
	if (!screen->ending && signals_take(SIGTSTP)) {
		terminal_give_back(screen->terminal);
		suspend(screen);
		if (!screen->ending)
			terminal_take_again(screen->terminal);
	}
	if (!screen->ending && signals_take(SIGWINCH))
		terminal_resize();
}

static void take_input(struct screen *screen, struct input input)
{
	struct ui *ui = screen->ui;
	/* Releasing the mouse button must not clear the message that pressing it has caused. */
	if (input.kind == INPUT_KEY || input.kind == INPUT_PRESS)
		ui->message.text[0] = '\0';
	if (input.kind != INPUT_KEY)
		mouse_take(screen, input);
	else if (ui->prompt.label)
		prompt_take_key(&ui->prompt, input.key, &ui->message);
	else if (keymap_action(&ui->keymap, input.key) != ACTION_COUNT)
		dispatch_action(screen, keymap_action(&ui->keymap, input.key));
	screen->is_drawn = false;
}

enum {
	WAIT_KEYS,
	WAIT_SIGNALS,
	WAIT_LEFT_ANSWER,
	WAIT_RIGHT_ANSWER,
	WAIT_END,
	WAIT_RECORDING,
	WAIT_COUNT
};

/* Handles everything but the keys that has woken the loop. */
static void take_news(struct screen *screen, struct pollfd *waits)
{
	if (waits[WAIT_KEYS].revents & (POLLHUP | POLLERR | POLLNVAL))
		screen->ending = QUITS;
	if (waits[WAIT_SIGNALS].revents)
		take_signals(screen);
	const char *why_stopped = session_take_recording_stop(screen->session);
	if (why_stopped)
		ui_warn(screen->ui, "%s", why_stopped);
	waits[WAIT_RECORDING].fd = session_recording_stopped_fd(screen->session);
	if (waits[WAIT_END].revents)
		waits[WAIT_END].fd = -1;
}

static void profile_process(struct screen *outer);

static void loop(struct screen *screen, int64_t redraw_ns)
{
	struct pollfd waits[WAIT_COUNT] = { { fileno(screen->terminal->in), POLLIN, 0 },
					    { signals_fd(), POLLIN, 0 },
					    { worker_fd(screen->sides[0].worker), POLLIN, 0 },
					    { worker_fd(screen->sides[1].worker), POLLIN, 0 },
					    { session_finished_fd(screen->session), POLLIN, 0 },
					    { session_recording_stopped_fd(screen->session), POLLIN,
					      0 } };
	bool is_behind = false;
	take_signals(screen);
	if (!screen->ending)
		screen_draw(screen);
	int64_t start_ns = clock_now_ns();
	for (int64_t due_ns = start_ns + MIN(redraw_ns, FIRST_PERIOD_NS); !screen->ending;) {
		int ready = poll(waits, WAIT_COUNT, clock_timeout_ms(due_ns));
		if (ready < 0)
			continue;
		take_news(screen, waits);
		/*
		 * The terminal's acknowledgement alone is no reason to draw, unless an update was
		 * skipped while the terminal was behind.
		 */
		bool must_draw = is_behind || ready > (waits[WAIT_KEYS].revents != 0) ||
				 clock_now_ns() >= due_ns;
		for (struct input input; !screen->ending && terminal_read(screen->terminal, &input);
		     must_draw = true) {
			take_input(screen, input);
			if (screen->to_profile.id)
				profile_process(screen);
		}
		if (!must_draw)
			continue;

		is_behind = terminal_is_behind(screen->terminal);
		for (int side = 0; is_behind && side < 2; side++)
			worker_take(screen->sides[side].worker, 0);
		if (!is_behind && !screen->ending)
			screen_draw(screen);
		int64_t growing_ns =
			MIN(redraw_ns, FIRST_PERIOD_NS + (clock_now_ns() - start_ns) / 3);
		int64_t period_ns = screen->run_state == RUN_FINISHED ? SECOND : growing_ns;
		due_ns = clock_now_ns() + (is_behind ? RETRY_NS : period_ns);
	}
}

/* Set the members up to `outer` first. Close the screen even after a failure. */
static int open_screen(struct screen *screen, const struct query *query, struct error *error)
{
	const struct tui_options *options = screen->options;
	selection_init(&screen->selection, query);
	screen->setup =
		(struct setup){ screen->session, screen->ui, options->analyses,
				options->analysis_count,
				.running = screen->outer ? options->full : options->running };
	screen->lanes = lanes_new(screen->store, &screen->selection);
	screen->tabs =
		tabs_new(&(struct pane){ .session = screen->session,
					 .store = screen->store,
					 .selection = &screen->selection,
					 .ui = screen->ui,
					 .layout = &screen->layout,
					 .output_fd = screen->outer ? -1 : options->output_fd });
	if (!screen->lanes || !screen->tabs)
		return error_no_memory(error);
	bool is_wide = screen->preferences.pane_has_focus = session_is_wide(screen->session);
	for (int side = 0; side < 2; side++) {
		int err = worker_new(screen->store, &screen->sides[side].worker);
		if (err)
			return error_set(error, err, "cannot start a thread: %s; check ulimit -u",
					 strerror(-err));
		screen->sides[side].pane = tabs_pane(screen->tabs, side      ? &pane_flame
								   : is_wide ? &pane_processes
									     : &pane_findings);
		screen->sides[side].pane->answer = worker_answer(screen->sides[side].worker);
	}
	return 0;
}

static void close_screen(struct screen *screen)
{
	/* The workers end first, because their queries may point into the selection. */
	worker_free(screen->sides[0].worker);
	worker_free(screen->sides[1].worker);
	tabs_free(screen->tabs);
	lanes_free(screen->lanes);
	selection_free(&screen->selection);
}

/*
 * Attaches to the chosen process with the full preset, and shows that run until the user goes back.
 * The outer run goes on meanwhile. If the process cannot be attached to, the outer run's data about
 * it are shown instead.
 */
static void profile_process(struct screen *outer)
{
	const struct tui_options *options = outer->options;
	struct task_def process = outer->to_profile;
	struct error error;
	outer->to_profile.id = 0;
	SCOPED(session_release) struct session *session = NULL;
	int err = session_start_beside(outer->session, process.pid, &options->full->plugins,
				       &session, &error);
	if (!err) {
		struct screen screen = { options, outer->terminal,        outer->ui,
					 session, session_store(session), .outer = outer };
		struct query query = { .to_ns = FOREVER,
				       .sources = session_sources(session),
				       .no_inline = options->query.no_inline,
				       .runtime_frames = options->query.runtime_frames,
				       .light_pct = options->query.light_pct,
				       .heavy_pct = options->query.heavy_pct };
		if (!(err = open_screen(&screen, &query, &error)))
			loop(&screen, MIN(options->redraw_ns, PROCESS_REDRAW_NS));
		outer->ending = screen.ending == QUITS ? QUITS : STAYS;
		close_screen(&screen);
	}
	if (!err)
		return;
	ui_warn(outer->ui, "This is only what the machine's run has, because: %s.", error.text);
	screen_lock(outer);
	const struct task *task = map_pointer(&outer->store->tasks_by_id, process.id);
	if (task)
		screen_show_process(outer, task);
	store_unlock(outer->store);
}

int tui_check_terminal(struct error *error)
{
	return terminal_check(error);
}

int tui_run(const struct tui_options *options, struct error *error)
{
	struct terminal terminal = { 0 };
	struct ui ui = { .images.chosen = options->pictures };
	struct screen screen = { options, &terminal, &ui, options->session,
				 .store = session_store(options->session) };
	keymap_build(&ui.keymap, options->keys);
	int err = open_screen(&screen, &options->query, error);
	if (!err && terminal_is_in_background())
		suspend(&screen);
	if (!err && !screen.ending &&
	    !(err = terminal_open(&terminal, options->mouse, options->escape_delay_ns, error))) {
		canvas_open(&ui.canvas, options->ascii || !terminal_has_blocks());
		loop(&screen, options->redraw_ns);
	}
	terminal_close(&terminal);
	close_screen(&screen);
	canvas_close(&ui.canvas);
	buffer_free(&ui.images.dots);
	map_free(&ui.keymap.actions);
	return err;
}
