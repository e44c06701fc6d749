/* What a fuzzer does with a store that it has loaded. */
#ifndef FUZZ_QUESTIONS_H
#define FUZZ_QUESTIONS_H

#include "export/export.h"
#include "symbols/sources.h"
#include "views/views.h"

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
	for (const struct view *const *view = views; *view; view++) {
		struct printer printer = { !format->only_view || format->only_view == *view
						   ? format
						   : &format_json,
					   fopen("/dev/null", "we"), .ascii = false };
		struct table table = { 0 };
		if (printer_run(&printer, store, *view, &query, &table) == 0)
			printer_print(&printer, &table);
		table_free(&table);
		fclose(printer.out);
		printer_free(&printer);
	}
	sources_free(query.sources);
	store_free(store);
}

#endif
