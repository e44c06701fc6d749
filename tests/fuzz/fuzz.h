/* What the fuzzers share. Each of the other C files here is one; `make fuzz` runs them. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "export/export.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);

static inline int file_of(const void *data, size_t size_bytes)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	if (fd < 0 || pwrite(fd, data, size_bytes, 0) != (ssize_t)size_bytes)
		abort();
	return fd;
}

static inline char *text_of(const uint8_t *data, size_t size_bytes)
{
	char *text = calloc(size_bytes + 1, 1);
	if (!text)
		abort();
	return memcpy(text, data, size_bytes);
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
	store_free(store);
}

#endif
