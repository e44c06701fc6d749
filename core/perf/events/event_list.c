/* Finds the names of this machine's events, and describes what each one counts. */
#include "perf/events/event_list.h"

#include <perfmon/pfmlib_perf_event.h>

#include "base/text.h"
#include "perf/events/pmu.h"

/* The kernel gives no description of its events, so they are described here. */
static const struct {
	const char *names, *text;
} descriptions[] = {
	{ "cpu-clock", "CPU time, by the CPU's timer" },
	{ "task-clock", "CPU time, by the thread's clock" },
	{ "page-faults faults", "Page faults of any kind" },
	{ "minor-faults", "Page faults that needed no disk" },
	{ "major-faults", "Page faults that waited for a disk" },
	{ "context-switches cs", "Times that a thread left its CPU" },
	{ "cpu-migrations migrations", "Times that a thread moved to another CPU" },
	{ "cgroup-switches", "Context switches to a thread of another cgroup" },
	{ "cycles cpu-cycles cpu_cycles", "CPU cycles" },
	{ "ref-cycles", "Cycles at the CPU's nominal frequency" },
	{ "bus-cycles bus_cycles", "Cycles of the bus" },
	{ "instructions inst_retired", "Instructions that were completed" },
	{ "branches branch-instructions br_retired", "Branches that were completed" },
	{ "branch-misses br_mis_pred br_mis_pred_retired", "Branches that were mispredicted" },
	{ "cache-references",
	  "Accesses to a cache: the last level on Intel, L2 on AMD, L1 on Arm" },
	{ "cache-misses", "Misses of the cache that cache-references counts" },
	{ "stalled-cycles-frontend idle-cycles-frontend stall_frontend",
	  "Cycles in which no instruction was ready to be issued" },
	{ "stalled-cycles-backend idle-cycles-backend stall_backend",
	  "Cycles in which the back end could take no instruction" },
	{ "slots topdown-total-slots", "Pipeline slots: cycles times the pipeline's width" },
	{ "stall_slot", "Slots in which nothing was issued" },
	{ "stall_slot_frontend topdown-fe-bound topdown-fetch-bubbles",
	  "Slots that the front end left empty" },
	{ "stall_slot_backend topdown-be-bound", "Slots that the back end could not take" },
	{ "op_retired topdown-retiring topdown-slots-retired", "Operations that were completed" },
	{ "op_spec inst_spec topdown-slots-issued",
	  "Operations that were issued, including mispredicted ones" },
	{ "topdown-bad-spec topdown-recovery-bubbles", "Slots lost to mispredictions" },
	{ "mem_access", "Loads and stores" },
	{ "exc_taken", "Exceptions and interrupts" },
	{ "sw_incr", "Increments by software" },
};

/* Cache events have regular names: first the cache, and then what is counted in it. */
static const struct {
	const char *word, *text;
} caches[] = { { "l1-dcache", "the L1 data cache" },
	       { "l1d_cache", "the L1 data cache" },
	       { "l1-icache", "the L1 instruction cache" },
	       { "l1i_cache", "the L1 instruction cache" },
	       { "l2d_cache", "the L2 cache" },
	       { "l3d_cache", "the L3 cache" },
	       { "llc", "the last-level cache" },
	       { "ll_cache", "the last-level cache" },
	       { "dtlb", "the data TLB" },
	       { "l1d_tlb", "the L1 data TLB" },
	       { "itlb", "the instruction TLB" },
	       { "l1i_tlb", "the L1 instruction TLB" },
	       { "l2d_tlb", "the L2 TLB" },
	       { "branch-load", "the branch predictor" },
	       { "node", "this node's memory" } },
  accesses[] = { { "walk", "Page table walks for" },
		 { "load-miss", "Loads that missed" },
		 { "store-miss", "Stores that missed" },
		 { "prefetch-miss", "Prefetches that missed" },
		 { "miss", "Misses of" },
		 { "refill", "Misses of" },
		 { "_wb", "Write-backs from" },
		 { "allocate", "Lines allocated in" },
		 { "load", "Loads from" },
		 { "store", "Stores to" },
		 { "prefetch", "Prefetches to" },
		 { "", "Accesses to" } };

struct listing {
	event_name_visitor *visit;
	void *user;
	const struct pmu *pmu;
};

static void visit_described(const struct listing *listing, const char *name,
			    const char *description)
{
	char text[128];
	for (size_t i = 0; i < COUNT_OF(caches); i++) {
		size_t kind = 0;
		if (!text_starts_with(name, caches[i].word))
			continue;
		while (!strstr(name, accesses[kind].word))
			kind++;
		snprintf(text, sizeof(text), "%s %s", accesses[kind].text, caches[i].text);
		description = text;
	}
	for (size_t i = 0; i < COUNT_OF(descriptions); i++)
		if (text_list_has(descriptions[i].names, " ", name))
			description = descriptions[i].text;
	listing->visit(listing->user, name, description);
}

static void list_masks(const struct listing *listing, const pfm_event_info_t *event)
{
	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		char name[256];
		int status = pfm_get_event_attr_info(event->idx, i, PFM_OS_PERF_EVENT, &mask);
		if (status != PFM_SUCCESS || mask.type != PFM_ATTR_UMASK)
			continue;
		snprintf(name, sizeof(name), "%s:%s", event->name, mask.name);
		listing->visit(listing->user, name, mask.desc);
	}
}

/* libpfm4 lists each generic event twice: under perf's name, and under the name of its constant. */
static void list_by_libpfm(const struct listing *listing, const pfm_pmu_info_t *pmu)
{
	for (int index = pmu->first_event; index != -1; index = pfm_get_event_next(index)) {
		pfm_event_info_t event = { .size = sizeof(event) };
		char name[256];
		if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS ||
		    text_starts_with(event.name, "PERF_COUNT_"))
			continue;
		if (pmu->type != PFM_PMU_TYPE_OS_GENERIC) {
			listing->visit(listing->user, event.name, event.desc);
			list_masks(listing, &event);
			continue;
		}
		text_copy(name, sizeof(name), event.name);
		for (char *letter = name; *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		if (event.equiv)
			visit_described(listing, name, event.desc);
	}
}

static bool is_already_listed(const struct pmu *pmu, const char *name)
{
	pfm_perf_encode_arg_t encoding = { .attr = &(struct perf_event_attr){ 0 },
					   .size = sizeof(encoding) };
	for (const struct pmu *earlier = pmus()->items; earlier < pmu; earlier++)
		if (pmu_encode(earlier, name, &(struct encoding){ 0 }, &(struct error){ 0 }) == 0)
			return true;
	return pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &encoding) ==
	       PFM_SUCCESS;
}

static void visit_sysfs_event(void *user, const char *name, const char *terms)
{
	const struct listing *listing = user;
	char text[384];
	snprintf(text, sizeof(text), "The kernel's name for %s/%s/", listing->pmu->name, terms);
	if (!listing->pmu->is_core)
		listing->visit(listing->user, FORMAT_PATH("%s/%s/", listing->pmu->name, name),
			       text);
	else if (!is_already_listed(listing->pmu, name))
		visit_described(listing, name, text);
}

void event_name_list(event_name_visitor *visit, void *user)
{
	struct listing listing = { visit, user, NULL };
	bool has_libpfm = pfm_initialize() == PFM_SUCCESS;
	/* The generic events are listed first. */
	for (int turn = PFM_PMU_NONE; has_libpfm && turn < PFM_PMU_MAX; turn++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };
		int id = turn == PFM_PMU_NONE ? PFM_PMU_PERF_EVENT : turn;
		if (turn != PFM_PMU_PERF_EVENT && id != PFM_PMU_PERF_EVENT_RAW &&
		    pfm_get_pmu_info(id, &pmu) == PFM_SUCCESS && pmu.is_present)
			list_by_libpfm(&listing, &pmu);
	}
	VEC_EACH(pmu, pmus()) {
		listing.pmu = pmu;
		pmu_list_events(pmu, visit_sysfs_event, &listing);
	}
}
