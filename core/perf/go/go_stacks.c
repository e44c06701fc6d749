/* Opens an event on each CPU for the BPF program to write to, and pairs its records with samples.
 */
#include "perf/go/go_stacks.h"

#include <sys/ioctl.h>

#include "base/bpf/bpf.h"
#include "base/system.h"
#include "perf/events/attributes.h"
#include "perf/go/go_copier.h"
#include "runtimes/go/golang.h"
#include "target/permission.h"

struct output {
	int fd;
	uint64_t id;
	int32_t tid; /* the thread whose stack was copied, or 0 once the copy is taken */
	struct buffer record;
};

struct go_stacks {
	int map_fd, search_fd, program_fd;
	struct perf_event_attr attr;
	size_t count;
	struct output outputs[]; /* by the number of the CPU */
};

bool go_stacks_expected(const struct target *target)
{
	SCOPED(file_close)
	int fd = launch_is_held(&target->launch) ? launch_open_command(&target->launch) : -1;
	return fd >= 0 && golang_is_program(fd);
}

/* A CPU that is offline gets no event. */
static int open_output(struct go_stacks *stacks, int cpu, int ring_fd)
{
	struct output *output = &stacks->outputs[cpu];
	int fd = attr_open(&stacks->attr, -1, cpu);
	if (fd < 0)
		return fd == -ENODEV ? 0 : fd;
	output->fd = fd;
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) != 0 ||
	    ioctl(fd, PERF_EVENT_IOC_ID, &output->id) != 0)
		return error_code();
	return bpf_map_update_elem(stacks->map_fd, &cpu, &fd, BPF_ANY);
}

struct go_stacks *go_stacks_new(const id_list *cpus, const int *ring_fds)
{
	if (!permission_may_load_bpf())
		return NULL;
	size_t count = (size_t)*VEC_LAST(cpus) + 1;
	struct go_stacks *stacks = calloc(1, sizeof(*stacks) + count * sizeof(struct output));
	if (!stacks)
		return NULL;
	stacks->count = count;
	for (size_t cpu = 0; cpu < count; cpu++)
		stacks->outputs[cpu].fd = -1;
	stacks->attr = attr_dummy();
	stacks->attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	stacks->attr.sample_type |= PERF_SAMPLE_RAW;
	stacks->attr.sample_period = 1;
	stacks->attr.disabled = stacks->attr.exclude_kernel = 0;
	stacks->map_fd =
		bpf_open_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, (uint32_t)count, sizeof(int), 0);
	stacks->search_fd = bpf_open_map(BPF_MAP_TYPE_PROG_ARRAY, 1, sizeof(int), 0);
	bool has_maps = stacks->map_fd >= 0 && stacks->search_fd >= 0;
	stacks->program_fd = has_maps ? go_copier_open(stacks->map_fd, stacks->search_fd) : -EBADF;
	int err = MIN(stacks->program_fd, 0);
	for (size_t i = 0; !err && i < cpus->count; i++)
		err = open_output(stacks, cpus->items[i], ring_fds[i]);
	if (err)
		go_stacks_free(stacks);
	return err ? NULL : stacks;
}

void go_stacks_free(struct go_stacks *stacks)
{
	if (!stacks)
		return;
	for (size_t cpu = 0; cpu < stacks->count; cpu++) {
		file_close(&stacks->outputs[cpu].fd);
		buffer_free(&stacks->outputs[cpu].record);
	}
	file_close(&stacks->program_fd);
	file_close(&stacks->search_fd);
	file_close(&stacks->map_fd);
	free(stacks);
}

int go_stacks_program(const struct go_stacks *stacks)
{
	return stacks->program_fd;
}

void go_stacks_offer(struct go_stacks *stacks, const struct perf_event_header *header,
		     const struct record_origin *origin)
{
	struct output *output = origin->cpu < stacks->count ? &stacks->outputs[origin->cpu] : NULL;
	struct sample sample;
	if (!output || output->id != origin->id || header->type != PERF_RECORD_SAMPLE ||
	    !record_decode_sample(header, &stacks->attr, &sample))
		return;
	output->tid = origin->tid;
	buffer_truncate(&output->record, 0);
	buffer_add(&output->record, sample.raw.at, sample.raw.left);
}

void go_stacks_take(struct go_stacks *stacks, const struct record_origin *origin,
		    struct capture *capture)
{
	struct output *output = origin->cpu < stacks->count ? &stacks->outputs[origin->cpu] : NULL;
	struct go_copy_head head;
	if (!output || output->tid != origin->tid || output->record.size < sizeof(head))
		return;
	const uint8_t *bytes = (const uint8_t *)buffer_text(&output->record);
	memcpy(&head, bytes, sizeof(head));
	if (head.sample_sp != capture->memory.start)
		return;
	output->tid = 0;
	capture->go.goroutine_sp = head.start;
	capture->go.other_stack = (struct memory){ head.start, bytes + sizeof(head),
						   output->record.size - sizeof(head) };
}
