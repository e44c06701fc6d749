#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "perf/sampling/merge.h"
#include "symbols/kernel_lookup.h"
#include "symbols/symbols.h"
#include "tests/unit/unit.h"
#include "unwind/space.h"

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
		struct full_record record = { { RECORD_RING_FULL, 0, sizeof(record) },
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
		assert_int_equal(
			record_decode_sample(header, record_layout_of_ours(fields), &sample),
			count == COUNT_OF(words));
		if (count == COUNT_OF(words))
			assert_true(sample.kernel_count == 2 && sample.kernel_chain[1] == 12 &&
				    sample.stack_bytes == 8 && sample.stack[0] == 21);
		free(header);
	}
}

TEST(a_mapping_replaces_what_it_overlaps)
{
	struct module old = { .kind = MODULE_FILE };
	struct module new = { .kind = MODULE_FILE };
	struct space space = { 0 };
	space_map(&space,
		  (struct mapping){ .start = 100, .end = 400, .offset = 10, .module = &old });
	space_map(&space, (struct mapping){ .start = 200, .end = 300, .module = &new });
	assert_ptr_equal(space_find(&space, 199)->module, &old);
	assert_ptr_equal(space_find(&space, 200)->module, &new);
	assert_int_equal(space_find(&space, 300)->offset, 210);
	assert_null(space_find(&space, 400));
	VEC_FREE(&space.mappings);
}

TEST(the_kernels_own_answer_equals_kallsyms)
{
	struct symbols symbols = { 0 };
	int fd = kernel_lookup_open();
	if (fd < 0 || symbols_load_kernel(&symbols, "/proc/kallsyms") != 0) {
		skip(); /* it needs root and BPF */
		return;
	}
	size_t same = 0;
	for (size_t i = 1; i <= 200; i++) {
		const struct symbol *symbol = &symbols.list.items[i * (symbols.list.count / 400)];
		struct buffer name = { 0 };
		assert_true(kernel_lookup(fd, symbol->start, &name));
		same += strcmp(name.data, symbols_name(&symbols, symbol)) == 0;
		buffer_free(&name);
	}
	assert_in_range(same, 190, 200); /* of aliases, each picks its own */
	assert_false(kernel_lookup(fd, 4096, &(struct buffer){ 0 }));
	symbols_free(&symbols);
	close(fd);
}

GROUP(perf, cmocka_unit_test(rings_merge_into_one_order),
      cmocka_unit_test(a_sample_is_never_read_past_its_end),
      cmocka_unit_test(a_mapping_replaces_what_it_overlaps),
      cmocka_unit_test(the_kernels_own_answer_equals_kallsyms));
