/* The tables of formulas and of top-down methods. */
#include "formulas.h"

/* `lanetop stat` prints each metric beside the count of the first event in its formula. */
const struct formula formulas[] = {
	{ "instructions per cycle", "IPC", "instructions / cycles" },
	{ "CPUs used", "CPUs", "task-clock / time" },
	{ "clock rate", "Hz", "cycles / task-clock * 1000000000" },
	{ "branch miss rate", "%", "100 * branch-misses / branches" },
	{ "branch misses per 1000 instructions", "MPKI", "1000 * branch-misses / instructions" },
	{ "cache miss rate", "%", "100 * cache-misses / cache-references" },
	{ "cache misses per 1000 instructions", "MPKI", "1000 * cache-misses / instructions" },
	{ "L1 load miss rate", "%", "100 * L1-dcache-load-misses / L1-dcache-loads" },
	{ "last cache load miss rate", "%", "100 * LLC-load-misses / LLC-loads" },
	{ "data TLB miss rate", "%", "100 * dTLB-load-misses / dTLB-loads" },
	{ "front-end stalls", "%", "100 * stalled-cycles-frontend / cycles" },
	{ "back-end stalls", "%", "100 * stalled-cycles-backend / cycles" },
	{ 0 },
};

const char *const top_down_names[TOP_DOWN_PARTS] = { "retiring", "bad speculation",
						     "front-end bound", "back-end bound" };

#define OF_INTEL(part) \
	"100 * " part  \
	" / ( topdown-retiring + topdown-bad-spec + topdown-fe-bound + topdown-be-bound )"
#define INTEL_EVENTS "topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound"
#define INTEL_PARTS                                                                \
	{                                                                          \
		OF_INTEL("topdown-retiring"), OF_INTEL("topdown-bad-spec"),        \
			OF_INTEL("topdown-fe-bound"), OF_INTEL("topdown-be-bound") \
	}

#define ZEN_RETIRED "RETIRED_OPS"
#define ZEN_ISSUED "OPS_SOURCE_DISPATCHED_FROM_DECODER:DECODER:OPCACHE:LOOP_BUFFER"
#define ZEN_FRONT "DISPATCH_STALLS_1:FE_NO_OPS"
#define ZEN_BACK "DISPATCH_STALLS_1:BE_STALLS"

const struct top_down top_downs[] = {
	/*
	 * Intel since Ice Lake. The second row is for its small cores, which have no "slots" event.
	 */
	{ "slots," INTEL_EVENTS, INTEL_PARTS },
	{ INTEL_EVENTS, INTEL_PARTS },
	/* Intel from Sandy Bridge to Cascade Lake. */
	{ "topdown-total-slots,topdown-slots-retired,topdown-slots-issued,topdown-fetch-bubbles,"
	  "topdown-recovery-bubbles",
	  { "100 * topdown-slots-retired / topdown-total-slots",
	    "100 * ( topdown-slots-issued - topdown-slots-retired + topdown-recovery-bubbles ) / "
	    "topdown-total-slots",
	    "100 * topdown-fetch-bubbles / topdown-total-slots",
	    "100 - 100 * ( topdown-slots-issued + topdown-recovery-bubbles + topdown-fetch-bubbles "
	    ") / topdown-total-slots" } },
	/* Arm since version 8.4. */
	{ "slots,stall_slot_frontend,stall_slot_backend,op_retired,op_spec",
	  { "100 * op_retired / op_spec * ( 1 - ( stall_slot_frontend + stall_slot_backend ) / "
	    "slots )",
	    "100 * ( 1 - op_retired / op_spec ) * ( 1 - ( stall_slot_frontend + stall_slot_backend "
	    ") / slots )",
	    "100 * stall_slot_frontend / slots", "100 * stall_slot_backend / slots" } },
	/* AMD Zen 4, which can dispatch six operations per cycle. */
	{ "CYCLES_NOT_IN_HALT," ZEN_RETIRED "," ZEN_ISSUED "," ZEN_FRONT "," ZEN_BACK,
	  { "100 * " ZEN_RETIRED " / ( 6 * CYCLES_NOT_IN_HALT )",
	    "100 * ( " ZEN_ISSUED " - " ZEN_RETIRED " ) / ( 6 * CYCLES_NOT_IN_HALT )",
	    "100 * " ZEN_FRONT " / ( 6 * CYCLES_NOT_IN_HALT )",
	    "100 * " ZEN_BACK " / ( 6 * CYCLES_NOT_IN_HALT )" } },
	{ 0 },
};
