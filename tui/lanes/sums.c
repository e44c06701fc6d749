/* Chooses the tracks that a lane stands for, adds them up, and works out the scale and the figure.
 */
#include "tui/lanes/sums.h"

#include "query/thread_times.h"
#include "query/tracks.h"
#include "query/waiting.h"
#include "views/graphics/frames.h"

static enum measure measure_of(const struct track *track)
{
	if (track_is_counter(track))
		return MEASURE_LEVEL;
	if (track_is_lock(track))
		return MEASURE_WAITERS;
	if (track->def.kind == LANETOP_TRACK_SLICES)
		return track_has_role(track, LANETOP_ROLE_STATE) ? MEASURE_STATES : MEASURE_BUSY;
	if (track->def.kind == LANETOP_TRACK_GROUP)
		return MEASURE_NOTHING;
	return track->def.kind == LANETOP_TRACK_SAMPLES && strcmp(track->unit, "ns") == 0
		       ? MEASURE_CLOCK
		       : MEASURE_COUNT;
}

static void add_track(struct lane_sums *sums, const struct track *track)
{
	if (sums->track && measure_of(track) != sums->measure)
		return;
	bins_add_track(&sums->bins, sums->store, track);
	if (sums->tracks++)
		return;
	sums->track = track;
	sums->measure = measure_of(track);
	bins_add_gaps(&sums->bins, sums->store, track, true);
	if (sums->measure != MEASURE_STATES || !track->task)
		return;
	/* Users look for a thread's samples in its lane, so lost samples are marked there too. */
	const struct track *samples = task_track(track->task, LANETOP_ROLE_SAMPLE);
	if (samples)
		bins_add_gaps(&sums->bins, sums->store, samples, false);
}

bool lane_is_group(const struct lane *lane)
{
	return lane->kind != LANE_THREAD &&
	       (lane->kind != LANE_TRACK || lane->track->def.kind == LANETOP_TRACK_GROUP);
}

/*
 * A group of CPUs, locks or threads shows their sum. Any other group shows its utilisation if it
 * has such a track, or else its first track.
 */
static void sum_lane(struct lane_sums *sums, const struct lane *lane)
{
	sums->measure = MEASURE_NOTHING;
	bool is_of_threads = lane->kind >= LANE_IDLE_PROCESSES && lane->kind <= LANE_PROCESS;
	bool is_sum = lane->kind == LANE_CPUS || lane->kind == LANE_LOCKS || is_of_threads;
	for (size_t i = 1; !is_sum && i <= lane->descendants && lane_is_group(lane); i++)
		if (lane[i].kind == LANE_TRACK && !sums->track &&
		    (track_has_role(lane[i].track, LANETOP_ROLE_GPU_BUSY) ||
		     track_has_role(lane[i].track, LANETOP_ROLE_CPU_BUSY)))
			add_track(sums, lane[i].track);
	for (size_t i = 0; i <= lane->descendants && (is_sum || !sums->track); i++) {
		const struct lane *member = lane + i;
		if (member->track && member->track->def.kind != LANETOP_TRACK_GROUP &&
		    member->kind != LANE_PLUGIN && (!is_of_threads || member->kind == LANE_THREAD))
			add_track(sums, member->track);
	}
}

bool sums_has_task(const struct lane_sums *sums, const struct task *task, size_t index)
{
	return bins_overlap_ns(&sums->bins, sums->store, index, task ? task->def.start_ns : 0,
			       task ? task->def.end_ns : FOREVER) > 0;
}

double sums_value(const struct lane_sums *sums, size_t index)
{
	const struct bin *bin = &sums->bins.items[index];
	double known_ns = (double)bin_known_ns(bin);
	double length_ns = (double)bins_overlap_ns(&sums->bins, sums->store, index, 0, FOREVER) -
			   (double)bin->not_collected_ns;
	if (length_ns <= 0)
		return NAN;
	switch (sums->measure) {
	case MEASURE_STATES:
		return known_ns > 0 ? (double)bin->ns[STATE_RUNNING] / length_ns : NAN;
	case MEASURE_BUSY:
		return known_ns / length_ns;
	case MEASURE_CLOCK:
	case MEASURE_WAITERS:
		return bin->sum / length_ns;
	case MEASURE_COUNT:
		return (double)bin->count * (double)SECOND / length_ns;
	case MEASURE_LEVEL:
		return known_ns > 0 ? bin->sum / known_ns : NAN;
	default:
		return NAN;
	}
}

static void choose_scale(struct lane_sums *sums, const struct lane *lane)
{
	for (size_t i = 0; i < sums->bins.count; i++) {
		sums->low = fmin(sums->low, sums_value(sums, i));
		sums->high = fmax(sums->high, sums_value(sums, i));
	}
	if (lane->kind == LANE_CPUS)
		sums->high = (double)sums->tracks;
	else if (sums->measure <= MEASURE_CLOCK)
		sums->high = sums->tracks > 1 ? fmax(ceil(sums->high - 0.05), 1) : 1;
	else if (strcmp(sums->track->unit, "%") == 0 &&
		 sums->track->def.kind == LANETOP_TRACK_LEVEL)
		sums->high = fmax(sums->high, 100);
	else if (strcmp(track_unit(sums->track).text, "ns/s") == 0)
		sums->high = fmax(ceil(sums->high / (double)SECOND - 0.05), 1) * (double)SECOND;
}

void sums_fill(struct lane_sums *sums, const struct lane *lane)
{
	sum_lane(sums, lane);
	if (sums->track)
		choose_scale(sums, lane);
}

/* The running time of a lane's threads that lies outside their running slices. */
static int64_t switching_ns(const struct lane *lane, struct time_span span)
{
	struct query range = { .from_ns = span.from_ns, .to_ns = span.to_ns };
	size_t members = lane->kind == LANE_PROCESS ? lane->descendants : 0;
	int64_t ns = 0;
	for (const struct lane *member = lane; member <= lane + members; member++)
		if (member->kind == LANE_THREAD && task_track(member->task, LANETOP_ROLE_SWITCHING))
			ns += thread_times(&range, member->task).switching_ns;
	return ns;
}

static struct label label_frame_rate(const struct store *store, const struct track *track,
				     struct time_span span)
{
	struct query range = { .from_ns = span.from_ns, .to_ns = span.to_ns };
	return label_printf("%.0ffps", fmax(frames_per_second(store, &range, track), 0));
}

struct label lane_figure(const struct store *store, const struct viewport *view,
			 const struct lane *lane)
{
	struct time_span span = viewport_selected_past(view);
	struct bin bin = { 0 };
	int64_t length_ns = MAX(span.to_ns - span.from_ns, 1);
	struct lane_sums sums = { store, .bins = { span.from_ns, length_ns, 1, &bin } };
	sum_lane(&sums, lane);
	bin.ns[STATE_RUNNING] += switching_ns(lane, span);
	double value = sums_value(&sums, 0);
	if (!sums.track || lane->kind == LANE_CHART_ROW || !sums_has_task(&sums, lane->task, 0))
		return (struct label){ "" };
	if (isnan(value))
		return (struct label){ "?" };
	if (sums.measure == MEASURE_LEVEL)
		return format_quantity(value, track_unit(sums.track).text);
	if (sums.measure == MEASURE_WAITERS) {
		const char *tilde =
			sums.track->def.estimated || bin.lost || bin.is_estimated ? "~" : "";
		return bin.sum < 9.95e7
			       ? label_printf("%s%.0fms", tilde, bin.sum / 1e6)
			       : label_printf("%s%.*fs", tilde, bin.sum < 9.95e9, bin.sum / 1e9);
	}
	if (track_has_frames(sums.track))
		return label_frame_rate(store, sums.track, span);
	if (sums.measure == MEASURE_COUNT)
		return format_quantity((double)bin.count, "");
	/* As in top, 100% is one core, for a thread as for a process or a group of CPUs. */
	double percent = 100 * value;
	bool estimated = bin.lost || sums.measure == MEASURE_CLOCK ||
			 track_estimates(sums.track, STATE_RUNNING);
	return label_printf("%s%.*f%%", estimated ? "~" : "", percent > 0 && percent < 9.95,
			    percent);
}
