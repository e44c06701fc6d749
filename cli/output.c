#include "cli/output.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/outbox.h"
#include "base/system.h"
#include "cli/commands.h"

#define TEXT_ROWS 30

static int refuse_write(const struct output *output, int err, struct error *error)
{
	if (err == -EPIPE) {
		error->text[0] = '\0';
		return err;
	}
	return error_set(error, err, "cannot write to %s: %s; %s",
			 output->path ? output->path : "standard output", strerror(-err),
			 err == -ENOSPC || err == -EDQUOT ? "free some space"
							  : "check the path and its permissions");
}

static int open_file(const char *path)
{
	struct stat file;
	if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
		return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	struct buffer place = { 0 };
	outbox_place(path, &place);
	int fd = open(buffer_text(&place), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
	buffer_free(&place);
	return fd;
}

int output_open(struct output *output, const struct options *options, const char *const *recordings,
		struct error *error)
{
	*output = (struct output){
		.printer = { .format = options->format ? options->format : &format_text,
			     .out = stdout,
			     .ascii = config_number(&options->config, "ascii") }
	};
	if (!options->output || strcmp(options->output, "-") == 0)
		return 0;
	for (; *recordings; recordings++)
		if (file_is_same(*recordings, options->output))
			return error_set(error, -EUSAGE,
					 "-o %s would overwrite the recording; choose another name",
					 options->output);
	output->path = options->output;
	int fd = open_file(output->path);
	output->printer.out = fd < 0 ? NULL : fdopen(fd, "w");
	if (output->printer.out)
		return 0;
	int err = refuse_write(output, error_code(), error);
	if (fd >= 0)
		close(fd);
	return err;
}

int output_close(struct output *output, int status, struct error *error)
{
	printer_free(&output->printer);
	if (output->path && output->printer.out && fclose(output->printer.out) != 0 &&
	    status >= 0 && errno != EPIPE)
		return refuse_write(output, error_code(), error);
	return status == -EPIPE ? 0 : status;
}

static void empty_once(struct output *output)
{
	/* A pipe or a device cannot be emptied, and need not be. */
	if (output->path && !output->emptied && ftruncate(fileno(output->printer.out), 0) == 0)
		outbox_announce(output->path);
	output->emptied = true;
}

void output_warn(struct output *output, const char *note)
{
	if (printer_note_is_new(&output->printer, note))
		warn(note);
}

int output_table(struct output *output, const struct table *table, struct error *error)
{
	empty_once(output);
	int err = printer_print(&output->printer, table);
	if (err)
		return refuse_write(output, err, error);
	if (output->printer.format->carries_notes)
		return 0;
	VEC_EACH(note, &table->notes)
		output_warn(output, *note);
	return 0;
}

struct query output_query(const struct output *output, const struct options *options)
{
	struct query query = options->query;
	query.limit = options->limit >= 0                  ? (size_t)options->limit
		      : output->printer.format->for_people ? TEXT_ROWS
							   : 0;
	return query;
}

int output_views(struct output *output, const struct options *options, struct store *store,
		 int64_t from_ns, int64_t to_ns, struct error *error)
{
	static const struct view *const usual[] = {
		&view_hotspots, &view_summary, &view_findings,
		&view_hotspots, &view_threads, &view_processes
	};
	bool one_view = output->printer.format->one_view;
	const struct view *const *chosen =
		options->views.count ? options->views.items : usual + !one_view;
	store_lock_read(store);
	size_t count = options->views.count ? options->views.count
		       : one_view           ? 1
					    : COUNT_OF(usual) - 1 - !store_is_wide(store);
	store_unlock(store);
	struct query query = output_query(output, options);
	query.from_ns = from_ns;
	query.to_ns = to_ns;

	empty_once(output);
	int err = 0;
	for (size_t i = 0; !err && i < count; i++) {
		struct table table = { 0 };
		printer_attach(&output->printer, &table);
		store_lock_read(store);
		err = query_run(store,
				options->as_tree && chosen[i] == &view_hotspots ? &view_tree
										: chosen[i],
				&query, &table);
		store_unlock(store);
		err = err ? error_no_memory(error) : output_table(output, &table, error);
		table_free(&table);
	}
	return err;
}
