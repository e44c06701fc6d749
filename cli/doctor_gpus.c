#include "cli/doctor.h"

#include "base/system.h"
#include "base/text.h"
#include "query/run.h"
#include "session/session.h"

#define LONGEST_START_NS (5 * SECOND) /* NVIDIA's library can take seconds. */
#define TWO_ROUNDS_NS (700 * MS)      /* Some counters need two readings. */

static bool is_gpu(const struct track *track)
{
	return track->def.kind == LANETOP_TRACK_GROUP &&
	       (text_starts_with(track->name, "GPU ") || text_starts_with(track->name, "NPU "));
}

static bool is_about_counters(const struct store *store, const struct note *note)
{
	return strcmp(store_string(store, note->role), LANETOP_ROLE_COUNTERS) == 0;
}

/* Returns when the plugin has found its GPUs and read them, or has said why it cannot. */
static void await_readings(struct session *session)
{
	struct store *store = session_store(session);
	bool has_gpu = false;
	bool has_note = false;
	for (int64_t until_ns = clock_now_ns() + LONGEST_START_NS;
	     !has_gpu && !has_note && clock_now_ns() < until_ns; usleep(20 * MS / US)) {
		session_sync(session);
		store_lock_read(store);
		VEC_EACH(track, &store->tracks)
			has_gpu |= is_gpu(*track);
		VEC_EACH(note, &store->notes)
			has_note |= is_about_counters(store, note);
		store_unlock(store);
	}
	if (has_gpu)
		usleep(TWO_ROUNDS_NS / US);
}

static bool has_value(const struct track *track)
{
	struct cursor at = series_from(&track->series, 0);
	while (at.row && !isfinite(at.row->value))
		cursor_next(&at);
	return at.row;
}

/* A counter's name starts with its device's label, and may end with its period in brackets. */
static void print_gpu(const struct store *store, const struct track *gpu, check_printer *print)
{
	SCOPED(buffer_free) struct buffer names = { 0 };
	VEC_EACH(track, &store->tracks) {
		const char *name = strchr((*track)->name, ' ');
		if ((*track)->def.parent == gpu->def.id && name && has_value(*track))
			buffer_printf(
				&names, "%s%.*s", names.size ? "," : "",
				(int)(strstr(name, " (") ? strstr(name, " (") - name : INT_MAX),
				name);
	}
	print(names.size, "GPU",
	      FORMAT_PATH("%s:%s", gpu->name + strlen("GPU "),
			  names.size ? names.data : " no counter could be read"),
	      NULL);
}

void doctor_check_gpus(struct options *options, check_printer *print)
{
	struct session_options run = options->session;
	struct plugin *plugin = NULL;
	struct error error;
	VEC_EACH(each, &options->config.registry.plugins)
		plugin = strcmp((*each)->name, "gpu_counters") == 0 ? *each : plugin;
	if (!plugin || plugin_load(plugin) != 0)
		return;
	run.target = (struct target_options){ .processes = FORMAT_PATH("%d", getpid()) };
	run.retention = RETAIN_NEWEST;
	run.choice.plugins = &plugin;
	run.choice.count = 1;
	SCOPED(session_release) struct session *session = NULL;
	if (session_start(&run, &session, &error) != 0) {
		print(false, "GPU", "counters show its use, clocks, memory, power and heat",
		      error.text);
		return;
	}
	await_readings(session);
	session_finish(session, &error);
	struct store *store = session_store(session);
	store_lock_read(store);
	VEC_EACH(track, &store->tracks)
		if (is_gpu(*track))
			print_gpu(store, *track, print);
	VEC_EACH(note, &store->notes)
		if (is_about_counters(store, note))
			print(false, "GPU", store_string(store, note->text), NULL);
	store_unlock(store);
}
