/* The rule cache against plain libunwind, frame by frame, on Debian's own programs. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/shorten.h"
#include "base/system.h"
#include "tests/unit/unit.h"
#include "unwind/stacks.h"

#define SAMPLES 300

static bool stop_and_copy(pid_t pid, int memory_fd, struct capture *capture)
{
	static uint8_t bytes[256 * KIB];
	struct user_regs_struct r;
	int status;
	usleep(500);
	if (ptrace(PTRACE_INTERRUPT, pid, 0, 0) != 0 || waitpid(pid, &status, 0) != pid ||
	    ptrace(PTRACE_GETREGS, pid, 0, &r) != 0)
		return false;
	ssize_t got = pread(memory_fd, bytes, sizeof(bytes), (off_t)r.rsp);
	*capture = (struct capture){ 1,
				     clock_now_ns(),
				     .arch = &arch_native,
				     .method = CAPTURE_COPY,
				     .has_user = true,
				     .memory = { r.rsp, bytes, (size_t)MAX(got, 0) },
				     .registers = { r.rip,
						    { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
						      r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11, r.r12,
						      r.r13, r.r14, r.r15 },
						    0xffff } };
	return true;
}

static void compare_on(const char *command)
{
	pid_t pid = fork();
	if (pid == 0)
		_exit(execl("/bin/sh", "sh", "-c", command, NULL));
	usleep(200000);
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	int memory_fd = open(path, O_RDONLY);
	struct stacks *stacks;
	struct stack *cached = malloc(sizeof(*cached));
	assert_int_equal(stacks_new(&(struct symbol_paths){ "", "", false }, &stacks), 0);
	stacks_add_process(stacks, 1, pid, 0);
	size_t whole = 0;
	size_t different = 0;
	struct capture capture;
	ptrace(PTRACE_SEIZE, pid, 0, 0);
	for (int i = 0; i < SAMPLES && stop_and_copy(pid, memory_fd, &capture); i++) {
		stacks->unwinder.without_cache = false;
		*cached = *stacks_resolve(stacks, &capture);
		stacks->unwinder.without_cache = true;
		const struct stack *plain = stacks_resolve(stacks, &capture);
		different += plain->count != cached->count || plain->cut != cached->cut ||
			     memcmp(plain->frames, cached->frames,
				    plain->count * sizeof(struct frame)) != 0;
		whole += !cached->cut && cached->count > 3;
		ptrace(PTRACE_CONT, pid, 0, 0);
	}
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	stacks_free(stacks);
	free(cached);
	close(memory_fd);
	assert_int_equal(different, 0);
	assert_in_range(whole, SAMPLES * 97 / 100, SAMPLES);
}

TEST(the_cache_equals_libunwind)
{
	compare_on("exec xz -c </dev/urandom >/dev/null");
	compare_on("exec sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 "
		   "from n) select count(distinct hex(i % 9973)) from n'");
	compare_on("exec /usr/bin/python3 -c 'import json, re\nwhile True: re.sub(\"a+\", \"b\", "
		   "json.dumps(sorted(map(str, range(999)))))'");
}

TEST(names_are_shortened_step_by_step)
{
	static const struct {
		const char *name;
		size_t width;
		const char *expected;
	} cases[] = {
		{ "std::vector<int, std::allocator<int> >::push_back(int const&)", 55,
		  "std::vector<int, std::allocator<int> >::push_back" },
		{ "std::vector<int, std::allocator<int> >::push_back(int const&)", 30,
		  "std::vector::push_back" },
		{ "std::vector<int, std::allocator<int> >::push_back(int const&)", 10,
		  "push_back" },
		{ "(anonymous namespace)::a<b>::operator()(c<d>) const", 14, "a::operator()" },
		{ "a::operator<<(b<c>) [clone .cold]", 15, "a::operator<<" },
		{ "<a::B as c::D>::run", 18, "run" },
		{ "main.(*T).run", 5, "main.(*T).run" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct buffer out = { 0 };
		shorten_name(&out, cases[i].name, cases[i].width);
		assert_string_equal(buffer_text(&out), cases[i].expected);
		buffer_free(&out);
	}
}

GROUP(unwind, cmocka_unit_test(the_cache_equals_libunwind),
      cmocka_unit_test(names_are_shortened_step_by_step));
