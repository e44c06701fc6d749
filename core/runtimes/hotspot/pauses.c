/*
 * Each collector counts its pauses and their time, and keeps the start and end of the last one. If
 * there were several between two polls, the total is exact, but the earlier ones are spread evenly.
 */
#include "runtimes/hotspot/pauses.h"

#include <time.h>

#include "base/system.h"
#include "base/text.h"

#define MOST_COUNTER_BYTES MIB
#define MOST_SPREAD_PAUSES 64
#define COLLECTOR "sun.gc.collector."
/* Places in PerfDataPrologue and PerfDataEntry, which jstat also relies on. */
#define FIRST_ENTRY_AT 24
#define NAME_OFFSET_AT 4
#define DATA_OFFSET_AT 16

static void note_counter(struct remote *remote, struct vm_pauses *pauses, const char *name,
			 uint64_t address)
{
	if (strcmp(name, "sun.rt.createVmBeginTime") == 0)
		pauses->born_at = address;
	if (!text_starts_with(name, COLLECTOR))
		return;
	char *member;
	unsigned long number = strtoul(name + strlen(COLLECTOR), &member, 10);
	if (number >= MOST_COLLECTORS)
		return;
	struct collector *collector = &pauses->collectors[number];
	if (strcmp(member, ".name") == 0)
		remote_text(remote, address, collector->name, sizeof(collector->name));
	else if (strcmp(member, ".invocations") == 0)
		collector->count_at = address;
	else if (strcmp(member, ".time") == 0)
		collector->total_at = address;
	else if (strcmp(member, ".lastEntryTime") == 0)
		collector->start_at = address;
	else if (strcmp(member, ".lastExitTime") == 0)
		collector->end_at = address;
}

/* Shenandoah counts its whole cycles there, during which the program runs. */
static bool counts_pauses(const struct collector *collector)
{
	return collector->end_at && !text_starts_with(collector->name, "Shenandoah");
}

bool vm_pauses_open(struct remote *remote, const struct vm_layout *layout, struct vm_pauses *pauses)
{
	uint64_t start = vm_read(remote, 0, layout->counters);
	uint64_t size_bytes =
		MIN(vm_read(remote, 0, layout->counters_end) - start, MOST_COUNTER_BYTES);
	char name[96];
	if (!start)
		return false;
	for (uint64_t at = (uint32_t)remote_int(remote, start + FIRST_ENTRY_AT), length;
	     at < size_bytes &&
	     (length = (uint32_t)remote_int(remote, start + at)) > DATA_OFFSET_AT;
	     at += length) {
		uint64_t entry = start + at;
		remote_text(remote, entry + (uint32_t)remote_int(remote, entry + NAME_OFFSET_AT),
			    name, sizeof(name));
		note_counter(remote, pauses, name,
			     entry + (uint32_t)remote_int(remote, entry + DATA_OFFSET_AT));
	}
	bool has_any = false;
	for (size_t i = 0; i < MOST_COLLECTORS; i++)
		has_any |= counts_pauses(&pauses->collectors[i]);
	return has_any;
}

/* A counter that is not plausible gives 0, so that sums of counters cannot overflow. */
static int64_t read_counter(struct remote *remote, uint64_t address)
{
	uint64_t value = remote_word(remote, address);
	return value < INT64_MAX / 8 ? (int64_t)value : 0;
}

/* The JVM writes its start time only when it is fully up. */
static bool find_birth(struct remote *remote, const struct vm_layout *layout,
		       struct vm_pauses *pauses)
{
	if (!pauses->born_at)
		vm_pauses_open(remote, layout, pauses);
	int64_t born_ms = pauses->born_at ? read_counter(remote, pauses->born_at) : 0;
	struct timespec wall;
	clock_gettime(CLOCK_REALTIME, &wall);
	if (born_ms && born_ms / 1000 <= wall.tv_sec)
		pauses->born_ns =
			clock_now_ns() - (wall.tv_sec * SECOND + wall.tv_nsec - born_ms * MS);
	return pauses->born_ns != 0;
}

static void poll_collector(struct runtime *runtime, struct vm_pauses *pauses,
			   struct collector *collector, int64_t now_ns)
{
	struct remote *remote = runtime->remote;
	int64_t start_ns = read_counter(remote, collector->start_at);
	int64_t length_ns = read_counter(remote, collector->end_at) - start_ns;
	int64_t count = read_counter(remote, collector->count_at) - collector->count;
	int64_t total_ns = read_counter(remote, collector->total_at) - collector->total_ns;
	if (remote_error(remote) || length_ns < 0 || count <= 0 || total_ns <= 0)
		return;
	collector->count += count;
	collector->total_ns += total_ns;
	if (!pauses->polled_ns)
		return;
	/* Someone may have set the wall clock, but the pause must have ended lately. */
	int64_t end_ns =
		CLAMP(pauses->born_ns + start_ns + length_ns, pauses->polled_ns - SECOND, now_ns);
	int64_t earlier = MIN(count - 1, MOST_SPREAD_PAUSES);
	int64_t earlier_ns = MAX(total_ns - length_ns, 0);
	int64_t span_ns = MAX(end_ns - length_ns - pauses->polled_ns, earlier_ns);
	for (int64_t i = 0; i < earlier; i++) {
		int64_t from_ns = end_ns - length_ns - span_ns + i * (span_ns / earlier) +
				  (span_ns - earlier_ns) / earlier / 2;
		(void)VEC_PUSH(&runtime->pauses,
			       (struct pause){ from_ns, from_ns + earlier_ns / earlier,
					       collector->name, true });
	}
	(void)VEC_PUSH(&runtime->pauses,
		       (struct pause){ end_ns - length_ns, end_ns, collector->name, false });
}

static int by_start(const void *left, const void *right)
{
	return ORDER(((const struct pause *)left)->from_ns, ((const struct pause *)right)->from_ns);
}

void vm_pauses_poll(struct runtime *runtime, const struct vm_layout *layout,
		    struct vm_pauses *pauses)
{
	int64_t now_ns = clock_now_ns();
	remote_begin(runtime->remote, 0);
	if (!pauses->born_ns && !find_birth(runtime->remote, layout, pauses))
		return;
	for (size_t i = 0; i < MOST_COLLECTORS; i++)
		if (counts_pauses(&pauses->collectors[i]))
			poll_collector(runtime, pauses, &pauses->collectors[i], now_ns);
	pauses->polled_ns = now_ns;
	VEC_SORT(&runtime->pauses, by_start);
}
