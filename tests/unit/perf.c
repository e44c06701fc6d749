/* The merge of the rings, and the decoder that live rings and files share. */
#include <stdlib.h>
#include <string.h>

#include "perf/decode/capture.h"
#include "perf/decode/tracepoint.h"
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

/* Copies the start of a record to memory of just that size, so that ASan sees any read past it. */
static struct perf_event_header *cut_record(const void *record, size_t size_bytes)
{
	struct perf_event_header *header = malloc(size_bytes);
	memcpy(header, record, size_bytes);
	header->size = (uint16_t)size_bytes;
	return header;
}

TEST(a_mapping_is_decoded_only_if_it_is_whole)
{
	const struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t start, size_bytes, offset;
		uint32_t major, minor;
		uint64_t inode, generation;
		uint32_t protection, flags;
		char path[16];
	} record = {
		{ PERF_RECORD_MMAP2, 0, 0 }, 5, 6, 4096, 100, 32, 8, 1, 77, 0, 5, 2, "/lib/libc.so"
	};
	for (size_t size_bytes = 8; size_bytes <= sizeof(record); size_bytes += 8) {
		struct perf_event_header *header = cut_record(&record, size_bytes);
		struct mmap_record mmap;
		assert_int_equal(record_decode_mmap(header, &mmap), size_bytes == sizeof(record));
		if (size_bytes == sizeof(record)) {
			assert_true(mmap.pid == 5 && mmap.tid == 6 && mmap.start == 4096 &&
				    mmap.end == 4196 && mmap.offset == 32);
			assert_true(mmap.major == 8 && mmap.minor == 1 && mmap.inode == 77 &&
				    mmap.protection == 5 && !mmap.build_id.left);
			assert_string_equal(mmap.path, "/lib/libc.so");
		}
		free(header);
	}
}

TEST(forks_and_names_are_decoded)
{
	const struct {
		struct perf_event_header header;
		int32_t pid, parent_pid, tid, parent_tid;
	} birth = { { PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, 0 }, 5, 3, 6, 4 };
	const struct {
		struct perf_event_header header;
		int32_t pid, tid;
		char name[8];
	} exec = { { PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, 0 }, 5, 6, "sleep" };
	struct task_record task;
	struct perf_event_header *header = cut_record(&birth, sizeof(birth));
	assert_true(record_decode_task(header, &task));
	assert_true(task.pid == 5 && task.tid == 6 && task.parent_tid == 4 && !task.is_exec);
	free(header);
	header = cut_record(&exec, sizeof(exec));
	assert_true(record_decode_task(header, &task));
	assert_true(task.pid == 5 && task.tid == 6 && task.is_exec);
	assert_string_equal(task.name, "sleep");
	header->size -= sizeof(exec.name);
	assert_false(record_decode_task(header, &task));
	free(header);
}

static struct capture capture_of(struct sample sample, uint64_t fields, struct sample_source source)
{
	/* On x86-64, perf's register 7 is the SP, and 8 is the PC. */
	struct perf_event_attr attr = { .sample_type = fields,
					.sample_regs_user = 3 << 7,
					.sample_stack_user = 64 };
	struct capture capture = { 0 };
	sample_capture(&sample, &attr, source, &capture);
	return capture;
}

TEST(a_stack_comes_from_the_best_that_a_sample_has)
{
	const uint64_t words[] = { 7000, 400 };
	const struct sample_source x86 = { .machine = &arch_x86_64 };
	struct sample sample = { PERF_RECORD_MISC_USER, .ip = 300 };
	struct capture capture = capture_of(sample, 0, x86);
	assert_true(capture.has_user && capture.method == CAPTURE_LEAF &&
		    capture.registers.pc == 300);

	sample.mode = PERF_RECORD_MISC_KERNEL;
	capture = capture_of(sample, PERF_SAMPLE_STACK_USER, x86);
	assert_true(!capture.has_user && !capture.kernel_count);
	assert_int_equal(
		capture_of(sample, 0, (struct sample_source){ NULL, false, true }).kernel_count, 1);

	/*
	 * The drain may have dropped the copy of the stack, but the registers still give the leaf.
	 */
	sample.registers = words;
	capture = capture_of(sample, PERF_SAMPLE_STACK_USER, x86);
	assert_true(capture.method == CAPTURE_COPY && capture.arch == &arch_x86_64 &&
		    capture.registers.pc == 400 && capture.memory.start == 7000 &&
		    capture.wanted_bytes == 64);
	sample.is_32_bit = true;
	assert_ptr_equal(capture_of(sample, PERF_SAMPLE_STACK_USER, x86).arch, &arch_x86);

	sample = (struct sample){ PERF_RECORD_MISC_USER, .user_chain = words, .user_count = 2 };
	assert_int_equal(capture_of(sample, 0, x86).method, CAPTURE_CHAIN);
	assert_int_equal(
		capture_of(sample, 0, (struct sample_source){ &arch_arm64, true, true }).method,
		CAPTURE_UNWOUND);
}

TEST(a_tracepoints_field_is_found_by_its_whole_name)
{
	struct tracepoint *tracepoint;
	assert_int_equal(tracepoint_parse("name: x\nID: 7\n", &tracepoint), -EINVAL);
	assert_int_equal(
		tracepoint_parse("name: x\nID: 7\nformat:\n"
				 "\tfield:char prev_comm[16];\toffset:8;\tsize:16;\tsigned:0;\n"
				 "\tfield:int prev;\toffset:24;\tsize:4;\tsigned:1;\n"
				 "\tfield:",
				 &tracepoint),
		0);
	uint32_t offset = 0;
	uint32_t size_bytes = 0;
	assert_int_equal(tracepoint_id(tracepoint), 7);
	assert_true(tracepoint_field(tracepoint, "prev_comm", &offset, &size_bytes) &&
		    offset == 8 && size_bytes == 16);
	assert_true(tracepoint_field(tracepoint, "prev", &offset, &size_bytes) && offset == 24 &&
		    size_bytes == 4);
	assert_false(tracepoint_field(tracepoint, "comm", &offset, &size_bytes));
	assert_false(tracepoint_field(tracepoint, "prev_comm_and_more", &offset, &size_bytes));
	tracepoint_close(tracepoint);
}

GROUP(perf, cmocka_unit_test(a_tracepoints_field_is_found_by_its_whole_name),
      cmocka_unit_test(rings_merge_into_one_order),
      cmocka_unit_test(a_sample_is_never_read_past_its_end),
      cmocka_unit_test(a_mapping_is_decoded_only_if_it_is_whole),
      cmocka_unit_test(forks_and_names_are_decoded),
      cmocka_unit_test(a_stack_comes_from_the_best_that_a_sample_has));
