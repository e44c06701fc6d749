/* Gives the screen its session and its settings. */
#include "cli/screen.h"

#include "base/option.h"
#include "base/system.h"
#include "cli/analyses.h"
#include "cli/run.h"

/* A recording has no budget unless it is given one, because scripts rely on getting every event. */
#define SCREEN_OVERHEAD_PCT 5

static struct tui_options settings_of(const struct options *options)
{
	const struct config *config = &options->config;
	struct tui_options screen = { .query = options->query,
				      .output_fd = -1,
				      .redraw_ns = config_number(config, "redraw"),
				      .escape_delay_ns = config_number(config, "escape_delay"),
				      .frame_budget_ns = config_number(config, "frame_budget"),
				      .confirm_quit_ns = config_number(config, "confirm_quit"),
				      .pictures = (int)config_number(config, "pictures"),
				      .ascii = config_number(config, "ascii"),
				      .mouse = config_number(config, "mouse") };
	for (size_t i = 0; i < ACTION_COUNT; i++)
		screen.keys[i] = config_value(config, "keys", &action_options[i]);
	return screen;
}

static int show(struct tui_options screen, struct session *session, struct error *error)
{
	screen.session = session;
	screen.query.sources = session_sources(session);
	int err = tui_run(&screen, error);
	int status = session_finish(session, err ? &(struct error){ 0 } : error);
	return err ? err : status;
}

static int check_screen(const struct options *options, struct error *error)
{
	int err = tui_check_terminal(error);
	return err ? err : options_check_symfs(options, error);
}

int run_screen(struct options *options, struct error *error)
{
	struct launch_options *launch = &options->session.target.launch;
	if (options->output)
		options->session.recording = options->output;
	if (!options->session.recording &&
	    config_number(&options->config, "overhead") == BUDGET_AUTO)
		options->session.run.overhead_pct = SCREEN_OVERHEAD_PCT;
	struct tui_options screen = settings_of(options);
	SCOPED(analyses_free) struct analyses analyses = { 0 };
	int status = check_screen(options, error);
	if (status || (status = analyses_find(&options->config, &analyses, &screen, error)))
		return status;
	/*
	 * The command must not write over the screen, so its output goes to a file that a pane
	 * shows.
	 */
	SCOPED(file_close) int fd = launch->argv ? file_open_scratch() : -1;
	if (launch->argv && fd < 0)
		return error_set(error, fd,
				 "cannot make a file for the command's output: %s; set TMPDIR to a "
				 "folder that you can write to",
				 strerror(-fd));
	if (launch->argv)
		fcntl(fd, F_SETFL, O_APPEND);
	launch->stdout_fd = launch->stderr_fd = screen.output_fd = fd;
	options->session.run.has_screen = true;
	launch->background = launch->argv != NULL;
	SCOPED(session_release) struct session *session = NULL;
	status = run_start(options, RETAIN_NEWEST, &session, error);
	return status ? status : show(screen, session, error);
}

int command_view(struct options *options, struct error *error)
{
	SCOPED(session_release) struct session *session = NULL;
	int err = run_load(options, options->operands.items[0], &session, error);
	if (!err && !isatty(STDOUT_FILENO))
		return error_set(error, -ENOTTY,
				 "view needs a terminal; use `lanetop report` to print");
	if (err || (err = check_screen(options, error)))
		return err;
	session_catch_signals();
	return show(settings_of(options), session, error);
}
