/* Finds the format of a file, and lets that format's reader fill a new store. */
#include "import/import.h"

#include "import/common/importer.h"
#include "import/input.h"
#include "import/refused.h"
#include "recording/chunk.h"

/*
 * To add a format, define its struct import_format in a new folder, and add its name here. A format
 * that is easier to mistake for another comes later.
 */
#define EACH_FORMAT(X)      \
	X(perf_data_format) \
	X(chrome_format) X(ftrace_format) X(pprof_format) X(perfetto_format) X(folded_format)

#define DECLARE_FORMAT(name) extern const struct import_format name;
#define LIST_FORMAT(name) &name,
EACH_FORMAT(DECLARE_FORMAT)

static const struct import_format *format_of(struct bytes head)
{
	static const struct import_format *const formats[] = { EACH_FORMAT(LIST_FORMAT) };
	for (size_t i = 0; !bytes_start_with(head, FILE_MAGIC) && i < COUNT_OF(formats); i++)
		if (formats[i]->recognises(head))
			return formats[i];
	return NULL;
}

static bool is_worth_reading(struct bytes head)
{
	return bytes_start_with(head, FILE_MAGIC) || format_of(head);
}

static int run_format(const struct import_format *format, struct importer *importer,
		      struct store **out, struct error *error)
{
	int err = importer_open(importer, format->source) ? error_no_memory(error)
							  : format->load(importer, error);
	importer_close(importer);
	if (err)
		store_free(importer->store);
	else
		*out = importer->store;
	return err;
}

int import_load(int fd, const char *path, const struct reader_options *options,
		const struct symbol_paths *paths, struct store **out, struct error *error)
{
	SCOPED(input_close) struct input input = { .fd = fd };
	int err = input_unpack(&input, path, error);
	if (err)
		return err;
	struct bytes head = { buffer_text(&input.head), input.head.size, false };
	const struct import_format *format = format_of(head);
	const char *refused = refused_format(head);
	if (refused)
		return importer_refuse_kind(path, refused, error);
	struct importer importer = { input.fd, path, options, format_of, .finder.paths = *paths };
	err = format ? run_format(format, &importer, out, error)
		     : reader_load(input.fd, path, options, out, error);
	if (err && input.damage)
		error_format(error, "%s (%s)", error->text, input.damage);
	else if (input.damage)
		store_add_note(*out,
			       "Only the start of the file is shown, because %s; copy it again if "
			       "you can.",
			       input.damage);
	return err;
}

int import_open(const char *path, const struct reader_options *options,
		const struct symbol_paths *paths, struct store **out, struct error *error)
{
	SCOPED(file_close) int fd = -1;
	int err = input_open(path, is_worth_reading, &fd, error);
	return err ? err : import_load(fd, path, options, paths, out, error);
}
