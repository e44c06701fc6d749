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

static void take_signals(struct screen *screen)
{
	screen->quit |= !session_handle_signals(screen->session);
	if (signals_take(SIGTSTP))
		terminal_suspend(&screen->terminal);
	if (signals_take(SIGWINCH))
		terminal_resize();
}

static void take_input(struct screen *screen, struct input input)
{
	struct ui *ui = &screen->ui;
	/* Releasing the mouse button must not clear the message that pressing it has caused. */
	if (input.kind == INPUT_KEY || input.kind == INPUT_PRESS)
		ui->message.text[0] = '\0';
	if (input.kind != INPUT_KEY && !ui->prompt.label)
		mouse_take(screen, input);
	else if (input.kind == INPUT_KEY && ui->prompt.label)
		prompt_take_key(&ui->prompt, input.key);
	else if (input.kind == INPUT_KEY && keymap_action(&ui->keymap, input.key) != ACTION_COUNT)
		dispatch_action(screen, keymap_action(&ui->keymap, input.key));
}

enum {
	WAIT_KEYS,
	WAIT_SIGNALS,
	WAIT_ANSWER,
	WAIT_END,
	WAIT_RECORDING,
	WAIT_COUNT
};

/* Handles everything but the keys that has woken the loop. */
static void take_news(struct screen *screen, struct pollfd *waits)
{
	screen->quit |= (waits[WAIT_KEYS].revents & (POLLHUP | POLLERR | POLLNVAL)) != 0;
	if (waits[WAIT_SIGNALS].revents)
		take_signals(screen);
	const char *why_stopped = session_take_recording_stop(screen->session);
	if (why_stopped)
		ui_warn(&screen->ui, "%s", why_stopped);
	waits[WAIT_RECORDING].fd = session_recording_stopped_fd(screen->session);
	if (waits[WAIT_END].revents)
		waits[WAIT_END].fd = -1;
}

static void loop(struct screen *screen, int64_t redraw_ns)
{
	struct pollfd waits[WAIT_COUNT] = { { fileno(screen->terminal.in), POLLIN, 0 },
					    { signals_fd(), POLLIN, 0 },
					    { worker_fd(screen->worker), POLLIN, 0 },
					    { session_finished_fd(screen->session), POLLIN, 0 },
					    { session_recording_stopped_fd(screen->session), POLLIN,
					      0 } };
	bool is_behind = false;
	take_signals(screen);
	screen_draw(screen);
	int64_t start_ns = clock_now_ns();
	for (int64_t due_ns = start_ns + MIN(redraw_ns, FIRST_PERIOD_NS); !screen->quit;) {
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
		for (struct input input; !screen->quit && terminal_read(&screen->terminal, &input);
		     must_draw = true)
			take_input(screen, input);
		if (!must_draw)
			continue;

		is_behind = terminal_is_behind(&screen->terminal);
		if (is_behind)
			worker_take(screen->worker, 0);
		else if (!screen->quit)
			screen_draw(screen);
		int64_t growing_ns =
			MIN(redraw_ns, FIRST_PERIOD_NS + (clock_now_ns() - start_ns) / 3);
		int64_t period_ns = screen->run_state == RUN_FINISHED ? SECOND : growing_ns;
		due_ns = clock_now_ns() + (is_behind ? RETRY_NS : period_ns);
	}
}

static int open_screen(struct screen *screen, const struct tui_options *options,
		       struct error *error)
{
	keymap_build(&screen->ui.keymap, options->keys);
	selection_init(&screen->selection, &options->query);
	screen->setup = (struct setup){ .session = screen->session, .ui = &screen->ui };
	int err = worker_new(screen->store, &screen->worker);
	if (err)
		return error_set(error, err, "cannot start a thread: %s; check ulimit -u",
				 strerror(-err));
	screen->lanes = lanes_new(screen->store, &screen->selection);
	screen->tabs = tabs_new(&(struct pane){ .session = screen->session,
						.store = screen->store,
						.selection = &screen->selection,
						.ui = &screen->ui,
						.layout = &screen->layout,
						.answer = worker_answer(screen->worker),
						.output_fd = options->output_fd });
	if (!screen->lanes || !screen->tabs)
		return error_no_memory(error);
	tabs_select(screen->tabs, &pane_findings);
	return terminal_open(&screen->terminal, options->mouse, options->escape_delay_ns, error);
}

int tui_check_terminal(struct error *error)
{
	return terminal_check(error);
}

int tui_run(const struct tui_options *options, struct error *error)
{
	struct screen screen = { options->session, .store = session_store(options->session) };
	int err = open_screen(&screen, options, error);
	if (!err) {
		canvas_open(&screen.ui.canvas, options->ascii || !terminal_has_blocks());
		loop(&screen, options->redraw_ns);
	}
	terminal_close(&screen.terminal);
	/* The worker ends first, because its query may point into the selection. */
	worker_free(screen.worker);
	tabs_free(screen.tabs);
	lanes_free(screen.lanes);
	selection_free(&screen.selection);
	canvas_close(&screen.ui.canvas);
	map_free(&screen.ui.keymap.actions);
	return err;
}
