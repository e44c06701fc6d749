/* A cache with a fixed size, of the last two files that each descriptor referred to. */
#include "fd_names.h"

#include "base/procfs.h"
#include "base/text.h"
#include "common/sockets.h"
#include "objects.h"

#define DESCRIPTORS 1024

/* A file that a descriptor referred to, and the first and last times at which that was seen. */
struct open_file {
	uint64_t link; /* the hash of the link's text */
	uint32_t label;
	int64_t first_ns, last_ns;
};

struct descriptor {
	uint64_t key;
	int64_t checked_ns;
	struct open_file latest, earlier;
};

struct fd_names {
	struct socket_lookups lookups;
	struct descriptor descriptors[DESCRIPTORS];
};

struct fd_names *fd_names_new(void)
{
	return calloc(1, sizeof(struct fd_names));
}

static struct descriptor *descriptor_for(struct locks *locks, const struct thread *thread,
					 int32_t fd)
{
	uint64_t key = hash_number(thread->process->image, (uint32_t)fd);
	struct descriptor *descriptor = &locks->fd_names->descriptors[key % DESCRIPTORS];
	if (descriptor->key != key)
		*descriptor = (struct descriptor){ .key = key };
	return descriptor;
}

static uint32_t label_of_link(struct locks *locks, const struct thread *thread, const char *link)
{
	char name[PATH_MAX];
	char general_name[16];
	text_copy(name, sizeof(name), link);
	text_copy_until(general_name, sizeof(general_name), *link == '/' ? "file" : link, ":");
	socket_describe_link(&locks->fd_names->lookups, thread->task.tid, name, sizeof(name));
	return label_for(locks, name, general_name);
}

uint32_t fd_names_observe(struct locks *locks, const struct thread *thread, int32_t fd,
			  const char *link, int64_t time_ns)
{
	struct descriptor *descriptor = descriptor_for(locks, thread, fd);
	uint64_t hash = hash_text(0, link);
	bool is_newest = time_ns > descriptor->latest.last_ns;
	struct open_file *file = hash == descriptor->latest.link || is_newest
					 ? &descriptor->latest
					 : &descriptor->earlier;
	if (hash != file->link) {
		if (is_newest)
			descriptor->earlier = descriptor->latest;
		*file = (struct open_file){ hash, label_of_link(locks, thread, link), time_ns,
					    time_ns };
	}
	file->first_ns = MIN(file->first_ns, time_ns);
	file->last_ns = MAX(file->last_ns, time_ns);
	return file->label;
}

static bool covers(const struct open_file *file, int64_t time_ns)
{
	return time_ns >= file->first_ns && time_ns <= file->last_ns;
}

void fd_names_label_wait(struct locks *locks, const struct thread *thread, int32_t fd,
			 struct wait *wait)
{
	int64_t time_ns = wait->start_ns;
	struct descriptor *descriptor = descriptor_for(locks, thread, fd);
	char text[PATH_MAX];
	if (time_ns > descriptor->checked_ns) {
		descriptor->checked_ns = locks->host->now(locks->host);
		if (procfs_read_fd_link(thread->process->task.tid, thread->task.tid, fd, text))
			fd_names_observe(locks, thread, fd, text, descriptor->checked_ns);
	}
	if (covers(&descriptor->latest, time_ns)) {
		wait->label = descriptor->latest.label;
	} else if (covers(&descriptor->earlier, time_ns)) {
		wait->label = descriptor->earlier.label;
	} else if (descriptor->latest.link && !descriptor->earlier.link) {
		wait->label = descriptor->latest.label;
		wait->flags |= LANETOP_LATE_LABEL;
	} else {
		snprintf(text, sizeof(text), "fd %d", fd);
		wait->label = label_for(locks, text, "file");
	}
}
