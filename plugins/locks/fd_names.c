/*
 * Names descriptors. Records come late, and a number may be another file's by then. So it keeps
 * when each was seen to be what; a wait between two sightings that differ gets only the number.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/inspect.h"
#include "locks.h"

#define SOCKET "socket:["
#define LOOKUP_DUTY 100 /* finding a socket's peer reads a list of all sockets */
#define LOOKUP_BURST_NS (20 * MS)

static struct descriptor *descriptor_for(struct locks *locks, const struct thread *thread,
					 int32_t fd)
{
	uint64_t key = mix(thread->process->image, (uint32_t)fd);
	struct descriptor *descriptor = &locks->descriptors[key % DESCRIPTORS];
	if (descriptor->key != key)
		*descriptor = (struct descriptor){ .key = key };
	return descriptor;
}

static uint32_t label_of_link(struct locks *locks, const struct thread *thread, const char *link)
{
	char name[PATH_MAX];
	char plainer[16];
	snprintf(name, sizeof(name), "%s", link);
	snprintf(plainer, sizeof(plainer), "%.*s", (int)strcspn(link, ":"),
		 *link == '/' ? "file" : link);
	int64_t now_ns = locks->host->now(locks->host);
	if (strncmp(link, SOCKET, strlen(SOCKET)) == 0 && now_ns >= locks->next_lookup_ns) {
		int64_t before_ns = own_cpu_ns();
		socket_describe(thread->tid, strtoul(link + strlen(SOCKET), NULL, 10), name,
				sizeof(name));
		locks->next_lookup_ns =
			MAX(locks->next_lookup_ns, now_ns - LOOKUP_BURST_NS * LOOKUP_DUTY) +
			(own_cpu_ns() - before_ns) * LOOKUP_DUTY;
	}
	return label_for(locks, name, plainer);
}

uint32_t fd_names_observe(struct locks *locks, const struct thread *thread, int32_t fd,
			  const char *link, int64_t time_ns)
{
	struct descriptor *descriptor = descriptor_for(locks, thread, fd);
	uint64_t hash = mix_text(link);
	bool is_newest = time_ns > descriptor->latest.last_ns;
	struct opening *opening = hash == descriptor->latest.link || is_newest
					  ? &descriptor->latest
					  : &descriptor->earlier;
	if (hash != opening->link) {
		if (is_newest)
			descriptor->earlier = descriptor->latest;
		*opening = (struct opening){ hash, label_of_link(locks, thread, link), time_ns,
					     time_ns };
	}
	opening->first_ns = MIN(opening->first_ns, time_ns);
	opening->last_ns = MAX(opening->last_ns, time_ns);
	return opening->label;
}

static bool covers(const struct opening *opening, int64_t time_ns)
{
	return time_ns >= opening->first_ns && time_ns <= opening->last_ns;
}

void fd_names_label_wait(struct locks *locks, const struct thread *thread, int32_t fd,
			 struct wait *wait)
{
	int64_t time_ns = wait->start_ns;
	struct descriptor *descriptor = descriptor_for(locks, thread, fd);
	char text[PATH_MAX];
	if (time_ns > descriptor->checked_ns) {
		descriptor->checked_ns = locks->host->now(locks->host);
		if (read_task_link(thread->process->pid, thread->tid, fd, text))
			fd_names_observe(locks, thread, fd, text, descriptor->checked_ns);
	}
	if (covers(&descriptor->latest, time_ns) || covers(&descriptor->earlier, time_ns)) {
		wait->label = (covers(&descriptor->latest, time_ns) ? descriptor->latest
								    : descriptor->earlier)
				      .label;
	} else if (descriptor->latest.link && !descriptor->earlier.link) {
		wait->label = descriptor->latest.label;
		wait->flags |= LANETOP_LATE_LABEL;
	} else {
		snprintf(text, sizeof(text), "fd %d", fd);
		wait->label = label_for(locks, text, "file");
	}
}
