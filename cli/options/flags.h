/* The table of flags. It drives both the parser and --help. */
#pragma once

#include "cli/options/options.h"

struct flag {
	const char *name; /* "" if there is no long form, and NULL for a heading of the help. */
	char letter;
	unsigned commands; /* The FOR_ bits of the commands that accept the flag. */
	/* The name of the value, or NULL. "[a|b]" means that one of those words may follow. */
	const char *argument;
	const char *help; /* NULL for another spelling of the previous flag. */
	/* Optional. Its error gives only the reason; the caller puts the flag's name in front. */
	int (*take)(struct options *options, const struct flag *flag, const char *value,
		    struct error *error);
	const char *setting; /* "section.key", or "section.key=value" if the flag takes no value. */
	size_t field;        /* The offset in `struct options` that the value goes to. */
	int64_t least;       /* The smallest number, size or time that is allowed. */
	int64_t most;        /* The largest number or size. For a number, 0 means no limit. */
	/* The HTML report tells its reader about the flags that have one of these. */
	bool is_filter, is_for_tables;
	bool adds_up; /* A repeated filter adds to the earlier ones, and does not replace them. */
};

/* The last entry is zeroed. */
extern const struct flag flags[];

/* Returns "--name", or "-x" if the flag has no long form. */
struct label flag_spelling(const struct flag *flag);
