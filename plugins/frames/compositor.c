/* A game's frames on Android: SurfaceFlinger tells when the last 127 of a layer were shown. */
#include <inttypes.h>
#include <stdio.h>

#include "common/inspect.h"
#include "frames.h"

#define COMPOSITOR_KEY 2
#define POLL_NS (400 * MS)
#define SILENCE_NS (2 * SECOND) /* after which another layer is tried */
#define FULL_ROWS 120
#define WRAPPER "RequestedLayerState{"

static int32_t owner_of(const struct frames *frames, const char *layer)
{
	TABLE_EACH(member, process, &frames->tasks.processes) {
		char package[256];
		read_task_file(process->id, process->id, "cmdline", package, sizeof(package));
		size_t length = strlen(package);
		const char *at = strchr(package, '.') ? strstr(layer, package) : NULL;
		if (at && at[length] == '/')
			return process->id;
	}
	return 0;
}

/* Newer releases write "RequestedLayerState{NAME#ID parentId=...}". */
static void take_name(const char *line, char *name, size_t name_bytes)
{
	bool is_wrapped = strncmp(line, WRAPPER, strlen(WRAPPER)) == 0;
	line += is_wrapped ? strlen(WRAPPER) : 0;
	snprintf(name, name_bytes, "%.*s", (int)strcspn(line, "\r\n"), line);
	char *id = is_wrapped ? strrchr(name, '#') : NULL;
	if (id)
		id[strcspn(id, " }")] = '\0';
}

/* Of an app's layers only one has the frames, so they are tried in turn, SurfaceViews' last first.
 */
static void choose_layer(struct frames *frames, const char *list, int64_t now_ns)
{
	struct compositor *compositor = &frames->compositor;
	const char *lines[16];
	size_t count = 0;
	for (const char *line = list; *line && count < 16;
	     line += strcspn(line, "\n"), line += *line != '\0') {
		char name[sizeof(compositor->layer)];
		take_name(line, name, sizeof(name));
		if ((strstr(name, "SurfaceView") || strstr(name, "NativeActivity")) &&
		    !strstr(name, "Background for") && !strstr(name, "ActivityRecord") &&
		    owner_of(frames, name))
			lines[count++] = line;
	}
	if (!count)
		return;
	take_name(lines[count - 1 - compositor->tries++ % count], compositor->layer,
		  sizeof(compositor->layer));
	compositor->pid = owner_of(frames, compositor->layer);
	compositor->due_ns = now_ns;
	compositor->heard_ns = now_ns - SILENCE_NS; /* it has one poll to show any */
}

/* After the refresh period, each line has three times, and the second is when it was shown. */
static void take_times(struct frames *frames, const char *text, int64_t now_ns)
{
	struct compositor *compositor = &frames->compositor;
	struct process *process = table_find(&frames->tasks.processes, (uint32_t)compositor->pid);
	int64_t shown_ns[256];
	size_t count = 0;
	bool overlaps = false;
	for (const char *line = text; count < 256 && (line = strchr(line, '\n'));) {
		char *at;
		strtoll(++line, &at, 10);
		int64_t ns = *at == '\t' ? strtoll(at, NULL, 10) : 0;
		overlaps |= ns > 0 && ns <= compositor->since_ns;
		if (ns > (count ? shown_ns[count - 1] : compositor->since_ns) &&
		    ns <= now_ns + SECOND)
			shown_ns[count++] = ns;
	}
	if (!process || (!count && now_ns - compositor->heard_ns >= SILENCE_NS))
		compositor->layer[0] = '\0';
	if (!process || !count)
		return;
	struct surface *surface = surface_for(frames, process, COMPOSITOR_KEY, "Shown frames");
	if (!overlaps && count >= FULL_ROWS) {
		surface->end_ns = 0;
		frames->host->note(frames->host, LANETOP_ROLE_FRAME,
				   "More frames were shown between two polls than SurfaceFlinger "
				   "remembers, so some are missing.");
	}
	for (size_t i = 0; i < count; i++)
		surface_add_frame(frames, surface, (struct frame){ .end_ns = shown_ns[i] });
	compositor->since_ns = shown_ns[count - 1];
	compositor->heard_ns = now_ns;
}

void compositor_poll(struct frames *frames, int64_t now_ns)
{
	struct compositor *compositor = &frames->compositor;
	const char *text;
	int err =
		now_ns < compositor->due_ns
			? -EAGAIN
			: frames->android->surface_flinger(frames->host, compositor->layer, &text);
	if (err == -EAGAIN)
		return;
	compositor->due_ns = now_ns + (err ? 10 * POLL_NS : POLL_NS);
	if (err)
		frames->host->note(frames->host, LANETOP_ROLE_FRAME,
				   "`dumpsys SurfaceFlinger` fails, so a game's frames are not "
				   "seen; run lanetop from `adb shell`.");
	else if (compositor->layer[0])
		take_times(frames, text, now_ns);
	else
		choose_layer(frames, text, now_ns);
}

void compositor_finish(struct frames *frames)
{
	const struct lanetop_host *host = frames->host;
	frames->compositor.due_ns = 0;
	for (int64_t until_ns = host->now(host) + SECOND;
	     frames->compositor.layer[0] && !frames->compositor.due_ns &&
	     host->now(host) < until_ns;
	     usleep(5000))
		compositor_poll(frames, host->now(host));
}
