/* A graphics program's frames, the GPU's passes over them, and snapshots of single ones. */
#include "frames.h"

#include <stdio.h>

#include "frames/messages.h"

#define PERIOD_NS (50 * MS)

static void take_message(struct frames *frames, struct process *process,
			 const struct lanetop_slot *message)
{
	const struct lanetop_host *host = frames->host;
	char *label;
	uint64_t key = strtoull(message->name, &label, 16);
	uint64_t number = strtoull(label, &label, 16);
	if (message->type == MESSAGE_FRAME || message->type == MESSAGE_SNAPSHOT_FRAME)
		surface_add_frame(frames, surface_for(frames, process, key, NULL),
				  (struct frame){ 0, message->time_ns, number, message->tid,
						  message->type == MESSAGE_SNAPSHOT_FRAME });
	else if (message->type == MESSAGE_PASS)
		surface_add_pass(frames, process, surface_for(frames, process, key, NULL), message,
				 number, label + (*label != '\0'));
	else if (message->type == MESSAGE_PASSES_DROPPED)
		host->note(host, LANETOP_ROLE_FRAME,
			   "Some frames have more passes than can be timed at once, so their GPU "
			   "time is too low.");
	else if (message->type == MESSAGE_NOT_OPENGL)
		host->note(host, LANETOP_ROLE_SNAPSHOT,
			   "Snapshots are of OpenGL and GLES 3.0 or later, and this program draws "
			   "with something else.");
}

static bool on_message(void *user, const struct lanetop_slot *message, int64_t until_ns)
{
	struct frames *frames = user;
	const struct member *thread = table_find(&frames->tasks.threads, (uint32_t)message->tid);
	struct process *process =
		thread ? (struct process *)thread->process
		       : table_find(&frames->tasks.processes, (uint32_t)message->tid);
	if (!process)
		return false;
	if (message->type == CHANNEL_FILE) {
		snapshot_take(frames, process, (int)message->value, message->time_ns);
	} else if (message->type == CHANNEL_LOST) {
		surfaces_interrupt(process);
		frames->host->emit(frames->host,
				   &(struct lanetop_record){ sizeof(struct lanetop_record),
							     LANETOP_RECORD_LOST, message->time_ns,
							     message->value, .until_ns = until_ns },
				   1);
	} else {
		take_message(frames, process, message);
	}
	return true;
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct frames *frames = user;
	if (event->type == LANETOP_TASK_END && frames->channel)
		channel_read(frames->channel);
	if (event->type == LANETOP_TASK_END && event->tid == frames->compositor.pid)
		compositor_finish(frames);
	task_table_follow(&frames->tasks, event);
}

static void frames_close(void *state)
{
	struct frames *frames = state;
	channel_free(frames->channel);
	task_table_free(&frames->tasks);
	free(frames);
}

static void open_android(struct frames *frames)
{
	const char *refusal;
	char note[1024];
	if (frames->host->option_number(frames->host, "snapshot"))
		frames->host->note(frames->host, LANETOP_ROLE_SNAPSHOT,
				   "Snapshots need a glibc program, and so are not for Android.");
	if (atrace_open(frames->host, ui_frames_on_atrace, frames, &frames->text, &refusal) == 0)
		return;
	snprintf(note, sizeof(note), "The framework's frames are not seen: %s.", refusal);
	frames->host->note(frames->host, LANETOP_ROLE_FRAME, note);
}

static int32_t frames_open(const struct lanetop_host *host, void **state)
{
	struct frames *frames = calloc(1, sizeof(*frames));
	if (!frames)
		return -ENOMEM;
	frames->host = host;
	frames->android = host->extension(host, LANETOP_EXTENSION_ANDROID);
	frames->tasks.thread_bytes = sizeof(struct thread);
	frames->tasks.process_bytes = sizeof(struct process);
	if (frames->android) {
		open_android(frames);
	} else if ((frames->channel = channel_new(host, FRAMES_NAME, on_message, frames))) {
		preload_offer(frames);
	} else {
		free(frames);
		return -ENOMEM;
	}
	/* A track with no process says that frames are followed, even if none comes. */
	host->track(host,
		    &(struct lanetop_track){ sizeof(struct lanetop_track), LANETOP_TRACK_SLICES,
					     "frames", .role = LANETOP_ROLE_FRAME });
	const struct lanetop_tasks *tasks = host->extension(host, LANETOP_EXTENSION_TASKS);
	tasks->watch(host, on_task, frames);
	host->set_period(host, PERIOD_NS);
	*state = frames;
	return 0;
}

static int32_t frames_collect(void *state, int64_t now_ns)
{
	struct frames *frames = state;
	if (frames->channel)
		channel_read(frames->channel);
	else
		compositor_poll(frames, now_ns);
	return 0;
}

static void frames_control(void *state, uint32_t command, int64_t time_ns)
{
	struct frames *frames = state;
	if (command == LANETOP_CONTROL_SNAPSHOT && frames->channel)
		channel_request(frames->channel);
	if (command != LANETOP_CONTROL_RESUME && command != LANETOP_CONTROL_PAUSE)
		return;
	if (frames->channel)
		channel_turn(frames->channel, command == LANETOP_CONTROL_RESUME);
	else if (command == LANETOP_CONTROL_PAUSE)
		compositor_finish(frames);
	frames->compositor.since_ns = time_ns;
	TABLE_EACH(member, process, &frames->tasks.processes)
		surfaces_interrupt((struct process *)process);
}

static const struct lanetop_option options[] = {
	{ sizeof(options[0]), LANETOP_OPTION_INTEGER, "snapshot", "0",
	  "The number of a frame whose draw calls are kept; 0 for none", 0, INT32_MAX, NULL },
	{ 0 },
};

const struct lanetop_plugin lanetop_plugin_v1 = {
	.size = sizeof(lanetop_plugin_v1),
	.abi_level = LANETOP_ABI_LEVEL,
	.name = "frames",
	.description = "Frames, their times and the GPU's passes, and snapshots of draw calls",
	.options = options,
	.open = frames_open,
	.collect = frames_collect,
	.close = frames_close,
	.control = frames_control,
};
