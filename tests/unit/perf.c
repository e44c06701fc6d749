#include <stdlib.h>
#include <string.h>

#include "perf/sampling/drain.h"
#include "perf/sampling/merge.h"
#include "tests/unit/unit.h"

struct order {
	int64_t last_ns;
	size_t count;
};

static void check_order(void *user, size_t slot, const struct perf_event_header *header,
			const struct record_origin *origin)
{
	struct order *order = user;
	assert_int_equal(header->type, RECORD_RING_FULL);
	assert_int_equal(origin->cpu, slot);
	assert_true(origin->time_ns >= order->last_ns);
	order->last_ns = origin->time_ns;
	order->count++;
}

TEST(rings_merge_into_one_order)
{
	struct buffer rings[7] = { 0 };
	uint64_t seed = 3;
	for (int64_t time_ns = 0; time_ns < 5000; time_ns++) {
		uint32_t slot = random_below(&seed, COUNT_OF(rings) - 1);
		struct ring_full_record record = { { RECORD_RING_FULL, 0, sizeof(record) },
						   0,
						   { .time_ns = time_ns / 3, .cpu = slot } };
		buffer_add(&rings[slot], &record, sizeof(record));
	}
	struct order order = { 0 };
	assert_int_equal(merge_records(rings, COUNT_OF(rings), check_order, &order), 0);
	assert_int_equal(order.count, 5000);
	for (size_t i = 0; i < COUNT_OF(rings); i++)
		buffer_free(&rings[i]);
}

TEST(a_sample_is_never_read_past_its_end)
{
	const uint64_t fields = RECORD_COMMON_FIELDS | PERF_SAMPLE_CALLCHAIN |
				PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	const uint64_t words[] = { 0,
				   1,
				   2,
				   3,
				   4,
				   5,
				   3,
				   (uint64_t)PERF_CONTEXT_KERNEL,
				   11,
				   12,
				   PERF_SAMPLE_REGS_ABI_NONE,
				   16,
				   21,
				   22,
				   8 };
	for (size_t count = 1; count <= COUNT_OF(words); count++) {
		size_t size_bytes = count * sizeof(words[0]);
		struct perf_event_header *header = malloc(size_bytes);
		memcpy(header, words, count * sizeof(words[0]));
		header->size = (uint16_t)(count * sizeof(words[0]));
		struct sample sample = { 0 };
		assert_int_equal(record_decode_sample(
					 header, &(struct perf_event_attr){ .sample_type = fields },
					 &sample),
				 count == COUNT_OF(words));
		if (count == COUNT_OF(words))
			assert_true(sample.kernel_count == 2 && sample.kernel_chain[1] == 12 &&
				    sample.stack_bytes == 8 && sample.stack[0] == 21);
		free(header);
	}
}

GROUP(perf, cmocka_unit_test(rings_merge_into_one_order),
      cmocka_unit_test(a_sample_is_never_read_past_its_end));
