/* Assembles the program, from the layouts of the tracepoint's record and of the kernel's tasks. */
#include "perf/bpf/switch_program.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <linux/bpf_perf_event.h>

#include "base/bpf/bpf.h"
#include "binary/arch.h"
#include "perf/decode/record.h"

#define WORD_BYTES 8
#define COMM_BYTES 16
#define WAKE_UPS_PER_RING 4
/* How the kernel stores a task's state, and how sched_switch reports it. */
#define TASK_REPORTED_BITS 0x7f
#define TASK_NO_LOAD 0x400
#define TASK_FROZEN_OR_ON_RT_LOCK 0x9000
#define REPORTED_BLOCKED 0x2
#define REPORTED_IDLE 0x80
#define REPORTED_PREEMPTED 0x100

/* The program's context has the arguments of the tracepoint, one in each word. */
enum argument {
	IS_PREEMPTED = 0 * WORD_BYTES,
	PREVIOUS_TASK = 1 * WORD_BYTES,
	NEXT_TASK = 2 * WORD_BYTES,
	PREVIOUS_STATE = 3 * WORD_BYTES
};

/* The registers that calls preserve. */
enum {
	CONTEXT = FIRST_PRESERVED,
	CPU,
	RING,
	RECORD
};

enum {
	CPU_NUMBER = -WORD_BYTES,
	TIME = -2 * WORD_BYTES
};

enum {
	WRITE_SAMPLE,
	HAS_STATE,
	HAS_ABI,
	SUBMIT,
	LOSE,
	DONE
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
	struct record_origin origin;
};

/* The tracepoint's fields follow their size, and the registers follow those. */
#define RAW_AT ((int)(sizeof(struct sample_head) + sizeof(uint32_t)))

/* The places of some members of the kernel's task_struct, and of fields in the sample. */
struct task_places {
	int tid, priority, name;
};

struct layout {
	struct task_places in_task, previous, next;
	int pid_in_task, exit_state_in_task;
	int state;
	int registers, size_bytes;
	int type; /* the tracepoint's id */
};

#define REGISTER_AT(name) offsetof(bpf_user_pt_regs_t, name)

/* Returns where the kernel has saved the register that has this number in perf's samples. */
static int saved_register_at(int number)
{
#if defined(__x86_64__)
	static const uint8_t places[] = {
		REGISTER_AT(rax), REGISTER_AT(rbx),       REGISTER_AT(rcx), REGISTER_AT(rdx),
		REGISTER_AT(rsi), REGISTER_AT(rdi),       REGISTER_AT(rbp), REGISTER_AT(rsp),
		REGISTER_AT(rip), [16] = REGISTER_AT(r8), REGISTER_AT(r9),  REGISTER_AT(r10)
	};
	return places[number];
#else
	return number * WORD_BYTES;
#endif
}

/* Jumps unless the registers in RESULT are those of a 32-bit program. */
static void unless_32_bit(struct bpf_code *code, int label)
{
#if defined(__x86_64__)
	const int segment_of_32_bit_code = 0x23;
	bpf_load(code, sizeof(uint16_t), A1, RESULT, REGISTER_AT(cs));
	bpf_if_constant(code, A1, BPF_JNE, segment_of_32_bit_code, label);
#else
	bpf_load_word(code, A1, RESULT, REGISTER_AT(pstate));
	bpf_with_constant(code, BPF_AND, A1, PSR_MODE32_BIT);
	bpf_if_constant(code, A1, BPF_JEQ, 0, label);
#endif
}

static uint64_t sampled_registers(void)
{
	return arch_native.perf_mask & ~arch_native.perf_not_for_calls;
}

/* Returns -1 if the struct has no such member. Members of unnamed structs in it count too. */
static int member_at(const struct btf *btf, int type_id, const char *name)
{
	const struct btf_type *type = type_id > 0 ? btf__type_by_id(btf, (uint32_t)type_id) : NULL;
	for (uint32_t i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		int inner = !member->name_off ? member_at(btf, (int)member->type, name)
			    : strcmp(btf__name_by_offset(btf, member->name_off), name) == 0 ? 0
											    : -1;
		if (inner >= 0)
			return (int)btf_member_bit_offset(type, i) / CHAR_BIT + inner;
	}
	return -1;
}

static bool find_in_tasks(const struct btf *btf, struct layout *layout)
{
	int task = btf__find_by_name_kind(btf, "task_struct", BTF_KIND_STRUCT);
	const struct {
		const char *name;
		int *place;
	} members[] = { { "pid", &layout->in_task.tid },
			{ "prio", &layout->in_task.priority },
			{ "comm", &layout->in_task.name },
			{ "tgid", &layout->pid_in_task },
			{ "exit_state", &layout->exit_state_in_task } };
	for (size_t i = 0; i < COUNT_OF(members); i++)
		if ((*members[i].place = member_at(btf, task, members[i].name)) < 0)
			return false;
	return true;
}

static bool find_in_sample(const struct tracepoint *tracepoint, struct layout *layout)
{
	const struct {
		const char *name;
		uint32_t size_bytes;
		int *place;
	} fields[] = { { "prev_pid", sizeof(int), &layout->previous.tid },
		       { "prev_prio", sizeof(int), &layout->previous.priority },
		       { "prev_comm", COMM_BYTES, &layout->previous.name },
		       { "prev_state", WORD_BYTES, &layout->state },
		       { "next_pid", sizeof(int), &layout->next.tid },
		       { "next_prio", sizeof(int), &layout->next.priority },
		       { "next_comm", COMM_BYTES, &layout->next.name } };
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		uint32_t offset;
		uint32_t size_bytes;
		if (!tracepoint_field(tracepoint, fields[i].name, &offset, &size_bytes) ||
		    size_bytes != fields[i].size_bytes)
			return false;
		*fields[i].place = RAW_AT + (int)offset;
		int end = *fields[i].place + (int)size_bytes;
		layout->registers = MAX(layout->registers, roundup(end, WORD_BYTES));
	}
	layout->type = (int)tracepoint_id(tracepoint);
	layout->size_bytes =
		layout->registers + WORD_BYTES * (1 + __builtin_popcountll(sampled_registers()));
	return true;
}

static void copy_to_record(struct bpf_code *code, size_t size_bytes, int to, uint8_t base, int from)
{
	bpf_load(code, size_bytes, A1, base, from);
	bpf_store(code, size_bytes, RECORD, to, A1);
}

static void look_up_cpu_in(struct bpf_code *code, int map_fd, uint8_t to)
{
	bpf_set_map(code, A1, BPF_PSEUDO_MAP_FD, map_fd);
	bpf_set_address(code, A2, LOCALS, CPU_NUMBER);
	bpf_call(code, BPF_FUNC_map_lookup_elem);
	bpf_if_constant(code, RESULT, BPF_JEQ, 0, DONE);
	bpf_with_register(code, BPF_MOV, to, RESULT);
}

static void begin_record(struct bpf_code *code, int type, int size_bytes)
{
	bpf_with_register(code, BPF_MOV, A1, RING);
	bpf_with_constant(code, BPF_MOV, A2, size_bytes);
	bpf_with_constant(code, BPF_MOV, A3, 0);
	bpf_call(code, BPF_FUNC_ringbuf_reserve);
	bpf_if_constant(code, RESULT, BPF_JEQ, 0, LOSE);
	bpf_with_register(code, BPF_MOV, RECORD, RESULT);
	bpf_store_constant(code, sizeof(uint32_t), RECORD, 0, type);
	bpf_store_constant(code, sizeof(uint32_t), RECORD, offsetof(struct perf_event_header, misc),
			   size_bytes << 16 | PERF_RECORD_MISC_KERNEL);
	copy_to_record(code, WORD_BYTES, sizeof(struct perf_event_header), CPU,
		       offsetof(struct switch_cpu, id));
}

/* A2 has the flags. */
static void submit_record(struct bpf_code *code)
{
	bpf_with_register(code, BPF_MOV, A1, RECORD);
	bpf_call(code, BPF_FUNC_ringbuf_submit);
}

static void report_losses(struct bpf_code *code)
{
	const int unreported = offsetof(struct switch_cpu, unreported);
	bpf_load_word(code, A1, CPU, unreported);
	bpf_if_constant(code, A1, BPF_JEQ, 0, WRITE_SAMPLE);
	begin_record(code, PERF_RECORD_LOST, sizeof(struct lost_record));
	copy_to_record(code, WORD_BYTES, offsetof(struct lost_record, count), CPU, unreported);
	copy_to_record(code, WORD_BYTES, offsetof(struct lost_record, origin.time_ns), LOCALS,
		       TIME);
	bpf_store_constant(code, WORD_BYTES, CPU, unreported, 0);
	bpf_with_constant(code, BPF_MOV, A2, BPF_RB_NO_WAKEUP);
	submit_record(code);
}

/* Leaves the task in A2. */
static void write_task(struct bpf_code *code, enum argument task, struct task_places from,
		       struct task_places to)
{
	bpf_load_word(code, A2, CONTEXT, task);
	copy_to_record(code, sizeof(int), to.tid, A2, from.tid);
	copy_to_record(code, sizeof(int), to.priority, A2, from.priority);
	for (int at = 0; at < COMM_BYTES; at += WORD_BYTES)
		copy_to_record(code, WORD_BYTES, to.name + at, A2, from.name + at);
}

/* A2 has the previous task. */
static void write_state(struct bpf_code *code, const struct layout *layout)
{
	bpf_with_constant(code, BPF_MOV, A3, REPORTED_PREEMPTED);
	bpf_load_word(code, A1, CONTEXT, IS_PREEMPTED);
	bpf_if_constant(code, A1, BPF_JSET, UINT8_MAX, HAS_STATE);
	bpf_load_word(code, A1, CONTEXT, PREVIOUS_STATE);
	bpf_with_constant(code, BPF_MOV, A3, REPORTED_BLOCKED);
	bpf_if_constant(code, A1, BPF_JSET, TASK_FROZEN_OR_ON_RT_LOCK, HAS_STATE);
	bpf_with_constant(code, BPF_MOV, A3, REPORTED_IDLE);
	bpf_if_constant(code, A1, BPF_JSET, TASK_NO_LOAD, HAS_STATE);
	bpf_load(code, sizeof(int), A3, A2, layout->exit_state_in_task);
	bpf_with_register(code, BPF_OR, A3, A1);
	bpf_with_constant(code, BPF_AND, A3, TASK_REPORTED_BITS);
	bpf_label(code, HAS_STATE);
	bpf_store_word(code, RECORD, layout->state, A3);
}

static void write_registers(struct bpf_code *code, int at)
{
	bpf_call(code, BPF_FUNC_get_current_task_btf);
	bpf_with_register(code, BPF_MOV, A1, RESULT);
	bpf_call(code, BPF_FUNC_task_pt_regs);
	bpf_store_constant(code, WORD_BYTES, RECORD, at, PERF_SAMPLE_REGS_ABI_64);
	unless_32_bit(code, HAS_ABI);
	bpf_store_constant(code, WORD_BYTES, RECORD, at, PERF_SAMPLE_REGS_ABI_32);
	bpf_label(code, HAS_ABI);
	for (uint64_t left = sampled_registers(); left; left &= left - 1)
		copy_to_record(code, WORD_BYTES, at += WORD_BYTES, RESULT,
			       saved_register_at(__builtin_ctzll(left)));
}

static void write_sample(struct bpf_code *code, const struct layout *layout)
{
	bpf_label(code, WRITE_SAMPLE);
	begin_record(code, PERF_RECORD_SAMPLE, layout->size_bytes);
	bpf_store_constant(code, WORD_BYTES, RECORD, offsetof(struct sample_head, ip), 0);
	copy_to_record(code, WORD_BYTES, offsetof(struct sample_head, time_ns), LOCALS, TIME);
	copy_to_record(code, WORD_BYTES, offsetof(struct sample_head, cpu), LOCALS, CPU_NUMBER);
	bpf_store_constant(code, sizeof(uint32_t), RECORD, sizeof(struct sample_head),
			   layout->registers - RAW_AT);
	write_task(code, NEXT_TASK, layout->in_task, layout->next);
	write_task(code, PREVIOUS_TASK, layout->in_task, layout->previous);
	copy_to_record(code, sizeof(int), offsetof(struct sample_head, pid), A2,
		       layout->pid_in_task);
	copy_to_record(code, sizeof(int), offsetof(struct sample_head, tid), A2,
		       layout->in_task.tid);
	/* Every tracepoint's fields begin with its type, two bytes of flags, and the thread. */
	bpf_store_constant(code, sizeof(uint32_t), RECORD, RAW_AT, layout->type);
	copy_to_record(code, sizeof(int), RAW_AT + sizeof(uint32_t), A2, layout->in_task.tid);
	write_state(code, layout);
	write_registers(code, layout->registers);
}

/* Leaves the new value in A1. */
static void count_one(struct bpf_code *code, int counter)
{
	bpf_load_word(code, A1, CPU, counter);
	bpf_with_constant(code, BPF_ADD, A1, 1);
	bpf_store_word(code, CPU, counter, A1);
}

/* Interrupts are off during a switch, so nothing else touches the CPU's entry or its ring. */
static void assemble(struct bpf_code *code, struct switch_maps maps, const struct layout *layout)
{
	size_t samples_per_wake_up =
		maps.ring_bytes / WAKE_UPS_PER_RING / (size_t)layout->size_bytes;
	bpf_with_register(code, BPF_MOV, CONTEXT, A1);
	bpf_call(code, BPF_FUNC_get_smp_processor_id);
	bpf_store_word(code, LOCALS, CPU_NUMBER, RESULT);
	look_up_cpu_in(code, maps.cpus_fd, CPU);
	bpf_load_word(code, A1, CPU, offsetof(struct switch_cpu, id));
	bpf_if_constant(code, A1, BPF_JEQ, 0, DONE);
	look_up_cpu_in(code, maps.rings_fd, RING);
	bpf_call(code, BPF_FUNC_ktime_get_ns);
	bpf_store_word(code, LOCALS, TIME, RESULT);
	report_losses(code);
	write_sample(code, layout);

	count_one(code, offsetof(struct switch_cpu, written));
	bpf_with_constant(code, BPF_MOD, A1, (int32_t)samples_per_wake_up);
	bpf_with_constant(code, BPF_MOV, A2, BPF_RB_NO_WAKEUP);
	bpf_if_constant(code, A1, BPF_JNE, 0, SUBMIT);
	bpf_with_constant(code, BPF_MOV, A2, BPF_RB_FORCE_WAKEUP);
	bpf_label(code, SUBMIT);
	submit_record(code);
	bpf_jump(code, DONE);

	bpf_label(code, LOSE);
	count_one(code, offsetof(struct switch_cpu, lost));
	count_one(code, offsetof(struct switch_cpu, unreported));
	bpf_label(code, DONE);
	bpf_return(code, 0);
}

int switch_program_open(struct switch_maps maps, const struct tracepoint *sched_switch)
{
	/* Without BTF, libbpf would print a warning over the screen. */
	libbpf_set_print(NULL);
	struct btf *btf = btf__parse_raw("/sys/kernel/btf/vmlinux");
	if (!btf)
		return -ENOENT;
	struct layout layout = { 0 };
	int place = btf__find_by_name_kind(btf, "btf_trace_sched_switch", BTF_KIND_TYPEDEF);
	bool is_known =
		place > 0 && find_in_tasks(btf, &layout) && find_in_sample(sched_switch, &layout);
	btf__free(btf);
	if (!is_known)
		return -ENOENT;
	struct bpf_code code = { .count = 0 };
	assemble(&code, maps, &layout);
	return bpf_open_program(
		&code, BPF_PROG_TYPE_TRACING, "lanetop_switch",
		(struct bpf_prog_load_opts){ .expected_attach_type = BPF_TRACE_RAW_TP,
					     .attach_btf_id = (uint32_t)place });
}
