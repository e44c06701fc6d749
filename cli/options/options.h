/* The result of parsing the command line. lanetop(1) describes the flags. */
#pragma once

#include "config/config.h"
#include "export/export.h"
#include "session/session.h"
#include "views/triggers/trigger.h"

/* Each command has a bit, so that a flag can say which commands accept it. */
#define FOR_LIVE 0x1U
#define FOR_LIST 0x2U
#define FOR_CONFIG 0x4U
#define FOR_DOCTOR 0x8U
#define FOR_RECORD 0x10U
#define FOR_VIEW 0x20U
#define FOR_REPORT 0x40U /* The export command has this bit too. */
#define FOR_DIFF 0x80U
#define FOR_STAT 0x100U

struct options;

struct command {
	const char *name;
	unsigned bit;
	bool takes_target; /* Its first operand begins a command line to launch. */
	size_t most_operands;
	const char *usage, *help;
	/* Returns the exit status, or a negative errno with the error set. */
	int (*run)(struct options *options, struct error *error);
	const char *examples; /* Each line is a command line, a tab, and what it does. */
};

/* One -e or --group flag, with the rate of the last -f or -c that came before it. */
struct sampled_event {
	const char *names;
	const char *rate; /* NULL if no -f or -c came before. */
	bool is_period, is_group;
};

struct given_filter {
	const struct flag *flag;
	const char *text; /* The flag and its value. */
};

struct options {
	const struct command *command;
	/* For a command that reads recordings, the operands are their paths. */
	VEC(const char *) operands;
	bool help, version;
	bool lacks_target; /* The command takes a target, and the user has named none. */
	struct config config;
	const char *config_file, *plugin_path, *symdirs, *probes, *replacements;

	struct session_options session;
	VEC(struct sampled_event) events;
	struct sampled_event rate; /* The last -f or -c so far. */

	bool headless;
	int64_t interval_ns;
	const char *input, *output;
	int64_t rotate_ns, keep;
	VEC(struct trigger) triggers;
	int64_t before_ns,
		after_ns; /* Each is -1 until flags_combine, if its flag was not given. */
	bool by_share, as_tree, with_source;
	double fail_above_pct; /* NaN if --fail-above was not given. */
	VEC(struct given_filter)
	filters;                 /* Those that count, in the order in which they were given. */
	const char *table_flags; /* The flags with `is_for_tables` that were given, or NULL. */
	const struct format *format;
	VEC(const struct view *) views;
	int64_t limit; /* -1 if --limit was not given. */
	struct query query;
	struct arena arena; /* Holds the joined lists, and the sets of ids in the query's filter. */
	cpu_set_t cpus;
};

/*
 * Adds a setting that comes from the flag `origin`. `setting` is "section.key", or
 * "section.key=value" if `value` is NULL. A key without a section belongs to the main section.
 */
void options_add_setting(struct options *options, const char *origin, const char *setting,
			 const char *value);
/* Only a command that looks up symbols calls this. The others accept any symfs setting. */
int options_check_symfs(const struct options *options, struct error *error);
/* Whether the command without a word prints views, instead of showing the screen. */
bool options_want_printing(const struct options *options);
void options_free(struct options *options);
/* The config must outlive the result. */
struct plugin_choice plugins_of_config(const struct config *config);
