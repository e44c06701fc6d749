/* Finds the format of a file, and lets that format's reader fill a new store. */
#include "import/import.h"

#include "import/common/importer.h"

/* To add a format, define its struct import_format in a new file, and add its name here. */
#define EACH_FORMAT(X) X(perf_data_format)

#define DECLARE_FORMAT(name) extern const struct import_format name;
#define LIST_FORMAT(name) &name,
EACH_FORMAT(DECLARE_FORMAT)

static const struct import_format *format_of(int fd)
{
	static const struct import_format *const formats[] = { EACH_FORMAT(LIST_FORMAT) };
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (formats[i]->recognises(fd))
			return formats[i];
	return NULL;
}

bool import_recognises(int fd)
{
	return format_of(fd) != NULL;
}

int import_load(int fd, const char *path, const struct reader_options *options,
		const struct symbol_paths *paths, struct store **out, struct error *error)
{
	const struct import_format *format = format_of(fd);
	if (!format)
		return error_set(error, -ENOEXEC, "%s is in no format that lanetop imports", path);
	struct importer importer = { fd, path, options, .finder.paths = *paths };
	int err = importer_open(&importer, format->source) ? error_no_memory(error)
							   : format->load(&importer, error);
	importer_close(&importer);
	if (err)
		store_free(importer.store);
	else
		*out = importer.store;
	return err;
}
