/* A session over a live run of `sleep`, with a plugin that the test defines, and over its file. */
#include "session/session.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/unit/unit.h"

#define REFUSED_LEVEL 7

static int64_t level_in_use;

static int32_t open_plugin(const struct lanetop_host *host, void **state)
{
	(void)state;
	if (host->option_number(host, "level") == REFUSED_LEVEL)
		return -EIO;
	level_in_use = host->option_number(host, "level");
	return 0;
}

static const char *configured_level(const void *user, const char *plugin,
				    const struct lanetop_option *option)
{
	assert_string_equal(plugin, "probe");
	assert_string_equal(option->name, "level");
	return user;
}

static struct lanetop_option level = { sizeof(level), LANETOP_OPTION_INTEGER, "level", "0", "",
				       .max = 9 };
static struct plugin probe = { .name = "probe",
			       .path = "",
			       .tried = true,
			       .abi = { .name = "probe", .open = open_plugin },
			       .options = { &level, 1, 1 } };

static struct session_options options_with_level(const char *value)
{
	static char *const command[] = { "sleep", "60", NULL };
	static struct plugin *const plugins[] = { &probe };
	return (struct session_options){ .reader = { 16 * MIB, .to_ns = FOREVER },
					 .run.symbol_paths = { "", "" },
					 .target = { .launch = { command, environ, -1, -1 },
						     .inherit = true },
					 .choice = { plugins, 1, configured_level, value } };
}

/* A live session catches signals that should end the other tests. */
static int restore_signals(void **state)
{
	(void)state;
	static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGPIPE, SIGXFSZ };
	for (size_t i = 0; i < COUNT_OF(caught); i++)
		signal(caught[i], SIG_DFL);
	return 0;
}

TEST(a_plugin_runs_on_with_its_old_value_if_the_new_one_fails)
{
	struct session_options options = options_with_level("1");
	struct session *session = NULL;
	struct error error;
	assert_int_equal(session_start(&options, &session, &error), 0);
	assert_int_equal(level_in_use, 1);
	assert_int_equal(session_set_option(session, &probe, &level, "2", &error), 0);
	assert_int_equal(level_in_use, 2);

	assert_int_equal(session_set_option(session, &probe, &level, "10", &error), -EUSAGE);
	level_in_use = 0;
	assert_int_not_equal(session_set_option(session, &probe, &level, "7", &error), 0);
	assert_int_equal(level_in_use, 2);
	assert_string_equal(session_option(session, &probe, &level), "2");
	assert_true(session_plugin_is_on(session, &probe));

	/* Setting an option of a plugin that is off does not start the plugin. */
	session_disable_plugin(session, &probe);
	assert_int_equal(session_set_option(session, &probe, &level, "3", &error), 0);
	assert_false(session_plugin_is_on(session, &probe));
	assert_int_equal(session_enable_plugin(session, &probe, &error), 0);
	assert_int_equal(level_in_use, 3);
	assert_int_equal(session_finish(session, &error), 0);
	session_close(session);
}

TEST(a_run_with_no_working_plugin_does_not_start)
{
	struct session_options options = options_with_level("7");
	struct session *session = NULL;
	struct error error;
	assert_int_equal(session_start(&options, &session, &error), -ENOEXEC);
	assert_non_null(strstr(error.text, "probe"));
	assert_null(session_warning(session, 0));
	session_close(session);
}

TEST(a_recorded_run_opens_as_a_finished_session)
{
	char folder[] = "/tmp/lanetop-session-XXXXXX";
	char path[64];
	snprintf(path, sizeof(path), "%s/run.data", mkdtemp(folder));
	struct session_options options = options_with_level("1");
	struct session *session = NULL;
	struct error error;
	options.recording = path;
	assert_int_equal(session_start(&options, &session, &error), 0);
	assert_true(session_is_live(session));
	assert_int_equal(session_recording(session).state, RECORDING_ON);
	assert_null(session_take_recording_stop(session));
	assert_int_equal(session_finish(session, &error), 0);
	assert_int_equal(session_state(session), RUN_FINISHED);
	int64_t end_ns = session_totals(session).end_ns;
	session_close(session);

	assert_int_equal(session_open(&options, path, &session, &error), 0);
	assert_int_equal(session_totals(session).end_ns, end_ns);
	assert_false(session_is_live(session));
	session_toggle(session);
	session_sync(session);
	assert_false(session_ask_snapshot(session));
	assert_int_equal(session_state(session), RUN_FINISHED);
	assert_int_equal(session_recording(session).state, RECORDING_OFF);
	assert_int_equal(session_finished_fd(session), -1);
	assert_int_equal(session_recording_stopped_fd(session), -1);
	session_close(session);

	assert_int_equal(unlink(path) | rmdir(folder), 0);
	assert_int_equal(session_open(&options, path, &session, &error), -ENOENT);
	session_close(session);
}

GROUP(session,
      cmocka_unit_test_teardown(a_plugin_runs_on_with_its_old_value_if_the_new_one_fails,
				restore_signals),
      cmocka_unit_test_teardown(a_run_with_no_working_plugin_does_not_start, restore_signals),
      cmocka_unit_test_teardown(a_recorded_run_opens_as_a_finished_session, restore_signals));
