/* The answer to a query: typed columns, rows and notes. It owns its text, and outlives the store's
 * lock. */
#ifndef QUERY_TABLE_H
#define QUERY_TABLE_H

#include "base/buffer.h"
#include "base/units.h"
#include "base/vec.h"

enum column_type {
	COLUMN_TEXT,
	COLUMN_INTEGER,
	COLUMN_DURATION, /* nanoseconds */
	COLUMN_MOMENT,   /* nanoseconds since the start */
	COLUMN_PERCENT,
	COLUMN_POINTS,   /* a difference of percentages */
	COLUMN_QUANTITY, /* in the unit that the row's "unit" column names */
	COLUMN_COUNT,    /* the same, with every digit */
	COLUMN_REAL,
	COLUMN_BOOLEAN,
};

#define COLUMN_WIDE 1U        /* can be long, so people get it last */
#define COLUMN_FOR_SCRIPTS 2U /* left out of text */
#define COLUMN_INDENTED 16U   /* by the row's depth */
#define COLUMN_ESTIMATED 4U
#define COLUMN_IN_PART 32U /* only the cells that say so are estimates */
#define COLUMN_SIGNED 8U   /* a change, shown with its sign */

struct column {
	const char *name; /* static, or among the table's names */
	enum column_type type;
	unsigned flags;
};

struct cell {
	bool known, estimated;
	union {
		int64_t integer;
		double real;
		size_t text; /* into the table's strings */
	};
};

struct table {
	const char *view;
	int64_t from_ns, to_ns;
	bool timeless;   /* it is about no range */
	bool unmeasured; /* it is empty because nothing of the kind was collected */
	bool one_record; /* people get its one row as a list */
	VEC(struct column) columns;
	VEC(struct cell) cells; /* row by row */
	struct buffer strings;
	VEC(char *) notes, names;
	size_t omitted; /* rows that the limit left out */
	bool failed;    /* memory ran out */
	/* If set, a view with very many rows passes them on in parts. Returns false to stop it. */
	bool (*spill)(void *user, const struct table *table);
	void *user;
};

void table_free(struct table *table);
void table_add_columns(struct table *table, const struct column *columns, size_t count);
/* For a name from outside, which is made safe for every format. */
void table_add_named_column(struct table *table, struct column column, const char *name,
			    const char *suffix);
/* -1 if there is none. */
int table_column(const struct table *table, const char *name);
void table_mark_estimated(struct table *table, const char *name);
/* The same note is kept once. */
void table_note(struct table *table, const char *format, ...) PRINTF_LIKE(2);

/* Each appends the next cell. NULL and NaN are unknown. */
void table_put_text(struct table *table, const char *text);
void table_put_integer(struct table *table, int64_t value);
void table_put_real(struct table *table, double value);
void table_put_if(struct table *table, bool known, int64_t value);
void table_put_copy(struct table *table, const struct table *from, size_t row, int column);
/* Of the cell that was put last, in a column whose other cells may be exact. */
void table_mark_cell_estimated(struct table *table, bool estimated);
/* For rows that come in their final order: counts one as omitted if the limit is reached. */
bool table_has_room(struct table *table, size_t limit);
/* Call between rows, once the columns and notes are final. False if the view should stop. */
bool table_pass_on(struct table *table);

/* Stable. Unknown comes last either way. */
void table_sort(struct table *table, int column, bool descending);
void table_limit(struct table *table, size_t rows);

static inline size_t table_rows(const struct table *table)
{
	return table->columns.count ? table->cells.count / table->columns.count : 0;
}

static inline bool column_is_real(const struct column *column)
{
	return column->type == COLUMN_PERCENT || column->type == COLUMN_POINTS ||
	       column->type == COLUMN_QUANTITY || column->type == COLUMN_COUNT ||
	       column->type == COLUMN_REAL;
}

/* Column -1 reads as unknown. An unknown text is "", and an unknown number NaN. */
struct cell table_cell(const struct table *table, size_t row, int column);
const char *table_text(const struct table *table, size_t row, int column);
double table_number(const struct table *table, size_t row, int column);
/* The same, by the column's name. */
const char *table_word(const struct table *table, size_t row, const char *column);
double table_value(const struct table *table, size_t row, const char *column);
bool table_is_estimated(const struct table *table, const char *column);
/* A number as people read it, "?" if it is unknown. */
struct label table_label(const struct table *table, size_t row, int column);

#endif
