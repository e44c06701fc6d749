/* Splits the command line into flags and operands, and then applies the settings. */
#include "cli/options/parse.h"

#include "base/nearest.h"
#include "base/text.h"
#include "cli/options/combine.h"
#include "cli/options/flags.h"
#include "config/resolve.h"
#include "tui/tui.h"

static bool is_spelled(const struct flag *flag, const char *word, size_t length)
{
	if (word[1] != '-')
		return flag->letter == word[1];
	return flag->name[0] && strlen(flag->name) == length - 2 &&
	       text_starts_with(word + 2, flag->name);
}

/* Abbreviations are not accepted, because a new flag could break a script that used one. */
static const struct flag *find_flag(const struct command *command, const char *word, size_t length,
				    struct error *error)
{
	bool is_for_others = false;
	struct nearest nearest = { .typed = word + strspn(word, "-") };
	for (const struct flag *flag = flags; flag->name || flag->help; flag++) {
		if (!flag->name)
			continue;
		bool applies = flag->commands & command->bit;
		if (applies && is_spelled(flag, word, length))
			return flag;
		is_for_others |= is_spelled(flag, word, length);
		if (applies && flag->name[0])
			nearest_offer(&nearest, flag->name);
	}
	bool means_file = command->bit & (FOR_VIEW | FOR_REPORT) &&
			  (word[1] == 'f' ||
			   (length == strlen("--file") && text_starts_with(word, "--file")));
	if (means_file)
		error_format(
			error,
			"%.*s does not go with `lanetop %s`; to name the recording, write -i FILE",
			(int)length, word, command->name);
	else if (is_for_others)
		error_format(error, "%.*s does not go with `lanetop %s`; see lanetop --help",
			     (int)length, word, command->usage);
	else if (strlen(word) == 2)
		error_format(error, "unknown flag %s; see lanetop --help", word);
	else
		error_format(
			error,
			"unknown flag %s; the nearest is --%s, and lanetop --help lists all flags",
			word, nearest.best);
	return NULL;
}

static void remember_flag(struct options *options, const struct flag *flag, const char *value)
{
	struct arena *arena = &options->arena;
	struct label name = flag_spelling(flag);
	const char *before = options->table_flags;
	VEC_KEEP_IF(given, &options->filters, given->flag != flag || flag->adds_up);
	if (flag->is_filter)
		arena->failed |=
			!VEC_PUSH(&options->filters,
				  (struct given_filter){
					  flag, arena_printf(arena, "%s %s", name.text, value) });
	if (flag->is_for_tables)
		options->table_flags = arena_printf(arena, "%s%s%s", text_or_empty(before),
						    before ? ", " : "", name.text);
}

/* Applies the flag at *next, and moves *next past the flag and its value. */
static int take_flag(struct options *options, char ***next, struct error *error)
{
	const char *word = *(*next)++;
	bool is_long = word[1] == '-';
	size_t length = is_long ? strcspn(word, "=") : 2;
	const struct flag *flag = find_flag(options->command, word, length, error);
	if (!flag)
		return -EUSAGE;

	const char *value = word[length] ? word + length + is_long : NULL;
	if (value && !flag->argument)
		return error_set(error, -EUSAGE, "%.*s takes no value; leave out '%s'", (int)length,
				 word, value);
	bool is_optional = flag->argument && flag->argument[0] == '[';
	bool takes_next = is_optional ? **next && text_list_has(flag->argument, "[|]", **next)
				      : flag->argument != NULL;
	if (!value && takes_next && !(value = *(*next)++))
		return error_set(error, -EUSAGE, "%s needs a value; write %s %s", word, word,
				 flag->argument);
	int err = flag->take ? flag->take(options, flag, value, error) : 0;
	if (!err)
		remember_flag(options, flag, value);
	if (err == -ENOMEM || options->arena.failed)
		return error_no_memory(error);
	return err ? error_set(error, err, "%.*s: %s", (int)length, word, error->text) : 0;
}

static const struct command *find_command(const struct command *commands, const char *word)
{
	for (const struct command *command = commands + 1; word && command->name; command++)
		if (strcmp(command->name, word) == 0)
			return command;
	return NULL;
}

static int take_words(const struct command *commands, struct options *options, char **next,
		      struct error *error)
{
	const struct command *command = options->command;
	bool flags_ended = false;
	int err = 0;
	while (!err && *next) {
		if (!flags_ended && strcmp(*next, "--") == 0) {
			flags_ended = true;
			next++;
		} else if (!flags_ended && (*next)[0] == '-' && (*next)[1]) {
			err = take_flag(options, &next, error);
		} else if (command->takes_target) {
			if (command == commands && !flags_ended && find_command(commands, *next))
				return error_set(error, -EUSAGE,
						 "'%s' must come before the options; to run a "
						 "program of that name, put -- before it",
						 *next);
			options->session.target.launch.argv = next;
			break;
		} else if (options->operands.count == command->most_operands) {
			err = error_set(error, -EUSAGE,
					"unexpected argument '%s'; the usage is `lanetop %s`",
					*next, command->usage);
		} else if (!VEC_PUSH(&options->operands, *next++)) {
			err = error_no_memory(error);
		}
	}
	return err;
}

/* Copies the settings that the session and the query need, and checks them. */
static int apply_settings(struct options *options, struct error *error)
{
	struct config *config = &options->config;
	struct session_options *session = &options->session;
	struct query *query = &options->query;
	session->reader.limit_bytes = (size_t)config_number(config, "memory_limit");
	session->reader.demangle = config_number(config, "demangle");
	session->run.symbol_paths =
		(struct symbol_paths){ config_text(config, "symfs"), config_text(config, "symdir"),
				       config_number(config, "debuginfod") };
	session->run.reads_runtimes = config_number(config, "runtimes");
	session->run.overhead_pct = (double)MAX(config_number(config, "overhead"), 0) / 100;
	session->run.may_use_whole_cpus = config_number(config, "whole_cpus");
	session->run.may_use_bpf = config_number(config, "bpf_switches");
	session->registry = &config->registry;
	session->choice = plugins_of_config(config);
	session->target.hides_arguments = !config_number(config, "command_lines");
	session->reader.from_ns = query->from_ns;
	session->reader.to_ns = query->to_ns;
	query->light_pct = config_number(config, "light_load");
	query->heavy_pct = config_number(config, "heavy_load");
	if (query->light_pct > query->heavy_pct)
		return error_set(error, -EUSAGE,
				 "light_load (%d) is above heavy_load (%d); change one of them",
				 (int)query->light_pct, (int)query->heavy_pct);
	return 0;
}

int options_parse(char **argv, const struct command *commands, struct options *options,
		  struct error *error)
{
	struct target_options target = { .inherit = true,
					 .launch = { .stdout_fd = -1, .stderr_fd = -1 } };
	*options = (struct options){
		commands,       .session.target = target, .limit = -1,          .before_ns = -1,
		.after_ns = -1, .query.to_ns = FOREVER,   .fail_above_pct = NAN
	};
	char **next = argv + (argv[0] != NULL);
	if (find_command(commands, *next))
		options->command = find_command(commands, *next++);
	int err = take_words(commands, options, next, error);
	if (err || options->help || options->version)
		return err;

	VEC_EACH(given, &options->filters)
		filter_describe(&options->query.filter, given->text, &options->arena);
	options->config.keys = (struct section){ "keys", action_options, ACTION_COUNT, keys_check };
	err = flags_combine(options, error);
	if (!err)
		err = config_read_files(&options->config, options->config_file, error);
	if (!err)
		err = config_resolve(&options->config, error);
	return err ? err : apply_settings(options, error);
}
