/* Address spaces, modules and steps; and the rule cache against libunwind on real programs. */
#include "tests/unit/stopped_process.h"

#define SAMPLES 300

static void compare_on(const char *command)
{
	struct stopped_process process = stopped_process_start(command);
	struct stacks *stacks;
	struct stack *cached = malloc(sizeof(*cached));
	assert_int_equal(stacks_open(false, &stacks), 0);
	stacks_add_process(stacks, 1, process.pid, 0);
	size_t whole = 0;
	size_t different = 0;
	struct capture capture;
	for (int i = 0; i < SAMPLES; i++) {
		stopped_process_run_briefly(&process);
		stopped_process_capture(&process, &capture);
		*cached = *stacks_resolve(stacks, &capture);
		capture.prefers_libunwind = true;
		const struct stack *plain = stacks_resolve(stacks, &capture);
		different += plain->count != cached->count || plain->cut != cached->cut ||
			     memcmp(plain->frames, cached->frames,
				    plain->count * sizeof(struct stack_frame)) != 0;
		whole += !cached->cut && cached->count > 3;
	}
	stopped_process_end(&process);
	stacks_close(stacks);
	free(cached);
	assert_int_equal(different, 0);
	assert_in_range(whole, SAMPLES * 97 / 100, SAMPLES);
}

TEST(the_cache_equals_libunwind)
{
	for (size_t i = 0; i < COUNT_OF(busy_commands); i++)
		compare_on(busy_commands[i]);
}

static struct module *add_jit(struct modules *modules)
{
	return modules_add_jit(modules, "other", 1, (struct jit_source){ .tmp_fd = -1 });
}

TEST(a_mapping_replaces_what_it_overlaps)
{
	struct space space = { .modules = modules_new() };
	struct module *old = add_jit(space.modules);
	struct module *new = add_jit(space.modules);
	space_map(&space, (struct mapping){ 100, 400, 10, old });
	space_map(&space, (struct mapping){ 200, 300, 0, new });
	assert_ptr_equal(space_find(&space, 199)->module, old);
	assert_ptr_equal(space_find(&space, 200)->module, new);
	assert_int_equal(space_find(&space, 300)->offset, 210);
	assert_null(space_find(&space, 400));
	VEC_FREE(&space.mappings);
	modules_free(space.modules);
}

static struct module *find_file(struct modules *modules, const char *path)
{
	struct stat file;
	assert_int_equal(stat(path, &file), 0);
	return modules_find(modules,
			    &(struct mapped){ path, file.st_dev, file.st_ino, .pid = getpid() },
			    &(uint64_t){ 0 });
}

TEST(a_retired_module_keeps_its_description_and_releases_its_file)
{
	struct modules *modules = modules_new();
	struct module *used = find_file(modules, "/bin/cat");
	struct module *unused = find_file(modules, "/bin/true");
	assert_ptr_equal(find_file(modules, "/bin/true"), unused);
	assert_non_null(module_open(unused));
	size_t count = modules_count(modules);
	module_mark_used(used);
	modules_retire_unmarked(modules);

	assert_int_equal(modules_count(modules), count - 1);
	assert_non_null(module_open(used));
	assert_true(module_info(unused)->is_retired);
	assert_string_equal(module_info(unused)->path, "/bin/true");
	assert_null(module_open(unused));
	assert_int_equal(module_find_rule(unused, &arch_native, 0x2000)->kind, RULE_NONE);
	assert_ptr_not_equal(find_file(modules, "/bin/true"), unused);
	modules_free(modules);
}

/* Generated code has no tables, so the method for each architecture follows the frame pointers. */
TEST(generated_code_is_unwound_by_frame_pointers_on_each_architecture)
{
	const uint64_t start = 0x7000;
	const uint64_t words[] = { 0, 0, start + 32, 0x1200, start + 48, 0x1300, 0, 0 };
	const struct arch *const arches[] = { &arch_x86_64, &arch_arm64 };
	struct stacks *stacks;
	assert_int_equal(stacks_open(false, &stacks), 0);
	stacks_add_process(stacks, 1, 0, 0);
	stacks_place(stacks, 1,
		     (struct mapping){ 0x1000, 0x2000, 0,
				       modules_special(stacks_modules(stacks), MODULE_ANONYMOUS) });
	for (size_t i = 0; i < COUNT_OF(arches); i++) {
		const struct arch *arch = arches[i];
		struct capture capture = {
			1,
			.method = CAPTURE_COPY,
			.has_user = true,
			.arch = arch,
			.registers = { 0x1100, .known = BIT(arch->sp) | BIT(arch->fp) },
			.memory = { start, (const uint8_t *)words, sizeof(words) }
		};
		capture.registers.values[arch->sp] = start;
		capture.registers.values[arch->fp] = start + 16;
		const struct stack *stack = stacks_resolve(stacks, &capture);
		assert_int_equal(stack->count, 3);
		assert_int_equal(stack->frames[1].offset, 0x1200 - 1);
		assert_int_equal(stack->frames[2].offset, 0x1300 - 1);
		assert_int_equal(module_info(stack->frames[2].module)->kind, MODULE_JIT);
		assert_int_equal(stack->cut, CUT_BY_CODE);

		capture.memory.size_bytes = 4 * sizeof(words[0]);
		stack = stacks_resolve(stacks, &capture);
		assert_int_equal(stack->count, 2);
		assert_int_equal(stack->cut, CUT_BY_COPY);
	}
	stacks_close(stacks);
}

GROUP(unwind, cmocka_unit_test(a_mapping_replaces_what_it_overlaps),
      cmocka_unit_test(a_retired_module_keeps_its_description_and_releases_its_file),
      cmocka_unit_test(generated_code_is_unwound_by_frame_pointers_on_each_architecture),
      cmocka_unit_test(the_cache_equals_libunwind));
