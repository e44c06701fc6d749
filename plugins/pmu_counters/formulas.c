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

/*
 * With SMT, the kernel's events for slots and for recovery count for both threads of the core, and
 * are scaled for two slots a cycle. These count for one thread. It has two slots in a cycle, or all
 * four while the other thread is halted: in r23c of its r13c reference cycles.
 */
#define SMT_HALF "cpu/topdown-total-slots,any=0/"
#define SMT_RECOVERY "cpu/topdown-recovery-bubbles,any=0/"
#define OF_SMT(part) "100 * " part " / ( " SMT_HALF " * ( 1 + r23c / r13c ) )"
#define SMT_RECOVERING "100 * " SMT_RECOVERY " / " SMT_HALF

#define ZEN(width, cycles, retired, issued, front, back)                                      \
	"{" cycles "," retired "," issued "," front "," back "}",                             \
		.parts = { "100 * " retired " / ( " width " * " cycles " )",                  \
			   "100 * ( " issued " - " retired " ) / ( " width " * " cycles " )", \
			   "100 * " front " / ( " width " * " cycles " )",                    \
			   "100 * " back " / ( " width " * " cycles " )" }

const struct top_down top_downs[] = {
	/*
	 * Intel since Ice Lake. The second row is for its small cores, which have no "slots" event.
	 */
	{ "{slots," INTEL_EVENTS "}", .parts = INTEL_PARTS },
	{ "{" INTEL_EVENTS "}", .parts = INTEL_PARTS },
	/* Intel from Sandy Bridge to Cascade Lake, with SMT. A thread has only four counters. */
	{ "{" SMT_HALF ",r23c,r13c},{topdown-slots-retired,topdown-slots-issued,"
	  "topdown-fetch-bubbles," SMT_RECOVERY "}",
	  { OF_SMT("topdown-slots-retired"),
	    OF_SMT("( topdown-slots-issued - topdown-slots-retired )") " + " SMT_RECOVERING,
	    OF_SMT("topdown-fetch-bubbles"),
	    "100 - " OF_SMT(
		    "( topdown-slots-issued + topdown-fetch-bubbles )") " - " SMT_RECOVERING },
	  "/sys/bus/event_source/devices/cpu/events/topdown-total-slots",
	  "any=1" },
	/* The same CPUs without SMT. */
	{ "{topdown-total-slots,topdown-slots-retired,topdown-slots-issued,topdown-fetch-bubbles,"
	  "topdown-recovery-bubbles}",
	  .parts = { "100 * topdown-slots-retired / topdown-total-slots",
		     "100 * ( topdown-slots-issued - topdown-slots-retired + "
		     "topdown-recovery-bubbles ) / "
		     "topdown-total-slots",
		     "100 * topdown-fetch-bubbles / topdown-total-slots",
		     "100 - 100 * ( topdown-slots-issued + topdown-recovery-bubbles + "
		     "topdown-fetch-bubbles "
		     ") / topdown-total-slots" } },
	/* Arm since version 8.4. */
	{ "{slots,stall_slot_frontend,stall_slot_backend,op_retired,op_spec}",
	  .parts = { "100 * op_retired / op_spec * ( 1 - ( stall_slot_frontend + "
		     "stall_slot_backend ) / "
		     "slots )",
		     "100 * ( 1 - op_retired / op_spec ) * ( 1 - ( stall_slot_frontend + "
		     "stall_slot_backend "
		     ") / slots )",
		     "100 * stall_slot_frontend / slots", "100 * stall_slot_backend / slots" } },
	/* AMD Zen 5, which can dispatch eight operations per cycle. libpfm4 4.13 has no names for
	   it. */
	{ ZEN("8", "r76", "rc1", "r7aa", "r1000001a0", "r100001ea0"), "/proc/cpuinfo",
	  "AuthenticAMD\ncpu family\t: 26\n" },
	/* AMD Zen 4, which can dispatch six. */
	{ ZEN("6", "CYCLES_NOT_IN_HALT", "RETIRED_OPS",
	      "OPS_SOURCE_DISPATCHED_FROM_DECODER:DECODER:OPCACHE:LOOP_BUFFER",
	      "DISPATCH_STALLS_1:FE_NO_OPS", "DISPATCH_STALLS_1:BE_STALLS") },
	{ 0 },
};
