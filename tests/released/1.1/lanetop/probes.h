/*
 * The "probes" extension, since level 2. It finds functions and USDT probes in the target's files,
 * and defines a tracepoint for each. A plugin opens that tracepoint through the perf extension. The
 * program's code is changed only while the tracepoint is open, and the host removes every
 * definition when the run ends, even if lanetop is killed.
 *
 * The host never uses return probes, which replace the return address and so break exceptions and
 * stack walkers. It puts a probe on each instruction by which the function can return.
 */
#ifndef LANETOP_PROBES_H
#define LANETOP_PROBES_H

#include <lanetop/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LANETOP_EXTENSION_PROBES "probes"

/*
 * Each tracepoint has two fields. "sp" is the thread's stack pointer, and "site" has these bits,
 * which say what kind of place was reached. A call has the same "sp" at its entry and at its end.
 */
#define LANETOP_SITE_ENTRY 1U
#define LANETOP_SITE_LOOP 2U   /* with ENTRY: a loop inside the function also leads here */
#define LANETOP_SITE_RETURN 4U /* of the function, or of one to which it has jumped at its end */
#define LANETOP_SITE_JUMP 8U   /* to code that has no probes, so the return will not be seen */
#define LANETOP_SITE_CATCH 16U /* a C++ exception has ended every call whose "sp" is no higher */
/* These three are USDT probes: one by itself, and the two of a pair. */
#define LANETOP_SITE_POINT 32U
#define LANETOP_SITE_BEGIN 64U
#define LANETOP_SITE_END 128U

struct lanetop_probe {
	uint32_t size;
	uint32_t reserved;
	uint64_t place;    /* It is the same whenever the same code is probed in the same way. */
	const char *name;  /* the function without its parameters, or "provider:name" */
	const char *event; /* the tracepoint; NULL if this match cannot be probed */
	/*
	 * If the function ends by jumping to others, `event` also fires whenever those return to
	 * any caller. This tracepoint has JUMP sites instead. It is NULL if there are no such
	 * jumps.
	 */
	const char *cheaper_event;
	const char *caveat; /* NULL, or a sentence about calls that the probe cannot see */
};

struct lanetop_probes {
	uint32_t size;
	uint32_t reserved;
	/*
	 * Calls `visit` for each probe that a name stands for. lanetop(1) describes the names,
	 * under --probe. Returns -EDOM if the name is unknown or cannot be probed, and -EACCES if
	 * probes are not permitted. The host has then called `explain` with the reason. This reads
	 * symbols and debug information, so it can take a second.
	 */
	int32_t (*define)(const struct lanetop_host *host, const char *name,
			  void (*visit)(void *user, const struct lanetop_probe *probe), void *user);
};

#ifdef __cplusplus
}
#endif

#endif
