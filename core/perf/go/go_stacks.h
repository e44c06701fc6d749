/*
 * A thread of a Go program has two stacks, and the kernel copies only the one that is in use. This
 * gets a copy of the other one, from a BPF program that writes it into the ring just before the
 * sample. That takes root. [collector]
 */
#pragma once

#include "perf/decode/record.h"
#include "perf/events/context.h"

struct go_stacks;

/* Whether the target is a command that is still held, and is written in Go. */
bool go_stacks_expected(const struct target *target);

/* Takes the ring of samples of each of the CPUs. Returns NULL if the kernel does not permit it. */
struct go_stacks *go_stacks_new(const id_list *cpus, const int *ring_fds);
void go_stacks_free(struct go_stacks *stacks);
/* Gives the BPF program that a sampling event has to run. */
int go_stacks_program(const struct go_stacks *stacks);

/* Keeps the record if it is a copy of a stack. */
void go_stacks_offer(struct go_stacks *stacks, const struct perf_event_header *header,
		     const struct record_origin *origin);
/* Adds the copy that belongs to a sample, if there is one. It is valid until the next offer. */
void go_stacks_take(struct go_stacks *stacks, const struct record_origin *origin,
		    struct capture *capture);
