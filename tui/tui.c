/* The screen's loop: take all input, ask the pane's question, draw. */
#include <poll.h>
#include <stdarg.h>
#include <string.h>

#include "base/signals.h"
#include "base/system.h"
#include "tui/screen.h"

/* A quick answer is worth waiting for, so that the pane and the lanes change together. */
#define ANSWER_WAIT_MS 25
#define FIRST_PERIOD_NS (150 * MS)

void screen_say(struct screen *screen, bool bad, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(screen->message.text, sizeof(screen->message.text), format, arguments);
	va_end(arguments);
	screen->message_is_bad = bad;
}

struct label screen_key(const struct screen *screen, enum action action)
{
	return keymap_keys(&screen->keymap, action, true);
}

static void place_everything(struct screen *screen)
{
	struct rect all = screen->layout.all;
	screen->layout = layout_compute(all.height, all.width, &screen->preferences);
	viewport_update(&screen->view,
			(struct span){ screen->store->begin_ns, screen->store->end_ns },
			screen->layout.columns);
}

void screen_lock(struct screen *screen)
{
	/* Before the lock: once the run has finished, the store is complete. */
	const struct scheduler *scheduler = screen->options->scheduler;
	enum run_state state = scheduler ? scheduler_state(scheduler) : RUN_FINISHED;
	store_lock_read(screen->store);
	place_everything(screen);
	if (state == RUN_FINISHED && screen->view.live) {
		viewport_fit(&screen->view, screen->view.run);
		viewport_go_to_column(&screen->view, 0);
	}
	screen->run_state = state;
	lanes_build(screen);
	screen->preferences.lanes_shown =
		MAX(screen->preferences.lanes_shown, (int)screen->lanes.shown.count);
	place_everything(screen);
	lanes_fit(&screen->lanes, screen->layout.lanes.height);
}

void screen_unlock(struct screen *screen)
{
	store_unlock(screen->store);
}

static void draw_too_small(struct screen *screen)
{
	static const char *const lines[] = { "Too small", "lanetop needs 40x10",
					     "and is still collecting" };
	for (int i = 0; i < (int)COUNT_OF(lines) - (screen->run_state != RUN_COLLECTING); i++) {
		struct pen pen = pen_at(&screen->canvas, screen->layout.all, i);
		pen_put(&pen, i ? PLAIN : WARNING | BOLD, lines[i]);
	}
}

void screen_ask(struct screen *screen)
{
	if (panes_ask(screen))
		poll(&(struct pollfd){ worker_fd(screen->panes.worker), POLLIN, 0 }, 1,
		     ANSWER_WAIT_MS);
	panes_take_answer(screen);
}

static void draw(struct screen *screen)
{
	screen->layout.all = canvas_begin_frame();
	screen_lock(screen);
	screen_ask(screen);
	if (screen->layout.too_small)
		draw_too_small(screen);
	if (!screen->layout.too_small && !screen->overlay) {
		timeline_draw(screen);
		panes_draw(screen);
	}
	header_draw(screen);
	footer_draw(screen);
	screen_unlock(screen);
	if (screen->overlay && !screen->layout.too_small)
		screen->overlay->draw(screen, screen->layout.body);
	if (canvas_end_frame())
		terminal_ask_receipt(&screen->terminal);
}

static void take_signals(struct screen *screen)
{
	screen->quit |= !screen->options->handle_signals(screen->options->user);
	if (signals_take(SIGTSTP))
		terminal_suspend(&screen->terminal);
	if (signals_take(SIGWINCH))
		terminal_resize();
}

enum {
	WAIT_KEYS,
	WAIT_SIGNALS,
	WAIT_ANSWER,
	WAIT_END,
	WAIT_WRITER,
	WAIT_COUNT
};

static void loop(struct screen *screen)
{
	const struct tui_options *options = screen->options;
	struct pollfd waits[WAIT_COUNT] = {
		{ fileno(screen->terminal.in), POLLIN, 0 },
		{ signals_fd(), POLLIN, 0 },
		{ worker_fd(screen->panes.worker), POLLIN, 0 },
		{ options->scheduler ? scheduler_finished_fd(options->scheduler) : -1, POLLIN, 0 },
		{ options->writer ? writer_stopped_fd(options->writer) : -1, POLLIN, 0 }
	};
	bool skips = false;
	take_signals(screen);
	draw(screen);
	/* The first data come soon, and should not wait for a slow pace. */
	int64_t start_ns = clock_now_ns();
	for (int64_t due_ns = start_ns + MIN(options->redraw_ns, FIRST_PERIOD_NS); !screen->quit;) {
		int ready = poll(waits, WAIT_COUNT, clock_timeout_ms(due_ns));
		if (ready < 0)
			continue;
		screen->quit |= (waits[WAIT_KEYS].revents & (POLLHUP | POLLERR | POLLNVAL)) != 0;
		if (waits[WAIT_SIGNALS].revents || waits[WAIT_WRITER].revents)
			take_signals(screen);
		if (waits[WAIT_WRITER].revents) {
			waits[WAIT_WRITER].fd = -1;
			screen_say(screen, true, "%s",
				   writer_state(options->writer) == WRITER_FAILED
					   ? writer_problem(options->writer)
					   : "The recording has reached its size limit.");
		}
		if (waits[WAIT_END].revents)
			waits[WAIT_END].fd = -1;
		/* A receipt alone is no reason for a frame, unless one has been held back. */
		bool has_news = skips || ready > (waits[WAIT_KEYS].revents != 0) ||
				clock_now_ns() >= due_ns;
		for (struct input input; !screen->quit && terminal_read(&screen->terminal, &input);
		     has_news = true)
			screen_take_input(screen, input);
		if (!has_news)
			continue;

		skips = terminal_is_backed_up(&screen->terminal);
		if (skips)
			panes_take_answer(screen);
		else if (!screen->quit)
			draw(screen);
		int64_t period_ns =
			MIN(options->redraw_ns, FIRST_PERIOD_NS + (clock_now_ns() - start_ns) / 3);
		due_ns = clock_now_ns() + (skips                               ? 50 * MS
					   : screen->run_state == RUN_FINISHED ? SECOND
									       : period_ns);
	}
}

int tui_run(const struct tui_options *options, struct error *error)
{
	struct screen screen = { .options = options, .store = options->store, .press_column = -1 };
	for (enum action action = 0; action < ACTION_COUNT; action++)
		screen.keymap.bound[action] =
			options->setting(options->user, "keys", &action_options[action]);
	keymap_build(&screen.keymap);
	viewport_init(&screen.view);
	if (options->query.from_ns || options->query.to_ns != FOREVER)
		viewport_set_range(&screen.view,
				   (struct span){ options->query.from_ns, options->query.to_ns });

	int err = panes_open(&screen);
	if (err)
		error_format(error, "cannot start a thread: %s; check ulimit -u", strerror(-err));
	else
		err = terminal_open(&screen.terminal, options->mouse, options->escape_delay_ns,
				    error);
	if (!err) {
		canvas_open(&screen.canvas, options->ascii || !terminal_has_blocks());
		loop(&screen);
	}
	terminal_close(&screen.terminal);
	panes_close(&screen.panes);
	lanes_free(&screen.lanes);
	setup_free(screen.setup);
	canvas_close(&screen.canvas);
	map_free(&screen.keymap.actions);
	return err;
}
