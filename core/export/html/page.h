/* What the parts that write the page's data share. [holds the read lock] */
#pragma once

#include "export/json.h"
#include "query/query.h"

/* The range is divided into this many equal parts, and the page selects among them. */
#define BINS 500

struct page {
	FILE *out;
	const struct store *store;
	const struct query *query;
	struct table *notes;
	const char *gap; /* what to print before the next item of a list */
};

static inline void page_print_key(FILE *out, const char *key, const char *text)
{
	json_print_string(out, label_printf("\"%s\":", key).text, text);
	fputc(',', out);
}

static inline void page_begin_list(struct page *page, const char *key)
{
	fprintf(page->out, "\"%s\":[", key);
	page->gap = "";
}

static inline void page_begin_item(struct page *page, const char *opening)
{
	fprintf(page->out, "%s%s", page->gap, opening);
	page->gap = ",";
}

static inline struct query page_bin(const struct query *query, int bin)
{
	struct query part = *query;
	int64_t length_ns = query->to_ns - query->from_ns;
	part.from_ns = query->from_ns + length_ns / BINS * bin + length_ns % BINS * bin / BINS;
	part.to_ns =
		query->from_ns + length_ns / BINS * (bin + 1) + length_ns % BINS * (bin + 1) / BINS;
	return part;
}

/* Prints the lists "events", "nodes" and "functions". */
void page_print_stacks(struct page *page);
