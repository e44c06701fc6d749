/* What the janky frames have in common: the program's time in them, against that in the others. */
#include <math.h>

#include "base/shorten.h"
#include "query/splice.h"
#include "query/waiting.h"
#include "views/graphics/rendered_frames.h"

/* A cause must explain this much of the time by which the frames were late. */
#define CAUSE_SHARE 0.4
#define FEWEST_SAMPLES 4

struct jank {
	size_t frames, janky;
	double usual_ns, janky_ns, usual_gpu_ns, janky_gpu_ns; /* in all frames of each kind */
	const struct shown_frame *worst;
	double late_ns;
	double scale; /* from the others' figures to as many frames as are janky */
	struct splice slow, others;
};

static double value_in(const struct table *table, const char *const *keys, const struct table *like,
		       size_t like_row, const char *column)
{
	for (size_t row = 0; row < table_rows(table); row++) {
		bool same = true;
		for (const char *const *key = keys; *key; key++)
			same &= strcmp(table_word(table, row, *key),
				       table_word(like, like_row, *key)) == 0;
		if (same)
			return table_value(table, row, column);
	}
	return 0;
}

/* Fills `slow`, and gives the row that has grown the most, if it explains enough; else SIZE_MAX. */
static size_t find_growth(const struct jank *jank, const struct view *view, const char *const *keys,
			  const char *column, struct table *slow)
{
	struct table others = { 0 };
	size_t best = SIZE_MAX;
	double most_ns = CAUSE_SHARE * jank->late_ns;
	bool whole = view->run(jank->slow.store, &jank->slow.query, slow) == 0 &&
		     view->run(jank->others.store, &jank->others.query, &others) == 0;
	for (size_t row = 0; whole && row < table_rows(slow); row++) {
		double ns = table_value(slow, row, column);
		ns -= ns > most_ns ? jank->scale * value_in(&others, keys, slow, row, column) : 0;
		best = ns > most_ns ? row : best;
		most_ns = fmax(most_ns, ns);
	}
	table_free(&others);
	return best;
}

static void add_share(const struct jank *jank, double ns, struct buffer *text)
{
	buffer_printf(text, " %.0f%% of %s time", fmin(100 * ns / jank->janky_ns, 100),
		      jank->janky == 1 ? "its" : "their");
}

static bool word_function(const struct jank *jank, struct buffer *text)
{
	struct table slow = { 0 };
	size_t row = find_growth(jank, &view_hotspots, (const char *[]){ "symbol", "dso", NULL },
				 "self", &slow);
	bool found = row != SIZE_MAX && table_value(&slow, row, "samples") >= FEWEST_SAMPLES &&
		     slow.columns.items[table_column(&slow, "self")].type == COLUMN_DURATION;
	if (found) {
		buffer_add_text(text, "; ");
		shorten_name(text, table_word(&slow, row, "symbol"), 60);
		buffer_add_text(text, " takes");
		add_share(jank, table_value(&slow, row, "self"), text);
	}
	table_free(&slow);
	return found;
}

/* Idle threads wait all the longer in a long frame, so only the one that draws is asked. */
static bool word_wait(const struct store *store, struct jank *jank, struct buffer *text)
{
	const struct task *thread = thread_last_with(store, jank->worst->tid, jank->worst->end_ns);
	if (!thread)
		return false;
	struct filter before = jank->slow.query.filter;
	struct table slow = { 0 };
	jank->slow.query.filter = jank->others.query.filter =
		(struct filter){ .tasks = &thread->def.id, .task_count = 1 };
	size_t row =
		find_growth(jank, &view_waits, (const char *[]){ "kind", "object", "site", NULL },
			    "wait_ns", &slow);
	jank->slow.query.filter = jank->others.query.filter = before;
	if (row != SIZE_MAX) {
		const char *object = table_word(&slow, row, "object");
		buffer_printf(text, "; %s waits for %s%s", thread->def.name,
			      *object ? object : "something",
			      *table_word(&slow, row, "site") ? " in " : "");
		shorten_name(text, table_word(&slow, row, "site"), 60);
		buffer_add_text(text, " for");
		add_share(jank, table_value(&slow, row, "wait_ns"), text);
	}
	table_free(&slow);
	return row != SIZE_MAX;
}

static void word_marker(const struct jank *jank, struct buffer *text)
{
	struct table slow = { 0 };
	size_t row = find_growth(jank, &view_markers, (const char *[]){ "name", "kind", NULL },
				 "self_ns", &slow);
	if (row != SIZE_MAX)
		buffer_printf(text, "; the marker that grows is '%s'",
			      table_word(&slow, row, "name"));
	table_free(&slow);
}

static void word_causes(const struct store *store, struct jank *jank, struct buffer *text)
{
	size_t before = text->size;
	if (jank->janky_gpu_ns - jank->scale * jank->usual_gpu_ns > CAUSE_SHARE * jank->late_ns) {
		buffer_add_text(text, "; the GPU's passes take");
		add_share(jank, jank->janky_gpu_ns, text);
	}
	if (!word_function(jank, text))
		word_wait(store, jank, text);
	word_marker(jank, text);
	if (text->size == before)
		buffer_add_text(text, "; no one function, wait or marker explains it");
}

/* As many of the usual frames as make a fair comparison, and no more: each costs rows. */
static bool sort_out(const frame_list *frames, struct jank *jank)
{
	size_t step = frames->count / 200 + 1;
	size_t usual = 0;
	bool whole = true;
	VEC_EACH(frame, frames) {
		if (frame->ns < 0 || (!frame->is_janky && (size_t)(frame - frames->items) % step))
			continue;
		struct splice *splice = frame->is_janky ? &jank->slow : &jank->others;
		whole &= VEC_PUSH(&splice->stretches,
				  (struct stretch){ frame->end_ns - frame->ns, frame->end_ns, 0 });
		*(frame->is_janky ? &jank->janky : &usual) += 1;
		*(frame->is_janky ? &jank->janky_ns : &jank->usual_ns) += (double)frame->ns;
		*(frame->is_janky ? &jank->janky_gpu_ns : &jank->usual_gpu_ns) +=
			(double)frame->gpu_ns;
		if (frame->is_janky && (!jank->worst || frame->ns > jank->worst->ns))
			jank->worst = frame;
	}
	jank->frames = frames->count;
	jank->scale = usual ? (double)jank->janky / (double)usual : 0;
	jank->late_ns = jank->janky_ns - jank->scale * jank->usual_ns;
	return whole;
}

double jank_find(const struct store *store, const struct query *query, struct buffer *text)
{
	frame_list frames = { 0 };
	struct jank jank = { 0 };
	struct query plain = { query->from_ns,    query->to_ns,
			       query->filter,     .sources = query->sources,
			       .no_inline = true, .cancel = query->cancel };
	bool whole = true;
	VEC_EACH(track, &store->tracks)
		whole &= !track_has_frames(*track) || !query_has_track(query, *track) ||
			 pacing_gather(store, query, *track, &frames);
	whole = whole && sort_out(&frames, &jank) && jank.worst &&
		splice_make(&jank.slow, store, &plain) == 0 &&
		splice_make(&jank.others, store, &plain) == 0;
	if (whole) {
		buffer_printf(text, "%zu of %zu frames %s janky: frame %ju took %s", jank.janky,
			      jank.frames, jank.janky == 1 ? "is" : "are",
			      (uintmax_t)jank.worst->number, format_duration(jank.worst->ns).text);
		if (jank.scale > 0)
			buffer_printf(text, ", where %s is usual",
				      format_duration(llround(jank.usual_ns * jank.scale /
							      (double)jank.janky))
					      .text);
		word_causes(store, &jank, text);
	}
	double share_pct = whole ? 100 * (double)jank.slow.query.to_ns /
					   (double)(query->to_ns - query->from_ns)
				 : 0;
	splice_free(&jank.slow);
	splice_free(&jank.others);
	VEC_FREE(&frames);
	return share_pct;
}
