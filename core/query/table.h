/*
 * The answer to a query: an array of rows, and notes on what the figures lack.
 *
 * Each view has its own struct for a row, and code that needs a view's figures reads that struct.
 * The columns describe the struct's members to the code that prints any table. A table owns its
 * text, so it stays valid after the store's lock is released. A zeroed table is empty.
 */
#pragma once

#include "base/arena.h"
#include "base/units.h"

/* An integer that is not known. An unknown text is NULL, and an unknown real number is NaN. */
#define UNKNOWN INT64_MIN

enum column_type {
	/* The member is a const char *. */
	COLUMN_TEXT,
	/* The member is an int64_t. */
	COLUMN_INTEGER,
	COLUMN_DURATION, /* nanoseconds */
	COLUMN_MOMENT,   /* nanoseconds since the start of the run */
	COLUMN_BOOLEAN,
	/* The member is a double. */
	COLUMN_REAL,
	COLUMN_PERCENT,
	COLUMN_POINTS,   /* a difference between two percentages */
	COLUMN_QUANTITY, /* in the unit that the row's COLUMN_UNIT names */
	COLUMN_COUNT,    /* a quantity that is shown with every digit */
};

#define COLUMN_WIDE 1U        /* It can be long, so text output puts it last. */
#define COLUMN_FOR_SCRIPTS 2U /* Text output leaves it out. */
#define COLUMN_ESTIMATED 4U
#define COLUMN_SIGNED 8U      /* It is a change, and is shown with its sign. */
#define COLUMN_INDENTED 16U   /* It is indented by the row's COLUMN_DEPTH. */
#define COLUMN_DEPTH 32U      /* It holds the row's depth in a tree. */
#define COLUMN_UNIT 64U       /* It names the unit of the row's quantities. */
#define COLUMN_KEY 128U       /* It says what the row is about, as a thread's id or name does. */
#define COLUMN_REFERENCE 256U /* It is a number that refers to something, and measures nothing. */
#define COLUMN_TASK_ID 512U   /* It holds a pid or a tid. */
#define COLUMN_SPARSE 1024U   /* People see a blank where it is zero or unknown. */

struct column {
	const char *name; /* Scripts rely on it. */
	enum column_type type;
	unsigned flags;
	size_t offset; /* of the member in the row */
	/* If only some rows are estimates: the offset of the bool that says so. Otherwise 0. */
	size_t estimated_offset;
};

/*
 * A file that fills or reads a table defines ROW as the type of its rows. AT then identifies a
 * column by its member. COLUMN describes a member, and fails to compile if the types do not match.
 */
#define AT(member) offsetof(ROW, member)
#define COLUMN(member, type, ...) NAMED_COLUMN(#member, member, type, __VA_ARGS__)
#define NAMED_COLUMN(name, member, kind, ...)                       \
	{                                                           \
		name, COLUMN_##kind, 0 __VA_OPT__(| (__VA_ARGS__)), \
			CHECKED_AT(member, COLUMN_##kind), 0        \
	}
#define CHECKED_AT(member, type) \
	(AT(member) * sizeof(char[MEMBER_FITS(((ROW *)0)->member, type) ? 1 : -1]))
#define MEMBER_FITS(member, type) \
	_Generic(member, const char * : (type) == COLUMN_TEXT, double : (type) >= COLUMN_REAL, \
		 int64_t : (type) > COLUMN_TEXT && (type) < COLUMN_REAL)

struct table {
	const char *view;
	int64_t from_ns, to_ns;
	bool timeless;      /* It is not about a range of time. */
	bool unmeasured;    /* It is empty because nothing of this kind was collected. */
	bool one_record;    /* Text output prints its one row as a list. */
	bool is_prose;      /* Text output prints its rows as plain lines, with no headings. */
	bool is_comparison; /* Its rows are struct diff_row, whatever view was compared. */
	bool failed;        /* Memory ran out. Read this through table_failed. */
	bool lacks_rows;    /* A live store dropped some of the rows before their page was read. */
	VEC(struct column) columns;
	void *rows;
	size_t row_count, row_capacity, row_bytes;
	size_t omitted; /* the number of rows that a limit left out */
	VEC(const char *) notes;
	struct arena memory; /* holds the notes, and whatever the rows point to */
	/* If not 0, more rows follow from this time on; see query_run_paged. */
	int64_t next_page_ns;
};

#define EACH_ROW(type, row, table)      \
	for (type *row = (table)->rows; \
	     (row) && (row) < (type *)(table)->rows + (table)->row_count; (row)++)

void table_free(struct table *table);

/* Appends columns. All of them must be there before the first row. */
void table_add_columns(struct table *table, size_t row_bytes, const struct column *columns,
		       size_t count);
#define TABLE_ADD_COLUMNS(table, columns) \
	table_add_columns(table, sizeof(ROW), columns, COUNT_OF(columns))

/*
 * Appends a copy of a row, with copies of the texts of its columns. Anything else that the row
 * points to must be static, or lie in the table's memory.
 */
void table_add_row(struct table *table, const void *row);
#define TABLE_ADD(table, ...) table_add_row(table, &(ROW){ __VA_ARGS__ })

/* For rows that come in their final order. If the limit is reached, it counts a row as omitted. */
bool table_has_room(struct table *table, size_t limit);
/* Leaves out the rows past a limit. A limit of 0 keeps all. */
void table_limit(struct table *table, size_t rows);
/* A stable sort by the column at an offset. Unknown values come last in both directions. */
void table_sort(struct table *table, size_t offset, bool descending);

/* If the condition holds, marks the columns at the offsets that follow it as estimates. */
#define TABLE_MARK_ESTIMATED(table, condition, ...) \
	table_mark_estimated(table, condition, (const size_t[]){ __VA_ARGS__, SIZE_MAX })
void table_mark_estimated(struct table *table, bool condition, const size_t *offsets);
bool table_is_estimated(const struct table *table, size_t offset);

/* Adds a note from a format and its arguments, unless the table has the same note already. */
#define table_note(table, ...) table_add_note(table, arena_printf(&(table)->memory, __VA_ARGS__))
/* The same for a note that lies in the table's memory. It ignores NULL. */
void table_add_note(struct table *table, const char *note);
void table_copy_notes(struct table *table, const struct table *from);
bool table_has_note(const struct table *table, const char *text);

/* Returns NULL past the last row. */
static inline const void *table_row(const struct table *table, size_t row)
{
	return row < table->row_count ? (const char *)table->rows + row * table->row_bytes : NULL;
}

static inline bool table_failed(const struct table *table)
{
	return table->failed || table->memory.failed;
}

static inline int64_t known_if(bool is_known, int64_t value)
{
	return is_known ? value : UNKNOWN;
}

static inline const char *text_or_empty(const char *text)
{
	return text ? text : "";
}

/* The rest is for code that shows any table. A column goes by its index, and -1 is none. */

int table_column_at(const struct table *table, size_t offset);
/* The first column that has this flag. */
int table_column_with(const struct table *table, unsigned flag);

static inline bool column_is_real(const struct column *column)
{
	return column->type >= COLUMN_REAL;
}

struct cell {
	bool known;
	union {
		int64_t integer;
		double real;
		const char *text;
	};
};

/* A cell that does not exist is unknown. Its text is then "", and its number is NaN. */
static inline struct cell table_cell(const struct table *table, size_t row, int column)
{
	if (column < 0 || row >= table->row_count)
		return (struct cell){ 0 };
	const struct column *described = &table->columns.items[column];
	const void *member = (const char *)table_row(table, row) + described->offset;
	const char *const *text = member;
	const double *real = member;
	const int64_t *integer = member;
	if (described->type == COLUMN_TEXT)
		return (struct cell){ *text != NULL, .text = *text };
	if (column_is_real(described))
		return (struct cell){ isfinite(*real), .real = *real };
	return (struct cell){ *integer != UNKNOWN, .integer = *integer != UNKNOWN ? *integer : 0 };
}

const char *table_text(const struct table *table, size_t row, int column);
double table_number(const struct table *table, size_t row, int column);
/* A number as people read it: with its unit, "~" for an estimate, or "?" if it is unknown. */
struct label table_label(const struct table *table, size_t row, int column);

/* Formats a short text, which is cut off if it does not fit. */
struct label label_printf(const char *format, ...) PRINTF_LIKE(1);
