/*
 * Assembles the program. The runtime describes each stack by a `g` and each thread by an `m`. The
 * system stack has a g too, which is called g0. While a stack is not in use, its g has the saved
 * stack pointer. Go keeps the current g in a register, and the program finds the other g like this:
 *
 *     if the stack pointer lies in the stack of g.m.g0:  g.m.curg, the thread's goroutine
 *     if it lies in the stack of g:                      g.m.g0
 *     else C code has reused the register:               search up the stack for the two words in
 *                                                        which asmcgocall has noted its goroutine
 *
 * The kernel's verifier walks through every round of a loop, and takes a third of a second for a
 * whole search. So the search is a second program, which looks at one piece of the stack and then
 * calls itself. Between these calls, `start` in the record's head holds the next piece's address.
 */
#include "perf/go/go_copier.h"

#include <linux/bpf_perf_event.h>

#include "base/bpf/bpf.h"
#include "base/system.h"

#define WORD_BYTES 8
#define PAGE_BYTES 4096
#define RECORD_BYTES (32 * 1024) /* the most that a map can have for each CPU */
#define SEARCHED_BYTES (32 * 1024)
#define PIECE_BYTES 2048 /* the kernel allows at most 32 tail calls */
#define CHUNK_BYTES 256  /* a chunk is aligned to its size, so it lies in one page */
#define LEAST_DEPTH_BYTES 32
#define DEPTH_BITS 24
#define ADDRESS_BITS 48
#define SYSTEM_G_AT 0 /* the place of m.g0 */
/* The place of m.curg up to Go 1.24. Since then it is one word lower. */
#define CURRENT_G_AT 192

/* The start of a g. Go's compiler, its linker and cgo all depend on this layout. */
struct g {
	uint64_t stack_start, stack_end;
	uint64_t unused[4];
	uint64_t m, saved_sp;
};

/* The program's variables. */
struct locals {
	struct g in_register, g;
	uint64_t word, piece_start;
	uint64_t before_chunk, chunk[CHUNK_BYTES / WORD_BYTES];
};

struct maps {
	int record_fd, outputs_fd, search_fd;
};

#define HEAD(member) ((int)offsetof(struct go_copy_head, member))
#define LOCAL(member) ((int)offsetof(struct locals, member) - (int)sizeof(struct locals))

/* asmcgocall notes the goroutine, and how deep its stack is, in two words side by side. */
#if defined(__x86_64__)
#define G_REGISTER_AT offsetof(bpf_user_pt_regs_t, r14)
#define SP_REGISTER_AT offsetof(bpf_user_pt_regs_t, rsp)
#define NOTED_G_AT WORD_BYTES
#else
#define G_REGISTER_AT offsetof(bpf_user_pt_regs_t, regs[28])
#define SP_REGISTER_AT offsetof(bpf_user_pt_regs_t, sp)
#define NOTED_G_AT 0
#endif

/* The registers that calls preserve. */
enum {
	CONTEXT = FIRST_PRESERVED,
	SP,
	KEPT,
	SEARCHED
};

enum {
	NOT_ON_SYSTEM_STACK,
	SEARCH,
	NEXT_WORD,
	HAS_CHUNK,
	NOT_NOTED,
	COPY,
	FITS,
	DONE
};

/* Reads the thread's memory at the address in A3. If that fails, the variable is zeroed. */
static void read_local(struct bpf_code *code, int local, int32_t size_bytes)
{
	bpf_set_address(code, A1, LOCALS, local);
	bpf_with_constant(code, BPF_MOV, A2, size_bytes);
	bpf_call(code, BPF_FUNC_probe_read_user);
}

/* Reads the g that a member of the m points to. KEPT holds the m, and A1 then holds the g's own. */
static void read_g_of_m(struct bpf_code *code, int offset)
{
	bpf_set_address(code, A3, KEPT, offset);
	read_local(code, LOCAL(word), WORD_BYTES);
	bpf_load_word(code, A3, LOCALS, LOCAL(word));
	read_local(code, LOCAL(g), sizeof(struct g));
	bpf_load_word(code, A1, LOCALS, LOCAL(g.m));
}

static void unless_on_stack_of(struct bpf_code *code, int g, int label)
{
	bpf_load_word(code, A1, LOCALS, g + (int)offsetof(struct g, stack_start));
	bpf_if_register(code, SP, BPF_JLT, A1, label);
	bpf_load_word(code, A1, LOCALS, g + (int)offsetof(struct g, stack_end));
	bpf_if_register(code, SP, BPF_JGE, A1, label);
}

/* Leaves this CPU's record in KEPT. */
static void find_record(struct bpf_code *code, const struct maps *maps)
{
	bpf_store_constant(code, WORD_BYTES, LOCALS, LOCAL(word), 0);
	bpf_set_map(code, A1, BPF_PSEUDO_MAP_FD, maps->record_fd);
	bpf_set_address(code, A2, LOCALS, LOCAL(word));
	bpf_call(code, BPF_FUNC_map_lookup_elem);
	bpf_if_constant(code, RESULT, BPF_JEQ, 0, DONE);
	bpf_with_register(code, BPF_MOV, KEPT, RESULT);
}

/* Jumps to the search program. Such a tail call comes back only if it fails. */
static void search_next_piece(struct bpf_code *code, const struct maps *maps)
{
	bpf_with_register(code, BPF_MOV, A1, CONTEXT);
	bpf_set_map(code, A2, BPF_PSEUDO_MAP_FD, maps->search_fd);
	bpf_with_constant(code, BPF_MOV, A3, 0);
	bpf_call(code, BPF_FUNC_tail_call);
	bpf_jump(code, DONE);
}

/* Starts the search if the register does not hold a g of this thread. */
static void find_by_register(struct bpf_code *code, const struct maps *maps)
{
	/* The context has the kernel's registers if the sample fell in a system call. */
	bpf_call(code, BPF_FUNC_get_current_task_btf);
	bpf_with_register(code, BPF_MOV, A1, RESULT);
	bpf_call(code, BPF_FUNC_task_pt_regs);
	bpf_load_word(code, SP, RESULT, SP_REGISTER_AT);
	bpf_load_word(code, A3, RESULT, G_REGISTER_AT);
	read_local(code, LOCAL(in_register), sizeof(struct g));
	bpf_load_word(code, KEPT, LOCALS, LOCAL(in_register.m));
	bpf_if_constant(code, KEPT, BPF_JEQ, 0, SEARCH);
	read_g_of_m(code, SYSTEM_G_AT);
	bpf_if_register(code, A1, BPF_JNE, KEPT, SEARCH);

	unless_on_stack_of(code, LOCAL(g), NOT_ON_SYSTEM_STACK);
	for (int offset = CURRENT_G_AT; offset >= CURRENT_G_AT - WORD_BYTES; offset -= WORD_BYTES) {
		read_g_of_m(code, offset);
		bpf_if_register(code, A1, BPF_JEQ, KEPT, COPY);
	}
	bpf_jump(code, SEARCH);

	bpf_label(code, NOT_ON_SYSTEM_STACK);
	unless_on_stack_of(code, LOCAL(in_register), SEARCH);
	bpf_jump(code, COPY);

	bpf_label(code, SEARCH);
	find_record(code, maps);
	bpf_store_word(code, KEPT, HEAD(sample_sp), SP);
	bpf_with_constant(code, BPF_AND, SP, -CHUNK_BYTES);
	bpf_store_word(code, KEPT, HEAD(start), SP);
	search_next_piece(code, maps);
}

/* Finds where this piece starts. The word before it is read too, as it may begin the two words. */
static void begin_piece(struct bpf_code *code, const struct maps *maps)
{
	find_record(code, maps);
	bpf_load_word(code, SP, KEPT, HEAD(sample_sp));
	bpf_load_word(code, A3, KEPT, HEAD(start));
	bpf_set_address(code, A1, SP, SEARCHED_BYTES - CHUNK_BYTES);
	bpf_if_register(code, A3, BPF_JGT, A1, DONE);
	bpf_store_word(code, LOCALS, LOCAL(piece_start), A3);
	bpf_set_address(code, A1, A3, PIECE_BYTES);
	bpf_store_word(code, KEPT, HEAD(start), A1);
	bpf_with_constant(code, BPF_SUB, A3, WORD_BYTES);
	read_local(code, LOCAL(chunk) + CHUNK_BYTES - WORD_BYTES, WORD_BYTES);
}

/* Leaves the place in the chunk in A4, and reads the next chunk when one is used up. */
static void read_chunk(struct bpf_code *code)
{
	bpf_with_register(code, BPF_MOV, A4, SEARCHED);
	bpf_with_constant(code, BPF_AND, A4, CHUNK_BYTES - 1);
	bpf_if_constant(code, A4, BPF_JNE, 0, HAS_CHUNK);
	bpf_load_word(code, A1, LOCALS, LOCAL(chunk) + CHUNK_BYTES - WORD_BYTES);
	bpf_store_word(code, LOCALS, LOCAL(before_chunk), A1);
	bpf_load_word(code, A3, LOCALS, LOCAL(piece_start));
	bpf_with_register(code, BPF_ADD, A3, SEARCHED);
	read_local(code, LOCAL(chunk), CHUNK_BYTES);
	bpf_if_constant(code, RESULT, BPF_JNE, 0, DONE);
	bpf_with_constant(code, BPF_MOV, A4, 0);
	bpf_label(code, HAS_CHUNK);
}

/*
 * Two words are the right ones if the depth equals that of the g's saved stack pointer. Each jump
 * adds to the verifier's work, so one jump tests all that can be told from the two words alone.
 */
static void find_by_search(struct bpf_code *code, const struct maps *maps)
{
	begin_piece(code, maps);
	bpf_with_constant(code, BPF_MOV, SEARCHED, 0);
	bpf_label(code, NEXT_WORD);
	read_chunk(code);
	bpf_with_register(code, BPF_ADD, A4, LOCALS);
	bpf_load_word(code, A3, A4, LOCAL(before_chunk) + NOTED_G_AT);
	bpf_load_word(code, KEPT, A4, LOCAL(before_chunk) + WORD_BYTES - NOTED_G_AT);
	bpf_set_address(code, A1, KEPT, -LEAST_DEPTH_BYTES);
	bpf_with_constant(code, BPF_AND, A1, ~((1 << DEPTH_BITS) - WORD_BYTES));
	bpf_set_address(code, A2, A3, INT32_MIN); /* Go's heap is never as low as that */
	bpf_with_constant(code, BPF_RSH, A2, ADDRESS_BITS);
	bpf_with_register(code, BPF_OR, A1, A2);
	bpf_if_constant(code, A1, BPF_JNE, 0, NOT_NOTED);

	read_local(code, LOCAL(g), sizeof(struct g));
	bpf_load_word(code, A1, LOCALS, LOCAL(g.saved_sp));
	bpf_with_register(code, BPF_ADD, A1, KEPT);
	bpf_load_word(code, A2, LOCALS, LOCAL(g.stack_end));
	bpf_if_register(code, A1, BPF_JNE, A2, NOT_NOTED);
	bpf_jump(code, COPY);

	bpf_label(code, NOT_NOTED);
	bpf_with_constant(code, BPF_ADD, SEARCHED, WORD_BYTES);
	bpf_if_constant(code, SEARCHED, BPF_JLT, PIECE_BYTES, NEXT_WORD);
	search_next_piece(code, maps);
}

/* The copy runs to the end of a page, since Go only estimates where the stack of a C thread ends.
 */
static void copy_stack(struct bpf_code *code, const struct maps *maps)
{
	const int32_t head_bytes = sizeof(struct go_copy_head);
	bpf_label(code, COPY);
	find_record(code, maps);
	bpf_load_word(code, A3, LOCALS, LOCAL(g.saved_sp));
	bpf_if_constant(code, A3, BPF_JEQ, 0, DONE);
	bpf_store_word(code, KEPT, HEAD(sample_sp), SP);
	bpf_store_word(code, KEPT, HEAD(start), A3);

	bpf_load_word(code, A2, LOCALS, LOCAL(g.stack_end));
	bpf_with_constant(code, BPF_ADD, A2, PAGE_BYTES - 1);
	bpf_with_constant(code, BPF_AND, A2, -PAGE_BYTES);
	bpf_with_register(code, BPF_SUB, A2, A3);
	bpf_if_constant(code, A2, BPF_JLE, RECORD_BYTES - head_bytes, FITS);
	bpf_with_constant(code, BPF_MOV, A2, RECORD_BYTES - head_bytes);
	bpf_label(code, FITS);
	bpf_set_address(code, SEARCHED, A2, head_bytes);
	bpf_set_address(code, A1, KEPT, head_bytes);
	bpf_call(code, BPF_FUNC_probe_read_user);
	bpf_if_constant(code, RESULT, BPF_JNE, 0, DONE);

	bpf_with_register(code, BPF_MOV, A1, CONTEXT);
	bpf_set_map(code, A2, BPF_PSEUDO_MAP_FD, maps->outputs_fd);
	bpf_with_constant(code, BPF_MOV, A3, -1);
	bpf_with_constant(code, BPF_RSH, A3, 32); /* which makes BPF_F_CURRENT_CPU */
	bpf_with_register(code, BPF_MOV, A4, KEPT);
	bpf_with_register(code, BPF_MOV, A5, SEARCHED);
	bpf_call(code, BPF_FUNC_perf_event_output);
}

static int open_program(void (*find)(struct bpf_code *, const struct maps *),
			const struct maps *maps)
{
	struct bpf_code code = { .count = 0 };
	bpf_with_register(&code, BPF_MOV, CONTEXT, A1);
	find(&code, maps);
	copy_stack(&code, maps);
	bpf_label(&code, DONE);
	bpf_return(&code, 1); /* with 0, the kernel would drop the sample */
	return bpf_open_program(&code, BPF_PROG_TYPE_PERF_EVENT, "lanetop_go",
				(struct bpf_prog_load_opts){ 0 });
}

int go_copier_open(int outputs_fd, int search_fd)
{
	SCOPED(file_close)
	int record_fd = bpf_open_map(BPF_MAP_TYPE_PERCPU_ARRAY, 1, RECORD_BYTES, 0);
	if (record_fd < 0)
		return record_fd;
	struct maps maps = { record_fd, outputs_fd, search_fd };
	SCOPED(file_close) int program_fd = open_program(find_by_search, &maps);
	if (program_fd < 0)
		return program_fd;
	int err = bpf_map_update_elem(search_fd, &(uint32_t){ 0 }, &program_fd, BPF_ANY);
	return err ? err : open_program(find_by_register, &maps);
}
