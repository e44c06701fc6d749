/* Queries get lines and inlined functions without reading files; only sources_load reads them. */
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/system.h"
#include "symbols/sources.h"
#include "tests/unit/unit.h"

struct fixture {
	struct sources *sources;
	struct source_misses misses;
	struct code_ref code; /* a place in this test program, inside an inlined function */
	char path[PATH_MAX], id[IMAGE_ID_BYTES];
};

__attribute__((noinline)) static uintptr_t return_address(void)
{
	__asm__ volatile("");
	return (uintptr_t)__builtin_return_address(0);
}

__attribute__((always_inline)) static inline uintptr_t inlined_place(void)
{
	return return_address() - 1;
}

/* The first module that dl_iterate_phdr gives is the program. */
static int turn_into_offset(struct dl_phdr_info *program, size_t size_bytes, void *user)
{
	uint64_t *place = user;
	uint64_t address = *place - program->dlpi_addr;
	(void)size_bytes;
	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			*place = address - segment->p_vaddr + segment->p_offset;
	}
	return 1;
}

static int set_up(void **state)
{
	struct fixture *fixture = *state = calloc(1, sizeof(*fixture));
	assert_int_equal(
		sources_new(&(struct symbol_paths){ "", "", false }, true, true, &fixture->sources),
		0);
	assert_non_null(realpath("/proc/self/exe", fixture->path));
	assert_true(image_identify(fixture->path, fixture->id));
	fixture->code =
		(struct code_ref){ fixture->path, fixture->id, inlined_place(), .bias = NO_BIAS,
				   .module_hash = sources_hash_module(fixture->path, fixture->id) };
	dl_iterate_phdr(turn_into_offset, &fixture->code.offset);
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;
	source_misses_free(&fixture->misses);
	sources_free(fixture->sources);
	free(fixture);
	return 0;
}

static const struct source_sites *find(struct fixture *fixture, enum effort effort)
{
	return sources_find(fixture->sources, &fixture->code, effort, &fixture->misses);
}

static void load(struct fixture *fixture)
{
	sources_load(fixture->sources, &fixture->misses, NULL);
}

TEST(a_miss_is_answered_only_after_it_is_loaded)
{
	struct fixture *fixture = *state;
	assert_int_equal(find(fixture, EFFORT_NONE)->count, 0);
	assert_int_equal(fixture->misses.count, 0);
	assert_int_equal(find(fixture, EFFORT_FULL)->count, 0);
	assert_int_equal(find(fixture, EFFORT_FULL)->count, 0);
	assert_int_equal(fixture->misses.count, 2);

	/* The store may free a module's path as soon as its lock is released. */
	fixture->path[1] ^= 1;
	load(fixture);
	fixture->path[1] ^= 1;

	const struct source_sites *sites = find(fixture, EFFORT_NONE);
	assert_int_equal(sites->count, 2);
	assert_string_equal(sites->items[0].name, "inlined_place");
	assert_true(sites->items[0].traits.is_inlined);
	assert_int_equal(sites->items[0].traits.kind, FRAME_PROGRAM);
	assert_non_null(strstr(sites->items[0].file, "symbols_sources.c"));
	assert_null(sites->items[1].name);
	assert_ptr_equal(find(fixture, EFFORT_FULL), sites);
	assert_int_equal(fixture->misses.count, 0);
}

TEST(code_that_the_run_could_not_name_is_named_late)
{
	struct fixture *fixture = *state;
	fixture->code.unnamed = true;
	find(fixture, EFFORT_CHEAP);
	load(fixture);
	const struct source_sites *sites = find(fixture, EFFORT_CHEAP);
	assert_string_equal(sites->items[sites->count - 1].name, "set_up");
	assert_false(sites->items[sites->count - 1].traits.is_inlined);
}

TEST(a_module_without_debug_information_is_missed_only_once)
{
	struct fixture *fixture = *state;
	fixture->code.path = "/nowhere/program";
	fixture->code.id = "0123456789abcdef";
	fixture->code.module_hash = sources_hash_module(fixture->code.path, fixture->code.id);
	find(fixture, EFFORT_FULL);
	load(fixture);
	fixture->code.offset++;
	find(fixture, EFFORT_FULL);
	assert_int_equal(fixture->misses.count, 0);

	/* New symbol folders may hold the module. */
	sources_set_symdirs(fixture->sources, "/nowhere");
	find(fixture, EFFORT_FULL);
	assert_int_equal(fixture->misses.count, 1);
}

TEST(a_cancelled_load_reads_nothing_and_the_miss_comes_back)
{
	struct fixture *fixture = *state;
	atomic_bool cancel = true;
	find(fixture, EFFORT_FULL);
	sources_load(fixture->sources, &fixture->misses, &cancel);
	assert_int_equal(find(fixture, EFFORT_FULL)->count, 0);
	assert_int_equal(fixture->misses.count, 1);
}

TEST(a_source_file_is_read_by_the_load_and_a_missing_one_is_tried_once)
{
	struct fixture *fixture = *state;
	char path[] = "/tmp/lanetop-source-XXXXXX";
	int fd = mkstemp(path);
	assert_null(sources_find_file(fixture->sources, path, &fixture->misses));
	assert_int_equal(file_write_all(fd, "int x;\n", strlen("int x;\n")), 0);
	close(fd);
	load(fixture);
	unlink(path);
	assert_string_equal(sources_find_file(fixture->sources, path, &fixture->misses),
			    "int x;\n");

	assert_null(sources_find_file(fixture->sources, "/nowhere/a.c", &fixture->misses));
	load(fixture);
	assert_null(sources_find_file(fixture->sources, "/nowhere/a.c", &fixture->misses));
	assert_int_equal(fixture->misses.count, 0);
}

static void *find_until_answered(void *state)
{
	struct fixture *fixture = state;
	SCOPED(source_misses_free) struct source_misses misses = { 0 };
	sources_find(fixture->sources, &fixture->code, EFFORT_FULL, &misses);
	sources_load(fixture->sources, &misses, NULL);
	return (void *)sources_find(fixture->sources, &fixture->code, EFFORT_NONE, NULL);
}

TEST(threads_that_miss_the_same_code_share_one_answer)
{
	pthread_t threads[4];
	void *answers[COUNT_OF(threads)];
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		assert_int_equal(thread_start(&threads[i], "finder", find_until_answered, *state),
				 0);
	for (size_t i = 0; i < COUNT_OF(threads); i++) {
		pthread_join(threads[i], &answers[i]);
		assert_ptr_equal(answers[i], answers[0]);
	}
	assert_int_equal(((const struct source_sites *)answers[0])->count, 2);
}

#define WITH_SOURCES(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
GROUP(symbols_sources, WITH_SOURCES(a_miss_is_answered_only_after_it_is_loaded),
      WITH_SOURCES(code_that_the_run_could_not_name_is_named_late),
      WITH_SOURCES(a_module_without_debug_information_is_missed_only_once),
      WITH_SOURCES(threads_that_miss_the_same_code_share_one_answer),
      WITH_SOURCES(a_cancelled_load_reads_nothing_and_the_miss_comes_back),
      WITH_SOURCES(a_source_file_is_read_by_the_load_and_a_missing_one_is_tried_once));
