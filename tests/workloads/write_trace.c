/*
 * write_trace compact|plain ROUNDS
 * Prints a large Perfetto trace. In each round of 100 us, each of 8 CPUs has two wake-ups and three
 * switches, and one marker of 20 us. So 125,000 rounds have 5 million scheduling events and 1
 * million slices. A CPU's threads take turns, and the two of a round run for 40 us each.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CPUS 8
#define THREADS_OF_A_CPU 50
#define ROUNDS_IN_A_BUNDLE 50
#define US 1000

struct message {
	size_t size;
	unsigned char bytes[1 << 15];
};

static void add_varint(struct message *message, uint64_t number)
{
	for (; number > 127; number >>= 7)
		message->bytes[message->size++] = number | 128;
	message->bytes[message->size++] = number;
}

static void add_number(struct message *message, int field, uint64_t number)
{
	add_varint(message, field << 3);
	add_varint(message, number);
}

static void add_bytes(struct message *message, int field, const void *bytes, size_t size)
{
	add_varint(message, field << 3 | 2);
	add_varint(message, size);
	memcpy(message->bytes + message->size, bytes, size);
	message->size += size;
}

/* Empties the inner message. */
static void add_message(struct message *message, int field, struct message *inner)
{
	add_bytes(message, field, inner->bytes, inner->size);
	inner->size = 0;
}

/* The lists are those of the compact form, by their field numbers. */
static struct message trace, packet, bundle, compact, event, body, lists[12];
static uint64_t last_switch_ns, last_waking_ns;
static int is_compact;

static void add_event(uint64_t time_ns, int tid, int field)
{
	add_number(&event, 1, time_ns);
	add_number(&event, 2, tid);
	add_message(&event, field, &body);
	add_message(&bundle, 2, &event);
}

static void add_switch(uint64_t time_ns, int previous, int next)
{
	if (is_compact) {
		const uint64_t values[] = {
			[1] = time_ns - last_switch_ns, previous != 0, next, 120, [6] = 0
		};
		for (int field = 1; field <= 6; field += 1 + (field == 4))
			add_varint(&lists[field], values[field]);
		last_switch_ns = time_ns;
		return;
	}
	add_bytes(&body, 1, "worker", strlen("worker"));
	add_number(&body, 2, previous);
	add_number(&body, 3, 120);
	add_number(&body, 4, previous != 0);
	add_bytes(&body, 5, "worker", strlen("worker"));
	add_number(&body, 6, next);
	add_number(&body, 7, 120);
	add_event(time_ns, previous, 4);
}

static void add_waking(uint64_t time_ns, int waker, int tid)
{
	if (is_compact) {
		const uint64_t values[] = { [7] = time_ns - last_waking_ns, tid, 0, 120, 0 };
		for (int field = 7; field <= 11; field++)
			add_varint(&lists[field], values[field]);
		last_waking_ns = time_ns;
		return;
	}
	add_bytes(&body, 1, "worker", strlen("worker"));
	add_number(&body, 2, tid);
	add_number(&body, 3, 120);
	add_event(time_ns, waker, 20);
}

static void add_round(int cpu, uint64_t round)
{
	uint64_t start_ns = 1000000000 + round * 100 * US + cpu;
	int first = 1000 + 100 * cpu + (int)(2 * round % THREADS_OF_A_CPU);
	char text[64];
	add_waking(start_ns, 0, first);
	add_switch(start_ns + 5 * US, 0, first);
	add_bytes(&body, 2, text,
		  sprintf(text, "B|%d|step-%d\n", 1000 + 100 * cpu, (int)(round % 100)));
	add_event(start_ns + 10 * US, first, 3);
	add_bytes(&body, 2, text, sprintf(text, "E|%d\n", 1000 + 100 * cpu));
	add_event(start_ns + 30 * US, first, 3);
	add_waking(start_ns + 40 * US, first, first + 1);
	add_switch(start_ns + 45 * US, first, first + 1);
	add_switch(start_ns + 85 * US, first + 1, 0);
}

static void print_bundle(int cpu)
{
	add_number(&bundle, 1, cpu);
	for (int field = 1; is_compact && field < 12; field++)
		if (field == 5)
			add_bytes(&compact, 5, "worker", strlen("worker"));
		else
			add_message(&compact, field, &lists[field]);
	if (is_compact)
		add_message(&bundle, 4, &compact);
	add_message(&packet, 1, &bundle);
	add_message(&trace, 1, &packet);
	fwrite(trace.bytes, 1, trace.size, stdout);
	trace.size = last_switch_ns = last_waking_ns = 0;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	is_compact = strcmp(argv[1], "compact") == 0;
	uint64_t rounds = strtoull(argv[2], NULL, 10);
	for (uint64_t first = 0; first < rounds; first += ROUNDS_IN_A_BUNDLE)
		for (int cpu = 0; cpu < CPUS; cpu++) {
			for (uint64_t round = first;
			     round < rounds && round < first + ROUNDS_IN_A_BUNDLE; round++)
				add_round(cpu, round);
			print_bundle(cpu);
		}
	return fflush(stdout) != 0;
}
