/* What the files of the locks plugin share. */
#ifndef LOCKS_LOCKS_H
#define LOCKS_LOCKS_H

#include <lanetop/stacks.h>
#include <lanetop/tasks.h>
#include <sys/param.h>

#include "calls.h"
#include "common/clocks.h"
#include "common/table.h"
#include "wait_poller.h"

enum method {
	BY_TRACEPOINTS,
	BY_SWITCHES, /* every wait is seen, and holders are polled */
	BY_POLLING
};

/* A track that shows whichever lock without a lane needs it. */
struct spare_track {
	uint32_t id;
	bool busy;
};

struct process {
	struct entry entry; /* by its id */
	int32_t pid;
	size_t threads;
	uint64_t image; /* changes at an exec */
	bool has_objects;
	struct spare_track *spares;
	size_t spare_count;
};

/* A lock, or whatever else is waited for by its address. */
struct object {
	struct entry entry; /* by image and address */
	struct process *process;
	uint64_t address;
	enum kind kind;
	uint32_t label;
	char name[NAME_BYTES];

	uint32_t waiters;
	int32_t owner; /* as it was last polled */
	int64_t changed_ns, waited_ns, held_from_ns;
	uint32_t lane, track; /* its own, if it has earned one; the one that it is on now */
	/* A release waits to be emitted, since its stack comes in a record of its own. */
	uint32_t releaser;
	int32_t releaser_tid;
	int64_t released_ns;
};

struct wait {
	int64_t start_ns;
	struct lanetop_call call;
	struct call_site site;
	enum kind kind;
	uint64_t address;
	uint32_t label;
	int32_t owner;
	uint32_t flags;
	uint64_t timeslices; /* of the sighting that began it */
	bool settled;        /* two polls in a row found it so */
};

enum activity {
	UNSEEN, /* there has been no news of it since `since_ns` */
	AWAKE,
	WAITING
};

struct thread {
	struct entry entry; /* by tid */
	uint32_t task;
	int32_t tid, inner_tid; /* as its own PID namespace counts; 0 until that is needed */
	struct process *process;
	uint32_t tracks[KINDS];
	enum activity activity;
	int64_t since_ns;

	/* The newest wait is emitted late, since a poll can still add to it. */
	struct wait wait;
	bool emitted;
	struct object *lock;

	/* From the samples that come just before its switch. */
	struct lanetop_call call;
	int64_t call_ns;
	struct call_site site; /* with no stack if none came */
	/* When it entered a futex call; when it got a CPU again, if the wait is still open. Or 0.
	 */
	int64_t entered_ns, woke_ns;
};

/* Something that a stack was once taken for. A newer one with the same slot displaces it. */
struct cached_site {
	uint64_t key;
	int64_t time_ns;
	struct call_site site;
};

/* What a descriptor was seen to be, and when. */
struct opening {
	uint64_t link;
	uint32_t label;
	int64_t first_ns, last_ns;
};

struct descriptor {
	uint64_t key;
	int64_t checked_ns;
	struct opening latest, earlier;
};

/* Whether futex calls are traced, and the recent lock waits that decide it. */
struct futex_calls {
	bool may_trace, traced;
	int waits;
	int64_t from_ns, waited_ns;
};

#define CACHED_SITES 4096
#define DESCRIPTORS 1024
#define MOST_LABELS 16384

struct locks {
	const struct lanetop_host *host;
	const struct lanetop_tasks *tasks;
	const struct lanetop_perf *perf;
	const struct lanetop_stacks *stacks;
	enum method method;
	bool collecting, has_records;
	int64_t blind_until_ns;
	struct lanetop_perf_field prev_pid, woken_pid, irq_flags;

	struct futex_calls futex_calls;

	struct wait_poller *poller;
	struct observation *observations; /* taken from it, and not yet reached by the records */
	int64_t taken_ns;

	struct table threads, processes, objects;
	uint64_t last_image;
	size_t lanes, sweep_at;
	int64_t next_lookup_ns; /* of a socket's peer */
	size_t label_count;
	uint64_t labels[2 * MOST_LABELS]; /* the hashes of those that were interned */
	struct cached_site cached_sites[CACHED_SITES];
	struct descriptor descriptors[DESCRIPTORS];
};

/* events.c: from the kernel's records. */
int events_open(struct locks *locks, const char **refusal);

/* edges.c: stretches a short wait to the whole of its futex call. */
int64_t futex_calls_start_ns(const struct thread *thread);
/* The thread is on a CPU. Its wait ends now, or when it leaves the call. */
void futex_calls_wake(struct locks *locks, struct thread *thread, int64_t time_ns);
/* Ends such a wait, since that news is not coming. */
void futex_calls_settle(struct locks *locks, struct thread *thread);

/* sightings.c: from the poller, up to a time. */
void observations_apply(struct locks *locks, int64_t until_ns);
void observations_drop(struct locks *locks);

/* waits.c: the threads' tracks. */
/* Works out the kind and the object from the call and its origin. */
void wait_identify(struct locks *locks, const struct thread *thread, struct wait *wait);
/* These also join and leave the lock, unless the polls do that. */
void waits_begin(struct locks *locks, struct thread *thread, const struct wait *wait);
void waits_revise(struct locks *locks, struct thread *thread, const struct wait *wait,
		  int64_t time_ns);
void waits_end(struct locks *locks, struct thread *thread, int64_t time_ns);
/* Emits all that is held back. */
void waits_flush(struct locks *locks);
/* Nothing is known of any thread from one time to the other. */
void waits_forget(struct locks *locks, int64_t from_ns, int64_t until_ns);

/* contention.c: the locks' tracks. */
/* The thread now waits for this, which need be no lock; or with NULL for nothing. */
void contention_move(struct locks *locks, struct thread *thread, const struct wait *wait,
		     int64_t time_ns);
void contention_own(struct locks *locks, struct object *lock, int32_t owner, int64_t time_ns);
void contention_release(struct locks *locks, struct object *lock, const struct thread *by,
			int64_t time_ns);
/* The stack of a wake-up of one of its waiters; 0 if that was no release. */
void contention_note_wake(struct locks *locks, struct object *lock, const struct thread *by,
			  uint32_t stack, int64_t time_ns);
void contention_flush(struct locks *locks, struct object *lock);

/* origins.c: remembers where stacks were taken, for the waits that come without one. */
struct cached_site *site_cache_find(struct locks *locks, uint64_t key);
void site_cache_put(struct locks *locks, uint64_t key, const struct call_site *site,
		    int64_t time_ns);
/* Call while `stack` is the one that the host made last. */
struct call_site call_site_of_stack(struct locks *locks, const struct lanetop_call *call,
				    uint32_t stack);
/* NULL unless origin_of_stack has had it for a futex. */
const struct call_site *call_site_of_futex_stack(struct locks *locks, uint32_t stack);
void call_site_keep(struct locks *locks, const struct thread *thread, const struct wait *wait);
struct call_site call_site_recall(struct locks *locks, const struct thread *thread,
				  const struct lanetop_call *call);

/* objects.c */
/* An id for a name, or for `plainer` once there are too many. */
uint32_t label_for(struct locks *locks, const char *name, const char *plainer);
/* Valid until the next call, or for as long as it has waiters. NULL if memory ran out. */
struct object *object_for(struct locks *locks, const struct thread *thread,
			  const struct wait *wait);
/* The address of the object that a futex word lies in. */
uint64_t object_address(struct locks *locks, const struct thread *thread, const struct wait *wait);
/* Forgets those of a process, or with NULL all. */
void objects_forget(struct locks *locks, const struct process *process);

/* files.c: names descriptors. */
uint32_t fd_names_observe(struct locks *locks, const struct thread *thread, int32_t fd,
			  const char *link, int64_t time_ns);
/* Gives the wait its label. */
void fd_names_label_wait(struct locks *locks, const struct thread *thread, int32_t fd,
			 struct wait *wait);

/* sockets.c: appends the protocol and the other end of the socket with this inode. */
void socket_describe(int32_t pid, unsigned long inode, char *text, size_t text_bytes);

#endif
