/*
 * The analysis of instructions against the truth, on real programs. Each stack is unwound twice:
 * with the program's files, and with copies of them that have no unwind tables and no symbols.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "base/system.h"
#include "base/text.h"
#include "tests/unit/stopped_process.h"
#include "tests/unit/unit.h"

#define TRUE_PROCESS 1
#define BARE_PROCESS 2
#define STOPS 250
/* Single steps reach the prologues and epilogues, where a timer's samples seldom fall. */
#define STEPS_AFTER_STOP 12

struct score {
	size_t stacks, whole, wrong;
};

static void erase_section(const struct image *image, int fd, const char *name)
{
	GElf_Shdr header;
	if (image_find_section(image, name, &header))
		assert_int_equal(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
					   (off_t)header.sh_offset, (off_t)header.sh_size),
				 0);
}

static struct module *bare_copy(struct stacks *stacks, struct module *module)
{
	const struct image *image = module_open(module);
	struct stat file;
	if (!image || module_info(module)->kind != MODULE_FILE)
		return module;
	SCOPED(file_close) int fd = memfd_create("bare", MFD_CLOEXEC);
	assert_true(sendfile(fd, image->fd, &(off_t){ 0 }, INT32_MAX) > 0);
	static const char *const names[] = { ".eh_frame", ".eh_frame_hdr", ".symtab", ".dynsym" };
	for (size_t i = 0; i < COUNT_OF(names); i++)
		erase_section(image, fd, names[i]);
	assert_int_equal(fstat(fd, &file), 0);
	struct mapped mapped = { FORMAT_PATH("/proc/self/fd/%d", fd), file.st_dev, file.st_ino,
				 .pid = getpid() };
	struct module *copy = modules_find(stacks_modules(stacks), &mapped, &(uint64_t){ 0 });
	assert_int_equal(module_open(copy)->eh_frame.index.count, 0);
	return copy;
}

static void compare(struct stacks *stacks, struct capture *capture, struct score *score)
{
	static struct stack truth;
	capture->process = TRUE_PROCESS;
	const struct stack *stack = stacks_resolve(stacks, capture);
	if (stack->cut)
		return;
	truth.count = stack->count;
	memcpy(truth.frames, stack->frames, stack->count * sizeof(*stack->frames));
	capture->process = BARE_PROCESS;
	stack = stacks_resolve(stacks, capture);
	bool is_wrong = stack->count > truth.count || (!stack->cut && stack->count < truth.count);
	for (size_t i = 0; !is_wrong && i < stack->count; i++)
		is_wrong = stack->frames[i].offset != truth.frames[i].offset;
	score->stacks++;
	score->whole += !stack->cut && !is_wrong;
	score->wrong += is_wrong;
}

static void check_on(const char *command)
{
	struct stopped_process process = stopped_process_start(command);
	struct stacks *stacks;
	struct score score = { 0 };
	struct capture capture;
	assert_int_equal(stacks_open(false, &stacks), 0);
	stacks_add_process(stacks, TRUE_PROCESS, process.pid, 0);
	stacks_add_process(stacks, BARE_PROCESS, 0, 0);
	VEC_EACH(mapping, &stacks_space(stacks, TRUE_PROCESS)->mappings) {
		struct mapping bare = *mapping;
		bare.module = bare_copy(stacks, mapping->module);
		stacks_place(stacks, BARE_PROCESS, bare);
	}
	const char *asked = getenv("LANETOP_ANALYSIS_STOPS");
	for (long stop = asked ? strtol(asked, NULL, 10) : STOPS; stop > 0; stop--) {
		stopped_process_run_briefly(&process);
		for (int i = 0; i < STEPS_AFTER_STOP; i++) {
			stopped_process_capture(&process, &capture);
			compare(stacks, &capture, &score);
			stopped_process_step(&process);
		}
	}
	stopped_process_end(&process);
	stacks_close(stacks);
	print_message("%.40s: %zu stacks, %zu whole, %zu with a wrong frame\n", command,
		      score.stacks, score.whole, score.wrong);
	assert_true(score.stacks > STOPS * STEPS_AFTER_STOP / 2);
	assert_true(score.whole >= score.stacks * 99 / 100);
	assert_true(score.wrong * 1000 < score.stacks);
}

TEST(without_tables_or_symbols_stacks_are_whole_and_right)
{
	for (size_t i = 0; i < COUNT_OF(busy_commands); i++)
		check_on(busy_commands[i]);
}

GROUP(analysis, cmocka_unit_test(without_tables_or_symbols_stacks_are_whole_and_right));
