/*
 * The frames plugin records a graphics program's frames, the GPU's render passes, and snapshots of
 * single frames. They come from our library in plugins/frames/helper, which the program loads. On
 * Android, frames also come from atrace and from the compositor.
 */
#include "common/channel.h"

#include "base/text.h"
#include "compositor.h"
#include "framework.h"
#include "listener.h"
#include "preload.h"
#include <sys/stat.h>

#define PERIOD_NS (50 * MS)
#define HOLD_NS (500 * MS) /* how long a drawn frame waits for its other windows */
#define MOST_KEPT_BYTES (2 * LARGEST_SNAPSHOT_BYTES)

struct frames {
	const struct lanetop_host *host;
	struct task_table tasks;
	struct channel *channel;
	struct listener listener;
	size_t snapshot_bytes; /* the size of all the snapshots so far */
	struct framework framework;
	struct compositor compositor;
};

static void take_message(struct frames *frames, struct process *process,
			 const struct lanetop_slot *message)
{
	const struct lanetop_host *host = frames->host;
	char *label;
	uint64_t key = strtoull(message->name, &label, 16);
	uint64_t number = strtoull(label, &label, 16);
	if (message->type == MESSAGE_FRAME || message->type == MESSAGE_SNAPSHOT_FRAME)
		surface_add_frame(surface_for(host, process, key, NULL),
				  (struct frame){ 0, message->time_ns, number, message->tid,
						  message->type == MESSAGE_SNAPSHOT_FRAME });
	else if (message->type == MESSAGE_PASS)
		surface_add_pass(surface_for(host, process, key, NULL), number,
				 label + (*label != '\0'), message->time_ns, message->value);
	else if (message->type == MESSAGE_PASSES_DROPPED)
		host->note(host, LANETOP_ROLE_FRAME,
			   "Some frames have more passes than can be timed at once, so their GPU "
			   "time is too low.");
	else if (message->type == MESSAGE_OLD_OPENGL)
		host->note(
			host, LANETOP_ROLE_SNAPSHOT,
			"Snapshots need version 3.0 or later of OpenGL or GLES, and this program "
			"has an older context.");
}

/*
 * A snapshot, or a report on an edited shader, is a file of parts that each end with a NUL. Each
 * part becomes an instant.
 */
static void take_parts(struct frames *frames, uint32_t process, int fd, int64_t time_ns)
{
	const struct lanetop_host *host = frames->host;
	struct stat file;
	size_t size_bytes = fstat(fd, &file) == 0 ? (size_t)file.st_size : 0;
	bool fits = size_bytes <= LARGEST_SNAPSHOT_BYTES &&
		    frames->snapshot_bytes + size_bytes <= MOST_KEPT_BYTES;
	SCOPED_FREE char *parts = fits ? array_new(size_bytes + 1, 1) : NULL;
	if (!parts || pread(fd, parts, size_bytes, 0) != (ssize_t)size_bytes) {
		host->note(host, LANETOP_ROLE_SNAPSHOT,
			   "A snapshot was dropped, since a run keeps at most 192M of them.");
		return;
	}
	frames->snapshot_bytes += size_bytes;
	uint32_t track = text_starts_with(parts, "replacement\t")
				 ? edits_track(host, process)
				 : DECLARE_TRACK(host, LANETOP_TRACK_INSTANTS, "snapshots",
						 .role = LANETOP_ROLE_SNAPSHOT, .task = process);
	for (const char *part = parts; part < parts + size_bytes; part += strlen(part) + 1)
		if (*part && strlen(part) <= LARGEST_PART_BYTES)
			EMIT_RECORD(host, LANETOP_RECORD_INSTANT, track, time_ns,
				    .label = host->intern(host, part));
}

static bool on_message(void *user, const struct lanetop_slot *message, int64_t until_ns)
{
	struct frames *frames = user;
	const struct task *thread = task_table_thread(&frames->tasks, message->tid);
	struct process *process =
		thread ? thread->process : task_table_process(&frames->tasks, message->tid);
	if (!process)
		return false;
	if (message->type == CHANNEL_FILE) {
		take_parts(frames, process->task.id, (int)message->value, message->time_ns);
	} else if (message->type == CHANNEL_LOST) {
		surfaces_interrupt(process);
		EMIT_RECORD(frames->host, LANETOP_RECORD_LOST, 0, message->time_ns,
			    .value = message->value, .until_ns = until_ns);
	} else {
		take_message(frames, process, message);
	}
	return true;
}

static void read_messages(struct frames *frames)
{
	listener_serve(&frames->listener);
	channel_read(frames->channel);
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct frames *frames = user;
	if (event->type == LANETOP_TASK_END)
		read_messages(frames);
	if (event->type == LANETOP_TASK_END && event->tid == event->pid)
		framework_flush(&frames->framework, INT64_MAX);
	if (event->type == LANETOP_TASK_END && event->tid == frames->compositor.pid)
		compositor_finish(&frames->compositor);
	task_table_update(&frames->tasks, event);
}

static void frames_close(void *state)
{
	struct frames *frames = state;
	listener_close(&frames->listener);
	channel_free(frames->channel);
	task_table_free(&frames->tasks);
	free(frames);
}

static int32_t frames_change(void *state)
{
	return listener_read_options(&((struct frames *)state)->listener);
}

static int32_t frames_open(const struct lanetop_host *host, void **state)
{
	struct frames *frames = calloc(1, sizeof(*frames));
	if (!frames)
		return -ENOMEM;
	const struct lanetop_android *android = host->extension(host, LANETOP_EXTENSION_ANDROID);
	*frames = (struct frames){ host, TASK_TABLE(struct thread, struct process),
				   .framework = { host, .tasks = &frames->tasks },
				   .compositor = { host, android, .tasks = &frames->tasks } };
	frames->channel = channel_new(host, FRAMES_NAME, on_message, frames);
	bool is_listening =
		listener_open(&frames->listener, host, frames->channel, android != NULL);
	int err = frames->channel ? frames_change(frames) : -ENOMEM;
	if (err) {
		frames_close(frames);
		return err;
	}
	if (android)
		framework_open(&frames->framework);
	else if (is_listening)
		preload_offer(host);
	else
		host_note(host, LANETOP_ROLE_FRAME,
			  "Frames are seen only in a command that lanetop launches with this "
			  "plugin on.");
	if (android)
		host_note(host, LANETOP_ROLE_SNAPSHOT,
			  is_listening ? "On Android, a snapshot needs a debuggable app, and the "
					 "flag --gpu-layers of lanetop-adb."
				       : "There are no snapshots, because another lanetop on this "
					 "phone is taking them.");
	/*
	 * A track without a process tells the views that frames are recorded, even if none occurs.
	 */
	DECLARE_TRACK(host, LANETOP_TRACK_SLICES, "frames", .role = LANETOP_ROLE_FRAME);
	host_watch_tasks(host, on_task, frames);
	host->set_period(host, PERIOD_NS);
	*state = frames;
	return 0;
}

static int32_t frames_collect(void *state, int64_t now_ns)
{
	struct frames *frames = state;
	edits_report(&frames->listener.edits, frames->host, now_ns);
	read_messages(frames);
	if (!frames->compositor.android)
		return 0;
	compositor_poll(&frames->compositor, now_ns);
	framework_flush(&frames->framework, now_ns - HOLD_NS);
	return 0;
}

static void frames_control(void *state, uint32_t command, int64_t time_ns)
{
	struct frames *frames = state;
	if (command == LANETOP_CONTROL_SNAPSHOT)
		listener_ask_snapshot(&frames->listener);
	if (command != LANETOP_CONTROL_RESUME && command != LANETOP_CONTROL_PAUSE)
		return;
	channel_set_on(frames->channel, command == LANETOP_CONTROL_RESUME);
	if (frames->compositor.android && command == LANETOP_CONTROL_PAUSE)
		compositor_finish(&frames->compositor);
	framework_flush(&frames->framework, INT64_MAX);
	frames->compositor.since_ns = time_ns;
	MAP_EACH_POINTER(struct process, process, &frames->tasks.processes)
		surfaces_interrupt(process);
}

static const struct lanetop_option options[] = {
	INTEGER_OPTION("snapshot", "0", 0, INT32_MAX,
		       "The number of a frame whose draw calls are recorded; 0 for none"),
	CHOICE_OPTION("api", "any", "any|opengl|vulkan",
		      "The graphics API whose frames are recorded"),
	TEXT_OPTION("replace_shader", "",
		    "Shaders to replace, as ID=FILE, with semicolons between"),
	INTEGER_OPTION("baseline_frames", "10", 0, 1000,
		       "How many frames are timed before a shader is replaced, and again after"),
	{ 0 },
};

DEFINE_PLUGIN("frames", "Frames, their times and the GPU's passes, and snapshots of draw calls",
	      .options = options, .open = frames_open, .collect = frames_collect,
	      .close = frames_close, .control = frames_control, .change = frames_change);
