/* What a fuzzer does with a store that it has loaded. */
#ifndef FUZZ_QUESTIONS_H
#define FUZZ_QUESTIONS_H

#include "export/export.h"
#include "symbols/sources.h"
#include "views/views.h"

static inline void ask(struct store *store, const struct view *view, const struct format *format,
		       const struct query *query, bool compares)
{
	struct printer printer = { format, fopen("/dev/null", "we"), .with_source = true,
				   .baseline.side = { compares ? store : NULL, 0,
						      store->end_ns / 2 } };
	struct table table = { 0 };
	if (printer_run(&printer, store, view, query, &table) == 0)
		printer_print(&printer, &table);
	table_free(&table);
	fclose(printer.out);
	printer_free(&printer);
}

/* Every view, and one of the formats. Frees the store. */
static inline void ask_everything(struct store *store, size_t choice)
{
	static const struct format *const formats[] = { &format_text,   &format_csv,
							&format_json,   &format_openmetrics,
							&format_folded, &format_pprof,
							&format_trace,  &format_html };
	const struct format *format = formats[choice % COUNT_OF(formats)];
	struct query query = { .to_ns = FOREVER,
			       .function = "main",
			       .light_pct = 30,
			       .heavy_pct = 70,
			       .filter.marker = choice % 5 ? NULL : "step",
			       .event = choice % 3 ? NULL : EVENT_BOTH };
	if (sources_new(&(struct symbol_paths){ "", "", false }, true, false, &query.sources) != 0)
		abort();
	for (const struct view *const *view = views; *view; view++)
		ask(store, *view, format->only_view ? &format_json : format, &query, false);
	if (format->only_view)
		ask(store, format->only_view, format, &query,
		    choice % 7 == 0 && format_can_compare(format, NULL));
	sources_free(query.sources);
	store_free(store);
}

#endif
