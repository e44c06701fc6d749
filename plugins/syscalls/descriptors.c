/* Each descriptor has a track, on which a slice says which file it stood for at the time. */
#include "descriptors.h"

#include "base/procfs.h"

#define MOST_DESCRIPTORS 65536
#define MOST_NAMES 10000
#define MOST_READS 256 /* for one process in one round */

bool descriptors_use(descriptor_table *table, int32_t fd, int64_t time_ns)
{
	if (fd < 0 || fd >= MOST_DESCRIPTORS)
		return false;
	while (table->count <= (size_t)fd)
		if (!VEC_PUSH(table, (struct descriptor){ 0 }))
			return false;
	struct descriptor *descriptor = &table->items[fd];
	if (descriptor->state != UNUSED)
		return false;
	descriptor->state = IN_USE;
	descriptor->first_ns = time_ns;
	return true;
}

/* The descriptor has not been closed before this time. */
static void confirm(struct descriptor_owner owner, struct descriptor *descriptor, int64_t time_ns)
{
	const struct lanetop_host *host = owner.names->host;
	if (descriptor->state != READ || time_ns <= descriptor->read_ns)
		return;
	descriptor->state = NAMED;
	if (!descriptor->label)
		return;
	if (!descriptor->track)
		descriptor->track = DECLARE_TRACK(
			host, LANETOP_TRACK_SLICES, "descriptor", .role = LANETOP_ROLE_DESCRIPTOR,
			.task = owner.task, .address = (uint64_t)(descriptor - owner.table->items));
	EMIT_RECORD(host, LANETOP_RECORD_SWITCH, descriptor->track, descriptor->first_ns,
		    .label = descriptor->label);
}

void descriptors_close(struct descriptor_owner owner, uint32_t first, uint32_t last,
		       int64_t time_ns)
{
	for (size_t fd = first; fd <= last && fd < owner.table->count; fd++) {
		struct descriptor *descriptor = &owner.table->items[fd];
		confirm(owner, descriptor, time_ns);
		/*
		 * The call that closes it begins at this very time, and is still one on this file.
		 */
		if (descriptor->state == NAMED && descriptor->label)
			EMIT_RECORD(owner.names->host, LANETOP_RECORD_END, descriptor->track,
				    time_ns + 1);
		descriptor->state = UNUSED;
	}
}

static void read_name(struct descriptor_owner owner, struct descriptor *descriptor)
{
	const struct lanetop_host *host = owner.names->host;
	char name[PATH_MAX];
	descriptor->label = 0;
	if (procfs_read_fd_link(owner.pid, owner.pid, (int32_t)(descriptor - owner.table->items),
				name)) {
		socket_describe_link(&owner.names->lookups, owner.pid, name, sizeof(name));
		descriptor->label =
			host_intern_bounded(host, &owner.names->labels, MOST_NAMES, name);
	}
	descriptor->state = READ;
	descriptor->read_ns = host->now(host);
}

bool descriptors_catch_up(struct descriptor_owner owner, int64_t time_ns)
{
	size_t reads = 0;
	bool is_pending = false;
	VEC_EACH(descriptor, owner.table) {
		confirm(owner, descriptor, time_ns);
		if (descriptor->state == IN_USE && reads++ < MOST_READS)
			read_name(owner, descriptor);
		is_pending |= descriptor->state == IN_USE || descriptor->state == READ;
	}
	return is_pending;
}
