/* The analysis on small pieces of code for each architecture, and on code that is hostile. */
#include <sys/mman.h>

#include "base/system.h"
#include "binary/analysis/analysis.h"
#include "tests/unit/unit.h"

#define BASE 0x10000
#define CODE(text) text, sizeof(text) - 1
#define NOT_FOUND (-1)

struct subject {
	struct image *image;
	struct analysis *analysis;
};

/* Makes a file whose only segment is this code, at BASE. */
static struct subject open_code(uint16_t machine, const void *code, size_t size_bytes)
{
	struct {
		Elf64_Ehdr file;
		Elf64_Phdr segment;
	} headers = { { { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			ET_DYN,
			machine,
			EV_CURRENT,
			.e_phoff = sizeof(Elf64_Ehdr),
			.e_phentsize = sizeof(Elf64_Phdr),
			.e_phnum = 1 },
		      { PT_LOAD, PF_X, sizeof(headers), BASE, .p_filesz = size_bytes } };
	SCOPED(file_close) int fd = memfd_create("code", MFD_CLOEXEC);
	struct subject subject;
	elf_version(EV_CURRENT);
	assert_int_equal(file_write_all(fd, &headers, sizeof(headers)), 0);
	assert_int_equal(file_write_all(fd, code, size_bytes), 0);
	assert_int_equal(image_open(fd, &subject.image), 0);
	subject.analysis = analysis_open(subject.image);
	assert_non_null(subject.analysis);
	return subject;
}

static void close_code(struct subject subject)
{
	analysis_close(subject.analysis);
	image_close(subject.image);
}

/* The distance from the stack pointer to the caller's, at an offset in the code. */
static int frame_bytes(struct subject subject, uint64_t at, bool follows_call,
		       enum layout_source source)
{
	const struct answer *answer = analysis_work_out(
		subject.analysis, (struct position){ BASE + at, follows_call }, source, BASE);
	const struct value *sp = &answer->layout.sp;
	bool is_plain = sp->origin == subject.image->arch->sp && !sp->loads;
	return answer->outcome == LAYOUT_FOUND && is_plain ? sp->offsets[0] : NOT_FOUND;
}

TEST(the_epilogue_and_the_prologue_give_the_size_of_the_frame)
{
	static const struct {
		uint16_t machine;
		const char *code;
		size_t size_bytes;
		uint64_t at; /* odd in Thumb code */
		bool follows_call;
		int by_epilogue, by_prologue;
	} cases[] = {
		/* push rbx; vpternlogd zmm0, zmm1, [rsp + 64], 0xc3; kmovq k1, rax; pop rbx; ret */
		{ EM_X86_64,
		  CODE("\x53\x62\xf3\x75\x48\x25\x44\x24\x01\xc3\xc4\xe1\xfb\x92\xc8\x5b\xc3"), 1,
		  false, 16, 16 },
		/* push rax; call (never returns); nop; then another function: push rbx; pop rbx;
		   ret */
		{ EM_X86_64, CODE("\x50\xe8\0\x10\0\0\x90\x53\x5b\xc3"), 6, true, NOT_FOUND, 16 },
		/* sub rsp, 24; jmp rax, which may be a switch; and one of its cases: jmp rax */
		{ EM_X86_64, CODE("\x48\x83\xec\x18\xff\xe0\xff\xe0"), 6, false, NOT_FOUND, 32 },
		/* push rbx; nop; pop rbx; jmp rax, which is a tail call */
		{ EM_X86_64, CODE("\x53\x90\x5b\xff\xe0"), 1, false, 16, 16 },
		/* push ebx; call the next instruction; pop ebx; pop ebx; ret 4 */
		{ EM_386, CODE("\x53\xe8\0\0\0\0\x5b\x5b\xc2\x04\0"), 1, false, 8, 8 },
		/* paciasp; stp x19, x30, [sp, -32]!; an SVE instruction; ldp x19, x30, [sp], 32;
		   retaa */
		{ EM_AARCH64,
		  CODE("\x3f\x23\x03\xd5\xf3\x7b\xbe\xa9\xe0\xe3\x18\x25\xf3\x7b\xc2\xa8\xff\x0b"
		       "\x5f\xd6"),
		  8, false, 32, 32 },
		/* ARM: push {r4, lr}; vpush {d8}; vpop {d8}; pop {r4, pc} */
		{ EM_ARM, CODE("\x10\x40\x2d\xe9\x02\x8b\x2d\xed\x02\x8b\xbd\xec\x10\x80\xbd\xe8"),
		  8, false, 16, 16 },
		/* Thumb: push {r4, lr}; it eq; popeq {r4, pc}; sub sp, 8; add sp, 8; pop {r4, pc}
		 */
		{ EM_ARM, CODE("\x10\xb5\x08\xbf\x10\xbd\x82\xb0\x02\xb0\x10\xbd"), 9, false, 16,
		  16 },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct subject subject =
			open_code(cases[i].machine, cases[i].code, cases[i].size_bytes);
		assert_int_equal(
			frame_bytes(subject, cases[i].at, cases[i].follows_call, FROM_EPILOGUE),
			cases[i].by_epilogue);
		assert_int_equal(
			frame_bytes(subject, cases[i].at, cases[i].follows_call, FROM_PROLOGUE),
			cases[i].by_prologue);
		close_code(subject);
	}
}

TEST(a_function_starts_where_no_branch_leads)
{
	static const char code[] =
		"\x53\x74\x02\x5b\xc3\x5b\xc3" /* 0: push rbx; je 5; pop rbx; ret; pop rbx; ret */
		"\x50\x67\x0f\xb9\x40\x01"     /* 7: push rax; clang's trap, with its operand */
		"\x31\xc0\xc3";                /* 13: xor eax, eax; ret */
	static const uint64_t starts[] = { 0, 0, 0, 0, 0, 0, 0, 7, 7, 7, 7, 7, 7, 13, 13, 13 };
	struct subject subject = open_code(EM_X86_64, CODE(code));
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		assert_int_equal(analysis_function_start(subject.analysis, 0, BASE + i),
				 BASE + starts[i]);
	close_code(subject);
}

/* Gives the most instructions that one question has looked at. */
static uint64_t most_work_on(uint16_t machine, const uint8_t *code, size_t size_bytes)
{
	struct subject subject = open_code(machine, code, size_bytes);
	uint64_t most = 0;
	for (size_t at = 0; at < size_bytes; at += size_bytes / 4)
		for (enum layout_source source = 0; source <= FROM_PROLOGUE; source++) {
			uint64_t before = analysis_work(subject.analysis);
			analysis_work_out(subject.analysis, (struct position){ BASE + at, at % 3 },
					  source, 0);
			most = MAX(most, analysis_work(subject.analysis) - before);
		}
	close_code(subject);
	return most;
}

TEST(hostile_code_takes_bounded_work)
{
	static uint8_t code[128 * KIB];
	static const uint16_t machines[] = { EM_X86_64, EM_386, EM_AARCH64, EM_ARM };
	uint64_t seed = 1;
	for (size_t i = 0; i < sizeof(code); i++)
		code[i] = (uint8_t)random_below(&seed, 256);
	for (size_t i = 0; i < COUNT_OF(machines); i++)
		assert_in_range(most_work_on(machines[i], code, sizeof(code)), 1, 600000);
	/* Each piece calls the next without a frame, and may also skip its return. */
	for (size_t i = 0; i < sizeof(code); i += 8)
		memcpy(code + i, (uint8_t[]){ 0xe8, 3, 0, 0, 0, 0x74, 1, 0xc3 }, 8);
	assert_in_range(most_work_on(EM_X86_64, code, sizeof(code)), 1, 600000);
}

GROUP(analysis_layouts, cmocka_unit_test(the_epilogue_and_the_prologue_give_the_size_of_the_frame),
      cmocka_unit_test(a_function_starts_where_no_branch_leads),
      cmocka_unit_test(hostile_code_takes_bounded_work));
