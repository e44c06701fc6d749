/* Owns the program's maps, and its link to the tracepoint. The kernel frees them with lanetop. */
#include "perf/bpf/switch_tracer.h"

#include <sys/mman.h>

#include "base/bpf/bpf.h"
#include "base/system.h"
#include "perf/bpf/switch_program.h"

/* The kernel counts its own ids up from 1. */
#define FIRST_ID ((uint64_t)1 << 62)

struct switch_tracer {
	const id_list *cpus;
	struct switch_maps maps;
	int program_fd, link_fd;
	struct switch_cpu *by_cpu; /* the map `cpus_fd`, in our memory */
	uint32_t count;
	uint64_t next_id, enabled_id;
};

static int open_rings(struct switch_tracer *tracer, const int *ring_fds)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .inner_map_fd = (uint32_t)ring_fds[0]);
	int fd = tracer->maps.rings_fd =
		bpf_map_create(BPF_MAP_TYPE_ARRAY_OF_MAPS, NULL, sizeof(uint32_t), sizeof(int),
			       tracer->count, &options);
	/* The kernel waits for some milliseconds after each change of such a map. */
	return fd < 0 ? fd
		      : bpf_map_update_batch(fd, tracer->cpus->items, ring_fds,
					     &(uint32_t){ (uint32_t)tracer->cpus->count }, NULL);
}

static int open_cpus(struct switch_tracer *tracer)
{
	int fd = tracer->maps.cpus_fd = bpf_open_map(BPF_MAP_TYPE_ARRAY, tracer->count,
						     sizeof(struct switch_cpu), BPF_F_MMAPABLE);
	if (fd < 0)
		return fd;
	void *memory = mmap(NULL, tracer->count * sizeof(struct switch_cpu), PROT_READ | PROT_WRITE,
			    MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return error_code();
	tracer->by_cpu = memory;
	return 0;
}

struct switch_tracer *switch_tracer_new(const id_list *cpus, const int *ring_fds, size_t ring_bytes,
					const struct tracepoint *sched_switch)
{
	struct switch_tracer *tracer =
		NEW(struct switch_tracer, cpus, { -1, -1, ring_bytes }, .program_fd = -1,
		    .link_fd = -1, .count = (uint32_t)*VEC_LAST(cpus) + 1, .next_id = FIRST_ID);
	if (tracer && open_cpus(tracer) == 0 && open_rings(tracer, ring_fds) == 0 &&
	    (tracer->program_fd = switch_program_open(tracer->maps, sched_switch)) >= 0 &&
	    switch_tracer_attach(tracer, &(uint64_t){ 0 }) == 0)
		return tracer;
	switch_tracer_free(tracer);
	return NULL;
}

void switch_tracer_free(struct switch_tracer *tracer)
{
	if (!tracer)
		return;
	switch_tracer_detach(tracer);
	file_close(&tracer->program_fd);
	if (tracer->by_cpu)
		munmap(tracer->by_cpu, tracer->count * sizeof(struct switch_cpu));
	file_close(&tracer->maps.cpus_fd);
	file_close(&tracer->maps.rings_fd);
	free(tracer);
}

int switch_tracer_attach(struct switch_tracer *tracer, uint64_t *id)
{
	if (tracer->link_fd < 0)
		tracer->link_fd = bpf_raw_tracepoint_open(NULL, tracer->program_fd);
	*id = tracer->next_id++;
	return MIN(tracer->link_fd, 0);
}

void switch_tracer_detach(struct switch_tracer *tracer)
{
	if (tracer)
		file_close(&tracer->link_fd);
}

void switch_tracer_enable(struct switch_tracer *tracer, uint64_t id, bool enable)
{
	if (!enable && id != tracer->enabled_id)
		return;
	tracer->enabled_id = enable ? id : 0;
	VEC_EACH(cpu, tracer->cpus)
		__atomic_store_n(&tracer->by_cpu[*cpu].id, tracer->enabled_id, __ATOMIC_SEQ_CST);
}

uint64_t switch_tracer_lost(const struct switch_tracer *tracer, int cpu)
{
	return __atomic_load_n(&tracer->by_cpu[cpu].lost, __ATOMIC_RELAXED);
}
