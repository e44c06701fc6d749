/* Opens the screen over a live run. */
#include <fcntl.h>
#include <string.h>

#include "base/system.h"
#include "cli/session.h"
#include "tui/tui.h"

struct context {
	struct session session;
	const struct config *config;
};

static bool handle_signals(void *user)
{
	return session_handle_signals(&((struct context *)user)->session);
}

static const char *setting(void *user, const char *section, const struct lanetop_option *option)
{
	return config_value(((struct context *)user)->config, section, option);
}

static int open_command_output(struct launch_options *launch, struct error *error)
{
	int fd = file_open_temporary();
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
	struct config *config = &options->config;
	struct context context = { .config = config };
	struct session *session = &context.session;
	struct launch_options *launch = &options->target.launch;
	int status = tui_check_terminal(error);
	if (!status && launch->argv)
		status = open_command_output(launch, error);
	if (!status)
		status = session_start(session, options, false, error);
	if (!status) {
		struct tui_options screen = { .store = session->store,
					      .scheduler = session->scheduler,
					      .registry = &config->registry,
					      .query = options->query,
					      .output_fd = launch->stdout_fd,
					      .redraw_ns = config_number(config, "redraw"),
					      .escape_delay_ns =
						      config_number(config, "escape_delay"),
					      .ascii = config_number(config, "ascii"),
					      .mouse = config_number(config, "mouse"),
					      .setting = setting,
					      .handle_signals = handle_signals,
					      .user = &context };
		int err = tui_run(&screen, error);
		status = session_finish(session);
		status = err ? err : status;
	}
	session_close(session);
	file_close(&launch->stdout_fd);
	return status;
}
