/* The command line, checked and taken apart. See lanetop(1). */
#ifndef CLI_OPTIONS_OPTIONS_H
#define CLI_OPTIONS_OPTIONS_H

#include "config/config.h"
#include "export/export.h"
#include "scheduler/scheduler.h"

/* The commands, as bits, so that an option can say which of them take it. */
#define FOR_LIVE 0x1U
#define FOR_LIST 0x2U
#define FOR_CONFIG 0x4U
#define FOR_DOCTOR 0x8U
#define FOR_RECORD 0x10U
#define FOR_VIEW 0x20U
#define FOR_REPORT 0x40U /* and export */
#define FOR_DIFF 0x80U
#define FOR_STAT 0x100U

struct options;

struct command {
	const char *name;
	unsigned bit;
	bool takes_target; /* its first operand starts a command to launch */
	size_t most_operands;
	const char *usage, *help;
	/* Returns the exit status, or a negative errno with the error set. */
	int (*run)(struct options *options, struct error *error);
};

/* -f and -c apply to the -e that follow them. */
struct sampled_event {
	const char *names;
	const char *rate; /* NULL if none came before it */
	bool is_period, is_group;
};

struct options {
	const struct command *command;
	VEC(const char *) operands;
	bool help, version;
	struct config config;
	const char *config_file;
	struct buffer plugin_path, symdirs, processes, threads;

	struct target_options target;
	struct scheduler_options run;
	VEC(struct sampled_event) events;
	struct sampled_event rate;

	bool headless;
	int64_t interval_ns;
	const char *input, *output;
	const char *recording;
	int64_t size_limit_bytes;
	int64_t rotate_ns, keep;
	bool by_share, as_tree;
	const struct format *format;
	VEC(const struct view *) views;
	int64_t limit; /* -1 if not given */
	struct query query;
	cpu_set_t cpus;
};

struct flag {
	const char *name; /* NULL for a heading of the help */
	char letter;
	unsigned commands;
	const char *argument; /* NULL if it takes none; "[a|b]" if it may take one of those words */
	const char *help;     /* NULL for another spelling of the one before */
	/* The error is the reason alone; the caller adds the flag. */
	int (*take)(struct options *options, const struct flag *flag, const char *value,
		    struct error *error);
	const char *setting; /* "section.key", and "=value" for a flag without an argument */
	size_t field;        /* where in the options the value goes */
};

/* Each ends with a zeroed entry. */
extern const struct command commands[];
extern const struct flag flags[];

/* Also reads the settings. Free the options whatever it returns. */
int options_parse(char **argv, struct options *options, struct error *error);
/* Readies the lookups of lines and names. With `waits`, a download is waited for. */
int options_open_sources(struct options *options, bool waits, struct error *error);
void options_free(struct options *options);
/* flags.c: `setting` is "section.key", or with a NULL value "section.key=value". */
int flags_add_setting(struct options *options, const char *origin, const char *setting,
		      const char *value, struct error *error);
/* combine.c: checks the flags against each other, and turns what they gathered into settings. */
int flags_combine(struct options *options, struct error *error);
struct label flag_spelling(const struct flag *flag);

#endif
