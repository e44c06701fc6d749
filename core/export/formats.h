/*
 * The list of output formats, and what a format implements. To add one, write a file that defines
 * `const struct format format_NAME`, and add its name here. In every format, text from the profiled
 * program must stay text, and never become markup, a formula or a control sequence.
 */
#pragma once

#include "base/map.h"
#include "base/threads/pipeline.h"
#include "views/diff/diff.h"

#define FORMATS(X)                                                                        \
	X(text), X(csv), X(json), X(folded), X(pprof), X(trace), X(openmetrics), X(html), \
		X(snapshot)

/* Prints tables in one format. Set the members up to `unused_flags` as needed, and zero the rest.
 */
struct printer {
	const struct format *format;
	FILE *out;
	bool ascii;
	struct baseline baseline; /* If it is set, format_can_compare must hold. */
	bool with_source;         /* A page also shows the code of the hottest functions. */
	const char *unused_flags; /* those that the user gave, and that a page has no use for */
	size_t tables;            /* how many have been printed */
	size_t rows;              /* how many rows of the current table have been printed */
	bool begun;               /* The start of the current table has been printed. */
	struct map notes;         /* the notes that the user has seen */
};

/* Where a format that is not a table writes. */
struct export
{
	FILE *out; /* It is in memory, since the store's lock is held. */
	struct printer *printer;
	struct store *store;
	const struct query *query; /* as it was asked, before any clipping or splicing */
	char *prepared; /* what the format's `prepare` has made; it is freed afterwards */
	struct pipeline *pipeline;
	struct buffer parts[PIPELINE_SLOTS]; /* `out` leads to the part that is being made. */
};

struct format {
	const char *name;
	const char *endings; /* of its files' names, with spaces between */
	bool for_people, is_binary;
	bool one_report;              /* A file holds only one report, with the largest rows. */
	const char *closing;          /* printed after each report, or NULL */
	bool one_view;                /* A file holds only one kind of table. */
	const struct view *only_view; /* set if the format can hold no other view */
	bool takes_baseline;          /* Its `write` compares with the printer's baseline. */
	bool is_long;                 /* Its `write` calls export_flush. */
	bool carries_notes;           /* If not, the caller has to show the notes to the user. */
	/*
	 * A long table comes in pages. `begin` is called with the first, `rows` with each, and
	 * `end` with the last.
	 */
	void (*begin)(struct printer *printer, const struct table *table);
	void (*rows)(struct printer *printer, const struct table *table);
	void (*end)(struct printer *printer, const struct table *table);
	/*
	 * A format that is not a table has this instead. Its `only_view` just says which filters
	 * and notes apply. It may be called again if debug information was missing. If memory runs
	 * out, it marks `notes` as failed. [holds the read lock]
	 */
	void (*write)(struct export *export, const struct store *store, const struct query *query,
		      struct table *notes);
	/* Optional: comes before `write`, without the lock, and so may run whole queries. */
	int (*prepare)(struct export *export);
	/* A format that is a folder has this instead. It takes the store's lock itself. */
	int (*write_folder)(const char *path, struct store *store, const struct query *query,
			    struct error *error);
};

#define FORMAT_NAMED(name) format_##name
extern const struct format FORMATS(FORMAT_NAMED);

/* These return NULL if there is no such format. */
const struct format *format_find(const char *name);
const struct format *format_of_path(const char *path);

/* Whether the format can hold a comparison of a view, which it may ignore. */
bool format_can_compare(const struct format *format, const struct view *view);

/* Returns what `out` has got since the last part went to the real file. The caller may empty it. */
struct buffer *export_written(struct export *export);
/*
 * For a `write` with much output: moves what it has written so far to the real file, if that is
 * worth it. The lock is released meanwhile, so pointers into the store are invalid afterwards.
 * Returns false if the file cannot be written.
 */
bool export_flush(struct export *export, const struct store *store);
/* Returns true the first time that it is asked about a note. */
bool printer_note_is_new(struct printer *printer, const char *note);
/* Prints a number as scripts read it. */
void print_number(FILE *out, const struct column *column, struct cell cell);
/* How many significant digits scripts get of a column of reals. */
int digits_of_real(const struct column *column);
