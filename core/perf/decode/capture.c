/* Chooses how a sample's stack is found: from its call chain, its copy of the stack, or its PC. */
#include "perf/decode/capture.h"

#define ARM_PC 15

const struct arch *sample_registers(const struct sample *sample, const struct perf_event_attr *attr,
				    const struct arch *machine, struct registers *registers)
{
	if (!sample->registers || !machine)
		return machine;
	const struct arch *arch = arch_on(machine, sample->is_32_bit);
	uint64_t mask = attr->sample_regs_user;
	uint64_t width = sample->is_32_bit ? UINT32_MAX : UINT64_MAX;
	const uint64_t *value = sample->registers;
	/* A 64-bit ARM kernel puts the PC after all other registers, and a 32-bit one does not. */
	int pc = arch == &arch_arm && !(mask & BIT(arch->perf_pc)) ? ARM_PC : arch->perf_pc;
	for (; mask; mask &= mask - 1, value++) {
		int number = __builtin_ctzll(mask);
		if (number == pc) {
			registers->pc = *value;
		} else if (arch->perf_mask & BIT(number)) {
			registers->values[arch->perf_order[number]] = *value & width;
			registers->known |= BIT(arch->perf_order[number]);
		}
	}
	return arch;
}

uint64_t sample_stack_pointer(const struct sample *sample)
{
	const struct arch *arch =
		sample->registers ? arch_on(&arch_native, sample->is_32_bit) : NULL;
	const uint64_t *value = sample->registers;
	for (uint64_t mask = arch_native.perf_mask; arch && mask; mask &= mask - 1, value++) {
		int number = __builtin_ctzll(mask);
		if (number != arch->perf_pc && arch->perf_order[number] == arch->sp)
			return sample->is_32_bit ? (uint32_t)*value : *value;
	}
	return 0;
}

void sample_capture(const struct sample *sample, const struct perf_event_attr *attr,
		    struct sample_source source, struct capture *capture)
{
	const struct arch *arch =
		sample_registers(sample, attr, source.machine, &capture->registers);
	bool has_registers = sample->registers && source.machine;
	bool wants_copy =
		sample->stack || (attr->sample_type & PERF_SAMPLE_STACK_USER && !source.is_unwound);
	bool adds_leaf = source.adds_kernel_leaf && sample->mode == PERF_RECORD_MISC_KERNEL &&
			 !sample->kernel_count;
	capture->kernel_chain = adds_leaf ? &sample->ip : sample->kernel_chain;
	capture->kernel_count = adds_leaf ? 1 : sample->kernel_count;
	capture->has_user = true;
	if (sample->user_count && (!has_registers || !wants_copy || source.is_unwound)) {
		capture->arch = arch;
		capture->method =
			source.is_unwound || !capture->arch ? CAPTURE_UNWOUND : CAPTURE_CHAIN;
		capture->user_chain = sample->user_chain;
		capture->user_count = sample->user_count;
	} else if (has_registers && wants_copy) {
		capture->arch = arch;
		capture->method = CAPTURE_COPY;
		capture->memory = (struct memory){ capture->registers.values[arch->sp],
						   sample->stack, sample->stack_bytes };
		capture->wanted_bytes = attr->sample_stack_user;
		capture->go.chain = sample->user_chain;
		capture->go.chain_count = sample->user_count;
		capture->go.chain_fp = arch ? capture->registers.values[arch->fp] : 0;
	} else if (sample->mode == PERF_RECORD_MISC_USER) {
		/* A copy that cannot be unwound gives only the leaf, and is marked as truncated. */
		capture->method = wants_copy ? CAPTURE_COPY : CAPTURE_LEAF;
		capture->registers.pc = sample->ip;
	} else {
		capture->has_user = false;
	}
}
