/* Shows libunwind one stack frame at a time, as if it were unwinding another process. */
#include "unwind/libunwind_step.h"

#include <libunwind.h>

/* libunwind exports this for remote unwinders, but none of its headers declares it. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
			unw_proc_info_t *info, int need_unwind_info, void *user);

/*
 * The FDE is already known, so libunwind is shown an index with only that entry. The index appears
 * at this address, where nothing is ever mapped.
 */
#define TABLE_ADDRESS 0x100

#ifdef __aarch64__
#define PC_REGISTER UNW_AARCH64_PC
#else
#define PC_REGISTER UNW_REG_IP
#endif

/* A damaged DWARF expression can loop forever. */
#define MOST_READS 100000

/* What libunwind passes to the callbacks. */
struct attempt {
	const struct step *step;
	const struct image *image;
	struct fde fde;
	uint64_t bias; /* added to a link-time address, this gives the address in the process */
	bool is_past_copy;
	unsigned reads;
};

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int need_unwind_info, void *user)
{
	const struct attempt *attempt = user;
	if (ip < attempt->fde.start + attempt->bias || ip >= attempt->fde.end + attempt->bias)
		return -UNW_ENOINFO;
	unw_dyn_info_t table = {
		.start_ip = attempt->fde.start + attempt->bias,
		.end_ip = attempt->fde.end + attempt->bias,
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.u.rti = { .segbase = attempt->image->eh_frame.index_base + attempt->bias,
			   .table_len = 1,
			   .table_data = TABLE_ADDRESS },
	};
	return search_unwind_table(space, ip, &table, info, need_unwind_info, user);
}

/* libunwind reads aligned words, which may stick out of the section at either end. */
static bool read_tables(const struct attempt *attempt, uint64_t address, unw_word_t *word)
{
	const Elf_Data *data = attempt->image->eh_frame.section.data;
	uint64_t offset = address - attempt->image->eh_frame.section.address;
	bool inside = false;
	*word = 0;
	for (size_t i = 0; i < sizeof(*word); i++)
		if (offset + i < data->d_size) {
			*word |= (unw_word_t)((const uint8_t *)data->d_buf)[offset + i] << (8 * i);
			inside = true;
		}
	/*
	 * Elsewhere in the file, libunwind reads only the address of an exception handling routine.
	 * That is not needed, so it reads as 0.
	 */
	VEC_EACH(segment, &attempt->image->segments)
		inside |= address - segment->address < segment->memory_bytes;
	return inside;
}

static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *word, int write,
		      void *user)
{
	struct attempt *attempt = user;
	(void)space;
	if (write || ++attempt->reads > MOST_READS)
		return -UNW_EINVAL;
	if (address == TABLE_ADDRESS) {
		memcpy(word, attempt->fde.entry, sizeof(*word));
		return 0;
	}
	if (step_read(attempt->step, address, word) ||
	    read_tables(attempt, address - attempt->bias, word))
		return 0;
	attempt->is_past_copy |= address >= attempt->step->memory.start;
	return -UNW_EINVAL;
}

/* libunwind numbers the integer registers as DWARF does. */
static int access_reg(unw_addr_space_t space, unw_regnum_t reg, unw_word_t *value, int write,
		      void *user)
{
	const struct step *step = ((const struct attempt *)user)->step;
	(void)space;
	if (write ||
	    (reg != PC_REGISTER && (reg < 0 || reg >= ARCH_REGISTERS || !step_knows(step, reg))))
		return -UNW_EBADREG;
	*value = reg == PC_REGISTER ? step->address : step->registers.values[reg];
	return 0;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *user)
{
	(void)space, (void)info, (void)user;
}

static int get_dyn_info_list_addr(unw_addr_space_t space, unw_word_t *address, void *user)
{
	(void)space, (void)user;
	*address = 0;
	return -UNW_ENOINFO;
}

struct unw_addr_space *libunwind_open(void)
{
	unw_accessors_t accessors = { .find_proc_info = find_proc_info,
				      .put_unwind_info = put_unwind_info,
				      .get_dyn_info_list_addr = get_dyn_info_list_addr,
				      .access_mem = access_mem,
				      .access_reg = access_reg };
	unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
	/*
	 * libunwind's cache is keyed by address, but an address is different code in each process.
	 */
	if (space)
		unw_set_caching_policy(space, UNW_CACHE_NONE);
	return space;
}

void libunwind_close(struct unw_addr_space *libunwind)
{
	if (libunwind)
		unw_destroy_addr_space(libunwind);
}

static int read_caller(const struct step *step, unw_cursor_t *cursor, struct registers *caller)
{
	const struct arch *arch = step->arch;
	uint64_t wanted = step->is_signal_frame ? BIT(arch->count) - 1 : BIT(arch->sp);
	for (int i = 0; i < arch->saved_count; i++)
		wanted |= BIT(arch->saved[i]);

	*caller = step->registers;
	caller->known = 0;
	for (int reg = 0; reg < ARCH_REGISTERS; reg++) {
		unw_save_loc_t place;
		if (!(wanted >> reg & 1))
			continue;
		/*
		 * As with a simple rule, if a slot has been popped, the register already holds the
		 * value.
		 */
		if (reg != arch->sp && unw_get_save_loc(cursor, reg, &place) == 0 &&
		    place.type == UNW_SLT_MEMORY && place.u.addr < step->registers.values[arch->sp])
			caller->known |= step->registers.known & BIT(reg);
		else if (unw_get_reg(cursor, reg, &caller->values[reg]) == 0)
			caller->known |= BIT(reg);
	}
	return caller->known >> arch->sp & 1 ? unw_get_reg(cursor, UNW_REG_IP, &caller->pc) : -1;
}

int libunwind_step(struct step *step)
{
	const struct arch *arch = step->arch;
	if (step->rule->kind != RULE_COMPLEX || arch != &arch_native || !step_knows(step, arch->sp))
		return -EINVAL;
	uint64_t linked;
	struct attempt attempt = { step,
				   .image = space_find_image(step->space, step->address, &linked) };
	if (attempt.image)
		attempt.fde = eh_frame_find(&attempt.image->eh_frame, linked);
	if (!attempt.fde.entry)
		return -EINVAL;
	attempt.bias = step->address - linked;

	unw_cursor_t cursor;
	struct registers caller;
	if (unw_init_remote(&cursor, step->libunwind, &attempt) != 0 || unw_step(&cursor) <= 0 ||
	    read_caller(step, &cursor, &caller) != 0)
		return attempt.is_past_copy ? -ENODATA : -EINVAL;
	/* A caller lies higher on the stack, unless a signal handler ran on a stack of its own. */
	if (!step->is_signal_frame && caller.values[arch->sp] < step->registers.values[arch->sp])
		return -EINVAL;
	step->registers = caller;
	return 0;
}
