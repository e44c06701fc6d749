/* Connects the functions of lanetop/thread_state.h to the machine in core/ingest. */
#include "scheduler/thread_state_extension.h"

#include "ingest/sized.h"
#include "ingest/thread_state.h"
#include "scheduler/run.h"

static struct lanetop_state_machine *open_machine(const struct lanetop_host *host,
						  uint32_t estimated, uint32_t cpus)
{
	return thread_state_new(host_tracks(host), instance_of(host)->source, estimated, cpus);
}

/* A plugin that was built against an older header passes a shorter event. */
static void submit(struct lanetop_state_machine *machine, const struct lanetop_thread_event *event)
{
	struct lanetop_thread_event widened;
	if (event->size < sizeof(widened)) {
		sized_read(&widened, sizeof(widened), event);
		event = &widened;
	}
	thread_state_submit(machine, event);
}

const struct lanetop_thread_state thread_state_extension = {
	sizeof(thread_state_extension), .open = open_machine, .close = thread_state_free,
	.submit = submit, .slice = thread_state_slice
};
