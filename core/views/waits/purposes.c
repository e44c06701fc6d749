/* Groups the waits by the place where they happen, and judges each place. */
#include "views/waits/purposes.h"

#include "base/names/shorten.h"
#include "base/text.h"
#include "query/tracks.h"
#include "views/waits/call_sites.h"
#include "views/waits/work_tree.h"

/* A shorter range is widened, because it may show too little of a thread's loop. */
#define SHORTEST_RANGE_NS (2 * SECOND)
/* Of one thread's waits at one place, the first few are examined, and then one in so many. */
#define FIRST_EXAMINED 64
#define EXAMINED_STEP 16
/* In a program with several threads, a thread with fewer waits for I/O than this is idle. */
#define FEWEST_BUSY_IO_WAITS 3
/* Where states are polled, a shorter wait for a disk may not have been seen to block. */
#define SHORTEST_PIPE_WAIT_NS (100 * MS)

/* The waits of one kind with one stack, in all threads. */
struct place {
	const struct track *track; /* one of theirs, which gives the kind */
	uint32_t stack;            /* without the kernel's frames */
	uint32_t work_node;        /* see work_tree_work_node */
	bool is_file, wakers_are_hidden;
	size_t threads;
	/* These are sums over the waits that were examined. */
	int64_t asleep_ns, blocked_ns, by_peers_ns, by_busy_peers_ns, by_blocked_peers_ns;
	uint32_t label_of_blocked_peer;

	enum wait_purpose purpose;
	struct untracked_lock lock;
};

/* An examined wait that another thread of the target ended. */
struct wake_up {
	size_t place;
	const struct task *waker;
	int64_t asleep_ns, middle_ns;
};

struct purposes {
	const struct store *store;
	GROUPS(struct place) places;
	struct map rare_io; /* the tracks of threads that sit in one or two calls */
	struct arena names;
};

struct survey {
	struct purposes *purposes;
	struct stack_reader reader;
	struct work_tree tree;
	GROUPS(struct work_branch) visits; /* by place and thread */
	VEC(struct wake_up) wake_ups;
};

static bool is_on_file(const struct store *store, const struct wait *wait)
{
	const char *label = store_string(store, wait->row->label);
	return *label == '/' && !text_starts_with(label, "/dev/");
}

static uint64_t key_of_place(const struct store *store, const struct wait *wait)
{
	return hash_number(pair_key(wait->track->def.name, wait->row->stack),
			   is_on_file(store, wait));
}

static bool examine(struct survey *survey, struct place *place, const struct wait *wait)
{
	const struct store *store = survey->purposes->store;
	struct wait_course course = wait_course(store, wait);
	place->asleep_ns += course.asleep_ns;
	place->blocked_ns += course.blocked_ns;
	struct wake_up wake_up = { (size_t)(place - survey->purposes->places.items), course.waker,
				   course.asleep_ns,
				   wait->from_ns +
					   llround((double)course.asleep_ns / wait->weight) / 2 };
	return !course.waker || VEC_PUSH(&survey->wake_ups, wake_up);
}

static struct place new_place(const struct store *store, const struct wait *wait)
{
	const struct track *states = task_track(wait->track->task, LANETOP_ROLE_STATE);
	return (struct place){ wait->track, stack_without_kernel(store, wait->row->stack),
			       .is_file = is_on_file(store, wait),
			       .wakers_are_hidden =
				       !states || track_estimates(states, STATE_RUNNABLE) };
}

static bool add_wait(void *user, const struct wait *wait)
{
	struct survey *survey = user;
	struct purposes *purposes = survey->purposes;
	uint32_t thread = wait->track->task->def.id;
	uint64_t key = key_of_place(purposes->store, wait);
	struct place *place = GROUP_FOR(&purposes->places, key, new_place(purposes->store, wait));
	if (!place)
		return false;
	struct work_branch *visit =
		GROUP_FOR(&survey->visits, hash_number(key, thread),
			  (struct work_branch){ thread, place->stack, .first_ns = wait->from_ns,
						.may_be_idle = !place->is_file });
	if (!visit)
		return false;
	place->threads += !visit->waits;
	visit->last_ns = MAX(visit->last_ns, wait->to_ns);
	visit->waits++;
	return (visit->waits > FIRST_EXAMINED && visit->waits % EXAMINED_STEP) ||
	       examine(survey, place, wait);
}

/* A peer is a thread that does the same work, and so could wait at the same place. */
static void add_wake_up(const struct survey *survey, const struct wake_up *wake_up)
{
	struct place *place = &survey->purposes->places.items[wake_up->place];
	const struct task *waker = wake_up->waker;
	if (!work_tree_has(&survey->tree, waker->def.id,
			   place->work_node ? place->work_node : place->stack))
		return;
	const struct row *state =
		track_step_at(task_track(waker, LANETOP_ROLE_STATE), wake_up->middle_ns).row;
	place->by_peers_ns += wake_up->asleep_ns;
	place->by_busy_peers_ns += state && state->state != STATE_SLEEPING ? wake_up->asleep_ns : 0;
	struct wait own = state && state->state == STATE_BLOCKED
				  ? wait_at(waker, wake_up->middle_ns)
				  : (struct wait){ 0 };
	if (own.row && track_waits(own.track) == WAITS_IO) {
		place->by_blocked_peers_ns += wake_up->asleep_ns;
		place->label_of_blocked_peer = own.row->label;
	}
}

/* Whether one of the innermost `depth` functions of a place's stack has a word in its name. */
static bool has_word_in_stack(const struct store *store, const struct place *place, size_t depth,
			      const char *word)
{
	struct node node = store_node(store, place->stack);
	for (; depth-- && node.location; node = store_node(store, node.parent)) {
		const char *name =
			store_function_name(store, store_location(store, node.location).name);
		if (text_has_word(name, strcspn(name, "(<"), word))
			return true;
	}
	return false;
}

static bool is_built_lock(const struct store *store, const struct place *place)
{
	if (place->wakers_are_hidden)
		return place->work_node && place->threads > 1 &&
		       has_word_in_stack(store, place, MOST_SITE_FRAMES, "lock");
	if (place->work_node)
		return 2 * place->by_peers_ns > place->asleep_ns;
	return strcmp(place->track->name, "semaphore") == 0 &&
	       2 * place->by_busy_peers_ns > place->asleep_ns;
}

static enum wait_purpose judge(const struct survey *survey, const struct place *place)
{
	const struct store *store = survey->purposes->store;
	bool is_join = strcmp(place->track->name, "join") == 0;
	if (!is_join && (place->is_file || 2 * place->blocked_ns > place->asleep_ns))
		return PURPOSE_BLOCKED;
	if (track_waits(place->track) == WAITS_IO) {
		bool is_idle = work_tree_is_loop(&survey->tree, store, place->stack) ||
			       has_word_in_stack(store, place, 1, "accept");
		return is_idle && !place->work_node ? PURPOSE_IDLE : PURPOSE_WORK;
	}
	if (!is_join && is_built_lock(store, place))
		return PURPOSE_LOCK;
	return place->work_node ? PURPOSE_WORK : PURPOSE_IDLE;
}

/* Such a lock has no address that all processes share, so it is known by the code that takes it. */
static bool name_lock(struct survey *survey, struct place *place)
{
	struct arena *names = &survey->purposes->names;
	if (!stack_read(&survey->reader, place->stack))
		return false;
	struct site_candidates candidates = site_candidates_of(&survey->reader);
	size_t site = site_past_wrappers(&candidates);
	const struct function *function = function_of(&survey->reader, candidates.frames[site]);
	SCOPED(buffer_free) struct buffer name = { 0 };
	buffer_add_text(&name, "lock in ");
	shorten_name(&name, function->symbol, NAME_WIDTH_IN_SENTENCE);
	place->lock = (struct untracked_lock){ function->symbol_id,
					       .name = arena_copy_text(names, buffer_text(&name)) };
	for (size_t i = 0; i < site; i++)
		if (candidates.is_wrapper[i])
			place->lock.wrapper =
				function_of(&survey->reader, candidates.frames[i])->symbol;
	if (2 * place->by_blocked_peers_ns > place->asleep_ns)
		place->lock.holder_waits_for =
			store_string(survey->purposes->store, place->label_of_blocked_peer);
	return !names->failed;
}

static bool find_rare_io(struct purposes *purposes, const struct query *range)
{
	size_t threads = 0;
	EACH_CHOSEN_THREAD(thread, purposes->store, range)
		threads++;
	VEC_EACH(track, &purposes->store->tracks) {
		if (threads < 2 || track_waits(*track) != WAITS_IO)
			continue;
		struct totals totals = query_totals(range, *track);
		if (totals.count[STATE_ACTIVE] < FEWEST_BUSY_IO_WAITS &&
		    !map_insert(&purposes->rare_io, (*track)->def.id))
			return false;
	}
	return true;
}

static bool survey_waits(struct survey *survey, const struct query *range)
{
	struct purposes *purposes = survey->purposes;
	const struct store *store = purposes->store;
	bool ok = waits_visit(store, range, WAITS_ALL & ~WAITS_LOCK, add_wait, survey);
	VEC_EACH(visit, &survey->visits)
		ok = ok && work_tree_add(&survey->tree, store, *visit);
	if (!ok || !work_tree_judge(&survey->tree, store, range))
		return false;
	VEC_EACH(place, &purposes->places)
		place->work_node = work_tree_work_node(&survey->tree, store, place->stack);
	VEC_EACH(wake_up, &survey->wake_ups)
		add_wake_up(survey, wake_up);
	VEC_EACH(place, &purposes->places) {
		place->purpose = judge(survey, place);
		ok = ok && (place->purpose != PURPOSE_LOCK || name_lock(survey, place));
	}
	return ok && find_rare_io(purposes, range);
}

struct purposes *purposes_find(const struct store *store, const struct query *query)
{
	int64_t margin_ns = MAX(SHORTEST_RANGE_NS - (query->to_ns - query->from_ns), 0) / 2;
	struct query range = query_on_cpu(query);
	range.filter = (struct filter){ 0 };
	range.from_ns -= margin_ns;
	range.to_ns += margin_ns;
	range = query_clip(store, &range);
	struct survey survey = { NEW(struct purposes, .store = store),
				 .reader = { store, &range, .effort = EFFORT_CHEAP } };
	if (survey.purposes && !survey_waits(&survey, &range))
		purposes_free(&survey.purposes);
	stack_reader_free(&survey.reader);
	work_tree_free(&survey.tree);
	GROUPS_FREE(&survey.visits);
	VEC_FREE(&survey.wake_ups);
	return survey.purposes;
}

void purposes_free(struct purposes **purposes)
{
	if (!*purposes)
		return;
	GROUPS_FREE(&(*purposes)->places);
	map_free(&(*purposes)->rare_io);
	arena_free(&(*purposes)->names);
	free(*purposes);
	*purposes = NULL;
}

/* Returns NULL if the wait has got another stack since the survey, which a later range can show. */
static const struct place *place_of(const struct purposes *purposes, const struct wait *wait)
{
	size_t found = map_number(&purposes->places.index, key_of_place(purposes->store, wait));
	return found ? &purposes->places.items[found - 1] : NULL;
}

enum wait_purpose purpose_of(const struct purposes *purposes, const struct wait *wait)
{
	unsigned class = track_waits(wait->track);
	if (class == WAITS_LOCK)
		return PURPOSE_LOCK;
	const struct place *place = place_of(purposes, wait);
	if (!place)
		return class == WAITS_IO ? PURPOSE_WORK : PURPOSE_IDLE;
	/* A named pipe has a path as a file does, but a thread that reads one is not blocked. */
	bool may_be_idle = place->is_file ? 2 * place->blocked_ns <= place->asleep_ns &&
						    place->asleep_ns >= SHORTEST_PIPE_WAIT_NS
					  : place->purpose == PURPOSE_WORK && !place->work_node;
	return may_be_idle && map_find(&purposes->rare_io, wait->track->def.id) ? PURPOSE_IDLE
										: place->purpose;
}

struct untracked_lock untracked_lock_of(const struct purposes *purposes, const struct wait *wait)
{
	if (strcmp(wait->track->name, KIND_FILE_LOCK) == 0) {
		const char *path = store_string(purposes->store, wait->row->label);
		return (struct untracked_lock){ name_id(path), .name = path };
	}
	const struct place *place =
		track_waits(wait->track) == WAITS_LOCK ? NULL : place_of(purposes, wait);
	return place ? place->lock : (struct untracked_lock){ 0 };
}
