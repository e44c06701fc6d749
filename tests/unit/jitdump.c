/* Jitdump files: what code is where at what time, late and torn records, damage, and tables. */
#include <sys/mman.h>

#include "base/system.h"
#include "binary/jitdump/records.h"
#include "tests/unit/unit.h"
#include "unwind/module.h"

struct fixture {
	struct modules *modules;
	struct module *module;
	struct jitdump *dump;
	struct finder finder;
};

static struct buffer new_file(void)
{
	struct buffer file = { 0 };
	struct jit_header header = { 0x4a695444, 1, sizeof(header), .machine = EM_X86_64 };
	buffer_add(&file, &header, sizeof(header));
	return file;
}

static void add_record(struct buffer *file, uint32_t type, uint64_t stamp, const uint64_t *words,
		       size_t count, const void *rest, size_t rest_bytes)
{
	uint64_t prefix[] = { pair_key((uint32_t)(8 * (2 + count) + rest_bytes), type), stamp };
	buffer_add(file, prefix, sizeof(prefix));
	buffer_add(file, words, 8 * count);
	buffer_add(file, rest, rest_bytes);
}

static void add_load(struct buffer *file, uint64_t stamp, uint64_t start, uint64_t size_bytes,
		     const char *name)
{
	add_record(file, JIT_LOAD, stamp, (uint64_t[]){ 0, start, start, size_bytes, 0 }, 5, name,
		   strlen(name) + 1);
}

/* Reads the first bytes of the file, as if from a recording with the same clock. */
static struct fixture open_start(const struct buffer *file, size_t size_bytes)
{
	struct fixture fixture = { .modules = modules_new() };
	SCOPED(file_close) int fd = memfd_create("jitdump", MFD_CLOEXEC);
	assert_int_equal(file_write_all(fd, file->data, size_bytes), 0);
	fixture.module =
		modules_add_jit(fixture.modules, "other", 1, (struct jit_source){ .tmp_fd = -1 });
	fixture.dump = module_info(fixture.module)->jitdump;
	module_add_jitdump(fixture.module,
			   (struct jitdump_file){ "jit-1.dump", fd, .monotonic.ns_per_tick = 1 },
			   NULL);
	return fixture;
}

static void close_fixture(struct fixture *fixture)
{
	modules_free(fixture->modules);
	finder_free(&fixture->finder);
}

static uint64_t locate(const struct fixture *fixture, uint64_t address, int64_t time_ns)
{
	return jitdump_locate(fixture->dump, address, time_ns, &(bool){ false });
}

static const char *name_of(const struct fixture *fixture, uint64_t offset)
{
	const char *name = jitdump_name(fixture->dump, offset, &(uint64_t){ 0 });
	return name ? name : "";
}

static const char *note_of(struct fixture *fixture)
{
	jitdump_report(fixture->dump, &fixture->finder);
	return buffer_text(&fixture->finder.notes);
}

#define ADDRESSES 120
#define RECORDS 400
#define STEP_NS (2 * SECOND)

static void put_function(int *owners, unsigned start, unsigned size_bytes, int number)
{
	for (unsigned at = start; at < start + size_bytes; at++) {
		int old = owners[at];
		for (size_t i = 0; i < ADDRESSES; i++)
			owners[i] = owners[i] == old ? 0 : owners[i];
	}
	for (unsigned at = start; at < start + size_bytes; at++)
		owners[at] = number;
}

/* The names are looked up only at the end, when most of the code is long gone. */
TEST(each_stack_gets_the_code_that_was_there_at_its_time)
{
	static int owners[RECORDS + 1][ADDRESSES];
	static uint64_t offsets[RECORDS + 1][ADDRESSES];
	SCOPED(buffer_free) struct buffer file = new_file();
	unsigned starts[RECORDS + 1] = { 0 };
	unsigned sizes[RECORDS + 1] = { 0 };
	uint64_t seed = 1;
	for (int i = 1; i <= RECORDS; i++) {
		char name[16];
		uint64_t stamp = (uint64_t)i * STEP_NS;
		unsigned start = random_below(&seed, ADDRESSES - 20);
		int number = i % 3 ? 0 : owners[i - 1][random_below(&seed, ADDRESSES)];
		memcpy(owners[i], owners[i - 1], sizeof(owners[i]));
		if (number) {
			add_record(
				&file, JIT_MOVE, stamp,
				(uint64_t[]){ 0, start, starts[number], start, sizes[number], 0 },
				6, "", 0);
			put_function(owners[i], starts[number], sizes[number], 0);
		} else {
			sizes[number = i] = 1 + random_below(&seed, 20);
			snprintf(name, sizeof(name), "%d", i);
			add_load(&file, stamp, start, sizes[i], name);
			add_record(&file, 99, stamp, &seed, 1, "", 0);
		}
		put_function(owners[i], starts[number] = start, sizes[number], number);
	}
	SCOPED(close_fixture) struct fixture fixture = open_start(&file, file.size);
	for (int i = 0; i <= RECORDS; i++)
		for (size_t at = 0; at < ADDRESSES; at++)
			offsets[i][at] = locate(&fixture, at, i * STEP_NS);
	jitdump_finish(fixture.dump);
	for (int i = 0; i <= RECORDS; i++)
		for (size_t at = 0; at < ADDRESSES; at++)
			assert_int_equal(strtol(name_of(&fixture, offsets[i][at]), NULL, 10),
					 owners[i][at]);
	assert_string_equal(note_of(&fixture), "");
}

TEST(a_record_that_follows_its_code_closely_still_names_it)
{
	SCOPED(buffer_free) struct buffer file = new_file();
	add_load(&file, 20 * MS, 100, 10, "soon");
	add_load(&file, 5 * SECOND, 200, 10, "much later");
	SCOPED(close_fixture) struct fixture fixture = open_start(&file, file.size);
	uint64_t offsets[] = { locate(&fixture, 105, MS), locate(&fixture, 205, MS) };
	uint64_t address;
	assert_string_equal(name_of(&fixture, locate(&fixture, 205, 6 * SECOND)), "much later");
	assert_string_equal(name_of(&fixture, offsets[0]), "soon");
	assert_int_equal(jitdump_report(fixture.dump, &fixture.finder), 1);
	/* The address is still known, so a perf map can name it. */
	assert_null(jitdump_name(fixture.dump, offsets[1], &address));
	assert_int_equal(address, 205);
}

TEST(a_file_that_is_cut_anywhere_keeps_its_whole_names)
{
	SCOPED(buffer_free) struct buffer file = new_file();
	add_load(&file, 1, 100, 10, "one");
	size_t first_bytes = file.size;
	add_record(&file, JIT_LOAD, 2, (uint64_t[]){ 0, 200, 200, 4, 0 }, 5, "two\0code", 8);
	for (size_t size = 0; size <= file.size; size++) {
		SCOPED(close_fixture) struct fixture fixture = open_start(&file, size);
		assert_string_equal(name_of(&fixture, locate(&fixture, 100, 9)),
				    size >= first_bytes ? "one" : "");
		assert_string_equal(name_of(&fixture, locate(&fixture, 200, 9)),
				    size >= file.size - 4 ? "two" : "");
		assert_string_equal(note_of(&fixture), "");
	}
}

TEST(damage_gets_a_note_and_costs_only_the_later_names)
{
	/* Each gives a byte of the second record, and the number that is written there. */
	static const uint64_t damages[][2] = { { 4, 0 },
					       { 4, 15 },
					       { 4, 56 },
					       { 4, 58 },
					       { 4, UINT32_MAX },
					       { 32, UINT64_MAX },
					       { 40, UINT64_MAX / 2 } };
	for (size_t i = 0; i < COUNT_OF(damages); i++) {
		SCOPED(buffer_free) struct buffer file = new_file();
		add_load(&file, 1, 100, 10, "one");
		size_t at = file.size + damages[i][0];
		add_load(&file, 2, 200, 10, "two");
		memcpy(file.data + at, &damages[i][1], damages[i][0] < 8 ? 4 : 8);
		SCOPED(close_fixture) struct fixture fixture = open_start(&file, file.size);
		assert_string_equal(name_of(&fixture, locate(&fixture, 100, 9)), "one");
		assert_string_equal(name_of(&fixture, locate(&fixture, 200, 9)), "");
		assert_non_null(strstr(note_of(&fixture), "jit-1.dump is damaged"));
	}
}

TEST(another_kind_of_file_gets_a_note)
{
	SCOPED(buffer_free) struct buffer file = new_file();
	add_load(&file, 1, 100, 10, "one");
	file.data[0]++;
	SCOPED(close_fixture) struct fixture fixture = open_start(&file, file.size);
	assert_string_equal(name_of(&fixture, locate(&fixture, 100, 9)), "");
	assert_non_null(strstr(note_of(&fixture), "is not a jitdump file"));
}

TEST(java_methods_get_readable_names)
{
	static const char *const names[][2] = {
		{ "Ljava/util/HashMap$Node;<init>(I[[Ljava/lang/Object;[BZ)V",
		  "java.util.HashMap$Node.<init>(int, java.lang.Object[][], byte[], boolean)" },
		{ "LWork;run()[J", "Work.run()" },
		{ "LazyCompile:~run a;b.js:1", NULL },
		{ "LWork;run(Q)V", NULL },
		{ "LWork;run(I", NULL },
		{ "LWork;run()", NULL },
		{ "LWork;run()V more", NULL },
		{ "LWork;run([", NULL },
	};
	SCOPED(buffer_free) struct buffer file = new_file();
	for (size_t i = 0; i < COUNT_OF(names); i++)
		add_load(&file, 1, i, 1, names[i][0]);
	SCOPED(close_fixture) struct fixture fixture = open_start(&file, file.size);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_string_equal(name_of(&fixture, locate(&fixture, i, 9)),
				    names[i][names[i][1] != NULL]);
}

/* The names are longer than a name may be, and together are more than is kept. */
TEST(the_memory_for_names_is_limited)
{
	SCOPED(buffer_free) struct buffer file = new_file();
	char name[17 * KIB] = "";
	memset(name, 'a', sizeof(name) - 1);
	for (uint64_t i = 0; i < JITDUMP_MOST_BYTES / (16 * KIB) + 1; i++)
		add_load(&file, 1, 16 * i, 16, name);
	SCOPED(close_fixture) struct fixture fixture = open_start(&file, file.size);
	assert_int_equal(strlen(name_of(&fixture, locate(&fixture, 0, 9))), 16 * KIB);
	assert_string_equal(name_of(&fixture, locate(&fixture, JITDUMP_MOST_BYTES / KIB, 9)), "");
	assert_non_null(strstr(note_of(&fixture), "lists over"));
}

/* The function has 16 bytes. After its first 4 bytes, it has made a frame of 40 more bytes. */
#define TABLE                                                          \
	"\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0" \
	"\x10\0\0\0\x1c\0\0\0\xd0\xff\xff\xff\x10\0\0\0\0\x44\x0e\x30"
#define INDEX "\1\x1b\3\x3b\0\0\0\0\0\0\0\0"

TEST(an_unwind_table_belongs_to_the_next_function)
{
	const uint64_t sizes[] = { sizeof(TABLE INDEX) - 1, sizeof(INDEX) - 1, 0 };
	SCOPED(buffer_free) struct buffer file = new_file();
	add_record(&file, JIT_UNWINDING, 1, sizes, 3, TABLE INDEX, sizes[0]);
	add_load(&file, 1, 100, 16, "as runtimes write it");
	add_record(&file, JIT_UNWINDING, 1, sizes, 3, INDEX TABLE, sizes[0]);
	add_load(&file, 1, 200, 16, "as the specification has it");
	add_load(&file, 1, 300, 16, "without a table");
	SCOPED(close_fixture) struct fixture fixture = open_start(&file, file.size);
	for (uint64_t i = 0; i < 32; i++) {
		uint64_t offset = locate(&fixture, 100 + i / 16 * 100 + i % 16, 9);
		const struct rule *rule = module_find_rule(fixture.module, &arch_x86_64, offset);
		assert_int_equal(rule->kind, RULE_SIMPLE);
		assert_int_equal(rule->cfa_offset, i % 16 < 4 ? 8 : 48);
	}
	assert_int_equal(
		module_find_rule(fixture.module, &arch_x86_64, locate(&fixture, 308, 9))->kind,
		RULE_NO_TABLE);
}

GROUP(jitdump, cmocka_unit_test(each_stack_gets_the_code_that_was_there_at_its_time),
      cmocka_unit_test(a_record_that_follows_its_code_closely_still_names_it),
      cmocka_unit_test(a_file_that_is_cut_anywhere_keeps_its_whole_names),
      cmocka_unit_test(damage_gets_a_note_and_costs_only_the_later_names),
      cmocka_unit_test(another_kind_of_file_gets_a_note),
      cmocka_unit_test(java_methods_get_readable_names),
      cmocka_unit_test(the_memory_for_names_is_limited),
      cmocka_unit_test(an_unwind_table_belongs_to_the_next_function));
