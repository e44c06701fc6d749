/* Opens the recording that a command is about. */
#include <unistd.h>

#include "base/system.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "import/perf/import.h"
#include "recording/input.h"

/* A file of this size shows progress from its start; a smaller one only if it turns out slow. */
#define LARGE_BYTES ((int64_t)(4 * MIB))

struct loading {
	const char *path;
	struct progress progress;
	bool shown;
};

static void show_progress(void *user, int64_t done_bytes, int64_t all_bytes)
{
	struct loading *loading = user;
	if (all_bytes >= LARGE_BYTES && !loading->shown)
		loading->progress.due_ns = 0;
	if (!progress_is_due(&loading->progress, SECOND))
		return;
	loading->shown = true;
	progress_show(&loading->progress, "loading %s: %d%% of %s", loading->path,
		      (int)(100 * done_bytes / all_bytes), format_size((double)all_bytes).text);
}

int load_recording(const struct options *options, const char *path, struct store **out,
		   struct error *error)
{
	struct loading loading = { path, { .due_ns = clock_now_ns() + 500 * MS }, false };
	struct reader_options reader = { (size_t)config_number(&options->config, "memory_limit"),
					 config_number(&options->config, "demangle"),
					 options->query.from_ns,
					 options->query.to_ns,
					 show_progress,
					 &loading };
	int fd;
	int err = input_open(path, &fd, error);
	if (!err)
		err = import_recognises(fd) ? import_load(fd, path, &reader,
							  &options->run.symbol_paths, out, error)
					    : reader_load(fd, path, &reader, out, error);
	file_close(&fd);
	progress_clear(&loading.progress);
	return err;
}

int load_input(const struct options *options, struct store **out, struct error *error)
{
	if (options->input && options->operands.count)
		return error_set(error, -EUSAGE,
				 "'%s' and -i both name a recording; give one of them",
				 options->operands.items[0]);
	return load_recording(options, input_path(options), out, error);
}

const char *input_path(const struct options *options)
{
	if (options->input || options->operands.count)
		return options->input ? options->input : options->operands.items[0];
	return access(USUAL_RECORDING, F_OK) != 0 && access("perf.data", F_OK) == 0
		       ? "perf.data"
		       : USUAL_RECORDING;
}
