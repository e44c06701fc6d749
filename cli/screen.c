/* Gives the screen its session and its settings. */
#include "cli/screen.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/system.h"
#include "cli/load.h"
#include "cli/run.h"
#include "tui/tui.h"

static int show(struct options *options, struct session *session, struct error *error)
{
	const struct config *config = &options->config;
	struct tui_options screen = { .session = session,
				      .query = options->query,
				      .output_fd = options->session.target.launch.stdout_fd,
				      .redraw_ns = config_number(config, "redraw"),
				      .escape_delay_ns = config_number(config, "escape_delay"),
				      .ascii = config_number(config, "ascii"),
				      .mouse = config_number(config, "mouse") };
	for (size_t i = 0; i < ACTION_COUNT; i++)
		screen.keys[i] = config_value(config, "keys", &action_options[i]);
	screen.query.sources = session_sources(session);
	int err = tui_run(&screen, error);
	int status = session_finish(session, err ? &(struct error){ 0 } : error);
	return err ? err : status;
}

/* The command must not write over the screen, so its output goes to a file that a pane shows. */
static int open_command_output(struct launch_options *launch, struct error *error)
{
	int fd = file_open_scratch();
	if (fd < 0)
		return error_set(error, fd,
				 "cannot make a file for the command's output: %s; set TMPDIR to a "
				 "folder that you can write to",
				 strerror(-fd));
	fcntl(fd, F_SETFL, O_APPEND);
	launch->stdout_fd = launch->stderr_fd = fd;
	launch->background = true;
	return 0;
}

int run_screen(struct options *options, struct error *error)
{
	struct session *session = NULL;
	struct launch_options *launch = &options->session.target.launch;
	if (options->output)
		options->session.recording = options->output;
	int status = tui_check_terminal(error);
	if (!status)
		status = options_check_symfs(options, error);
	if (!status && launch->argv)
		status = open_command_output(launch, error);
	if (!status)
		status = run_start(options, RETAIN_NEWEST, &session, error);
	if (!status)
		status = show(options, session, error);
	session_close(session);
	file_close(&launch->stdout_fd);
	return status;
}

int command_view(struct options *options, struct error *error)
{
	struct session *session = NULL;
	int err = load_recording(options, options->operands.items[0], &session, error);
	if (!err && !isatty(STDOUT_FILENO))
		err = error_set(error, -ENOTTY,
				"view needs a terminal; use `lanetop report` to print");
	if (!err)
		err = tui_check_terminal(error);
	if (!err)
		err = options_check_symfs(options, error);
	if (!err) {
		session_catch_signals();
		err = show(options, session, error);
	}
	session_close(session);
	return err;
}
