/* Opens the screen: over a live run, or for lanetop view over a recording. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/system.h"
#include "cli/commands.h"
#include "cli/run.h"
#include "tui/tui.h"

struct context {
	struct session session;
	const struct config *config;
};

static bool handle_signals(void *user)
{
	struct session *session = &((struct context *)user)->session;
	session_tell_recording_stopped(session, false);
	return session_handle_signals(session);
}

static const char *setting(void *user, const char *section, const struct lanetop_option *option)
{
	return config_value(((struct context *)user)->config, section, option);
}

static int show(struct options *options, struct context *context, struct error *error)
{
	struct config *config = &options->config;
	struct session *session = &context->session;
	struct tui_options screen = { .store = session->store,
				      .scheduler = session->scheduler,
				      .writer = session->writer,
				      .recording = options->recording,
				      .registry = &config->registry,
				      .query = options->query,
				      .output_fd = options->target.launch.stdout_fd,
				      .redraw_ns = config_number(config, "redraw"),
				      .escape_delay_ns = config_number(config, "escape_delay"),
				      .ascii = config_number(config, "ascii"),
				      .mouse = config_number(config, "mouse"),
				      .setting = setting,
				      .handle_signals = handle_signals,
				      .user = context };
	return tui_run(&screen, error);
}

static int open_command_output(struct launch_options *launch, struct error *error)
{
	int fd = file_open_scratch();
	if (fd < 0)
		return error_set(error, fd,
				 "cannot make a file for the command's output: %s; set TMPDIR to a "
				 "folder that you can write",
				 strerror(-fd));
	fcntl(fd, F_SETFL, O_APPEND);
	launch->stdout_fd = launch->stderr_fd = fd;
	launch->background = true;
	return 0;
}

int run_screen(struct options *options, struct error *error)
{
	struct context context = { .config = &options->config };
	struct launch_options *launch = &options->target.launch;
	options->recording = options->output ? options->output : options->recording;
	int status = tui_check_terminal(error);
	if (!status)
		status = options_open_sources(options, false, error);
	if (!status && launch->argv)
		status = open_command_output(launch, error);
	if (!status)
		status = session_start(&context.session, options, KEEP_NEWEST, error);
	if (!status) {
		int err = show(options, &context, error);
		status = session_finish(&context.session, err ? &(struct error){ 0 } : error);
		status = err ? err : status;
	}
	session_close(&context.session);
	file_close(&launch->stdout_fd);
	return status;
}

int command_view(struct options *options, struct error *error)
{
	struct context context = { .config = &options->config };
	int err = load_input(options, &context.session.store, error);
	if (!err && !isatty(STDOUT_FILENO))
		err = error_set(error, -ENOTTY,
				"view needs a terminal; use `lanetop report` to print");
	if (!err)
		err = tui_check_terminal(error);
	if (!err)
		err = options_open_sources(options, false, error);
	if (!err) {
		session_catch_signals();
		err = show(options, &context, error);
	}
	session_close(&context.session);
	return err;
}
