/* Writes tables for people and for scripts. Text from the profiled program stays text in each. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include <stdio.h>

#include "query/query.h"

struct printer;

struct format {
	const char *name;
	const char *endings; /* of its files' names, with blanks between */
	bool for_people, is_binary;
	bool one_report;              /* a file of it holds one report, of the largest rows */
	const char *closing;          /* of each report, or NULL */
	bool one_view;                /* a file of it holds one kind of table */
	const struct view *only_view; /* if it can hold no other */
	bool carries_notes;           /* otherwise the caller passes them on */
	/* A long table comes in several parts: `begin` with the first, and `end` with the last. */
	void (*begin)(struct printer *printer, const struct table *table);
	void (*rows)(struct printer *printer, const struct table *table);
	void (*end)(struct printer *printer, const struct table *table);
	/* In place of those, for a format that is no table. Its view only names what it reads. */
	int (*write)(FILE *out, const struct store *store, const struct query *query,
		     struct table *notes);
	/* Or in place of that too, for one that is a folder. */
	int (*write_folder)(const char *path, const struct store *store, const struct query *query,
			    struct error *error);
};

/* Set the first three, and zero the rest. */
struct printer {
	const struct format *format;
	FILE *out;
	bool ascii;
	size_t tables;
	size_t rows; /* of the table that is being printed */
	bool begun;
	struct map notes; /* those that people have been told */
};

extern const struct format format_text, format_csv, format_json, format_folded, format_pprof,
	format_trace, format_openmetrics, format_html, format_snapshot;

/* NULL if there is none. */
const struct format *format_find(const char *name);
const struct format *format_of_path(const char *path);

/*
 * Runs a view into a zeroed table, and prints the rows of a long one as they come. Pass the table
 * on to printer_print. [holds the read lock]
 */
int printer_run(struct printer *printer, const struct store *store, const struct view *view,
		const struct query *query, struct table *table);
/* Prints the table, or what is left of it, and flushes. */
int printer_print(struct printer *printer, const struct table *table);

/* True the first time that it is asked about a note. */
bool printer_note_is_new(struct printer *printer, const char *note);
void printer_free(struct printer *printer);

/* For the formats: a number as scripts read it. */
void print_number(FILE *out, const struct column *column, struct cell cell);
void json_print_string(FILE *out, const char *text);

#endif
