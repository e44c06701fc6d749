/* Chooses a layer from the output of `dumpsys SurfaceFlinger`, and parses that layer's times. */
#include "compositor.h"

#include <unistd.h>

#include "base/procfs.h"
#include "base/text.h"
#include "common/kernel_text.h"

#define COMPOSITOR_KEY 2
#define SHORTEST_POLL_NS (50 * MS)
#define POLL_NS (400 * MS)
#define SILENCE_NS (2 * SECOND) /* after this long without frames, another layer is tried */
/* SurfaceFlinger keeps 128 frames, or 64 since Android 16. A few of them are not yet shown. */
#define FEWEST_KEPT_FRAMES 60
#define FRAMES_BETWEEN_POLLS 24
#define WRAPPER "RequestedLayerState{"

/* A layer's name has "PACKAGE/ACTIVITY" in it. Returns the package's newest process, or 0. */
static int32_t owner_of(const struct compositor *compositor, const char *layer)
{
	const struct task *newest = NULL;
	const char *end = strchrnul(layer, '/');
	const char *start = end;
	while (*end && start > layer && !strchr(" [", start[-1]))
		start--;
	MAP_EACH_POINTER(struct task, process, &compositor->tasks->processes) {
		char package[256];
		procfs_read_small(process->tid, process->tid, "cmdline", package, sizeof(package));
		if (*package && strlen(package) == (size_t)(end - start) &&
		    text_starts_with(start, package) && (!newest || process->id > newest->id))
			newest = process;
	}
	return newest ? newest->tid : 0;
}

/*
 * Copies a layer's name. Newer Android releases write "RequestedLayerState{NAME#ID parentId=...}".
 */
static void take_name(const char *line, char *name, size_t name_bytes)
{
	bool is_wrapped = text_starts_with(line, WRAPPER);
	line += is_wrapped ? strlen(WRAPPER) : 0;
	text_copy_until(name, name_bytes, line, "\r\n");
	char *id = is_wrapped ? strrchr(name, '#') : NULL;
	if (id)
		id[strcspn(id, " }")] = '\0';
}

/* Only one of an app's layers has the frames. The candidates are tried in turn, from the last. */
static void choose_layer(struct compositor *compositor, const char *list, int64_t now_ns)
{
	const char *lines[16];
	size_t count = 0;
	for (const char *line = list; line && count < COUNT_OF(lines);
	     line = text_next_line(line)) {
		char name[sizeof(compositor->layer)];
		take_name(line, name, sizeof(name));
		if ((strstr(name, "SurfaceView") || strstr(name, "NativeActivity")) &&
		    !strstr(name, "Background for") && !strstr(name, "ActivityRecord") &&
		    owner_of(compositor, name))
			lines[count++] = line;
	}
	if (!count)
		return;
	take_name(lines[count - 1 - compositor->tries++ % count], compositor->layer,
		  sizeof(compositor->layer));
	compositor->pid = owner_of(compositor, compositor->layer);
	compositor->due_ns = now_ns;
	compositor->heard_ns = now_ns - SILENCE_NS; /* the layer gets one poll to show frames */
}

/*
 * The first line is the refresh period. Each other line has three times for one frame, and the
 * second of them is when the frame was shown.
 */
static void take_times(struct compositor *compositor, const char *text, int64_t now_ns)
{
	struct process *process = task_table_process(compositor->tasks, compositor->pid);
	int64_t shown_ns[256];
	size_t count = 0;
	bool overlaps = false; /* the list has a frame that we know, or a row that was never used */
	int64_t refresh_ns = CLAMP(strtoll(text, NULL, 10), 0, POLL_NS);
	compositor->due_ns =
		now_ns + CLAMP(FRAMES_BETWEEN_POLLS * refresh_ns, SHORTEST_POLL_NS, POLL_NS);
	for (const char *line = text; count < 256 && (line = strchr(line, '\n'));) {
		char *at;
		strtoll(++line, &at, 10);
		int64_t ns = *at == '\t' ? strtoll(at, NULL, 10) : 0;
		overlaps |= *at == '\t' && ns <= compositor->since_ns;
		if (ns > (count ? shown_ns[count - 1] : compositor->since_ns) &&
		    ns <= now_ns + SECOND)
			shown_ns[count++] = ns;
	}
	if (!process || (!count && now_ns - compositor->heard_ns >= SILENCE_NS))
		compositor->layer[0] = '\0';
	if (!process || !count)
		return;
	struct surface *surface =
		surface_for(compositor->host, process, COMPOSITOR_KEY, "Shown frames");
	if (!overlaps && count >= FEWEST_KEPT_FRAMES) {
		surface->end_ns = 0;
		host_note(compositor->host, LANETOP_ROLE_FRAME,
			  "More frames were shown between two polls than SurfaceFlinger "
			  "remembers, so some are missing.");
	}
	for (size_t i = 0; i < count; i++)
		surface_add_frame(surface, (struct frame){ .end_ns = shown_ns[i] });
	compositor->since_ns = shown_ns[count - 1];
	compositor->heard_ns = now_ns;
	text_copy(compositor->heard_layer, sizeof(compositor->heard_layer), compositor->layer);
}

void compositor_poll(struct compositor *compositor, int64_t now_ns)
{
	const char *text;
	if (now_ns < compositor->due_ns)
		return;
	int err = compositor->android->surface_flinger(compositor->host, compositor->layer, &text);
	if (err == -EAGAIN)
		return;
	compositor->due_ns = now_ns + (err ? 10 * POLL_NS : POLL_NS);
	if (err)
		host_note(compositor->host, LANETOP_ROLE_FRAME,
			  "`dumpsys SurfaceFlinger` fails, so a game's frames are not "
			  "seen; run lanetop from `adb shell`.");
	else if (compositor->layer[0])
		take_times(compositor, text, now_ns);
	else
		choose_layer(compositor, text, now_ns);
}

/* The first answer may be to a question from before the end, and so lack the last frames. */
void compositor_finish(struct compositor *compositor)
{
	const struct lanetop_host *host = compositor->host;
	int64_t until_ns = host->now(host) + 2 * SECOND;
	for (int answer = 0; answer < 2; answer++) {
		if (compositor->heard_layer[0])
			text_copy(compositor->layer, sizeof(compositor->layer),
				  compositor->heard_layer);
		compositor->due_ns = 0;
		for (; compositor->layer[0] && !compositor->due_ns && host->now(host) < until_ns;
		     usleep(5000))
			compositor_poll(compositor, host->now(host));
	}
}
