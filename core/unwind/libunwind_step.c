#include "unwind/libunwind_step.h"

#include <errno.h>
#include <libunwind.h>
#include <stdlib.h>

/* Exported for remote unwinders, though no header declares it. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
			unw_proc_info_t *info, int need_unwind_info, void *user);

/* We have found the entry already. libunwind gets it as a table of one, at an unmapped address. */
#define TABLE_ADDRESS 0x100

#ifdef __aarch64__
#define PC_REGISTER UNW_AARCH64_PC
#else
#define PC_REGISTER UNW_REG_IP
#endif

/* A damaged expression can loop for ever. */
#define MOST_READS 100000

struct stepper {
	const struct arch *arch;
	unw_addr_space_t space;
};

struct attempt {
	const struct arch *arch;
	const struct image *image;
	const struct fde_entry *entry;
	uint64_t bias; /* from link-time to run-time addresses */
	uint64_t start, end;
	uint64_t address;
	const struct memory *memory;
	const struct registers *registers;
	bool is_past_copy;
	unsigned reads;
};

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int need_unwind_info, void *user)
{
	const struct attempt *step = user;
	if (ip < step->start + step->bias || ip >= step->end + step->bias)
		return -UNW_ENOINFO;
	unw_dyn_info_t table = {
		.start_ip = step->start + step->bias,
		.end_ip = step->end + step->bias,
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.u.rti = { .segbase = step->image->index_base + step->bias,
			   .table_len = 1,
			   .table_data = TABLE_ADDRESS },
	};
	return search_unwind_table(space, ip, &table, info, need_unwind_info, user);
}

/* libunwind reads aligned words, which may stick out of the section at either end. */
static bool read_tables(const struct attempt *step, uint64_t address, unw_word_t *word)
{
	const Elf_Data *data = step->image->eh_frame;
	uint64_t offset = address - step->image->eh_frame_address;
	bool inside = false;
	*word = 0;
	for (size_t i = 0; i < sizeof(*word); i++)
		if (offset + i < data->d_size) {
			*word |= (unw_word_t)((const uint8_t *)data->d_buf)[offset + i] << (8 * i);
			inside = true;
		}
	/* Elsewhere in the file it wants only a personality routine, which we have no use for. */
	VEC_EACH(segment, &step->image->segments)
		inside |= address - segment->address < segment->memory_bytes;
	return inside;
}

static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *word, int write,
		      void *user)
{
	struct attempt *step = user;
	(void)space;
	if (write || ++step->reads > MOST_READS)
		return -UNW_EINVAL;
	if (address == TABLE_ADDRESS) {
		memcpy(word, step->entry, sizeof(*word));
		return 0;
	}
	if (memory_read(step->memory, address, word) ||
	    read_tables(step, address - step->bias, word))
		return 0;
	step->is_past_copy |= address >= step->memory->start;
	return -UNW_EINVAL;
}

/* libunwind numbers the integer registers as DWARF does. */
static int access_reg(unw_addr_space_t space, unw_regnum_t reg, unw_word_t *value, int write,
		      void *user)
{
	const struct attempt *step = user;
	(void)space;
	if (write || (reg != PC_REGISTER &&
		      (reg < 0 || reg >= ARCH_REGISTERS || !(step->registers->known >> reg & 1))))
		return -UNW_EBADREG;
	*value = reg == PC_REGISTER ? step->address : step->registers->values[reg];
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

int stepper_new(const struct arch *arch, struct stepper **out)
{
	unw_accessors_t accessors = { .find_proc_info = find_proc_info,
				      .put_unwind_info = put_unwind_info,
				      .get_dyn_info_list_addr = get_dyn_info_list_addr,
				      .access_mem = access_mem,
				      .access_reg = access_reg };
	struct stepper *stepper = malloc(sizeof(*stepper));
	unw_addr_space_t space = stepper ? unw_create_addr_space(&accessors, 0) : NULL;
	if (!space) {
		free(stepper);
		return -ENOMEM;
	}
	/* Its cache goes by address, and one address is different code in different processes. */
	unw_set_caching_policy(space, UNW_CACHE_NONE);
	*stepper = (struct stepper){ arch, space };
	*out = stepper;
	return 0;
}

void stepper_free(struct stepper *stepper)
{
	if (stepper)
		unw_destroy_addr_space(stepper->space);
	free(stepper);
}

static int read_caller(const struct attempt *step, unw_cursor_t *cursor, bool signal_frame,
		       struct registers *caller)
{
	const struct arch *arch = step->arch;
	uint64_t wanted = signal_frame ? BIT(arch->count) - 1 : BIT(arch->sp);
	for (int i = 0; i < arch->saved_count; i++)
		wanted |= BIT(arch->saved[i]);

	*caller = *step->registers;
	caller->known = 0;
	for (int reg = 0; reg < ARCH_REGISTERS; reg++) {
		unw_save_loc_t place;
		if (!(wanted >> reg & 1))
			continue;
		/* As with a simple rule, a slot that has been popped leaves the live value. */
		if (reg != arch->sp && unw_get_save_loc(cursor, reg, &place) == 0 &&
		    place.type == UNW_SLT_MEMORY &&
		    place.u.addr < step->registers->values[arch->sp])
			caller->known |= step->registers->known & BIT(reg);
		else if (unw_get_reg(cursor, reg, &caller->values[reg]) == 0)
			caller->known |= BIT(reg);
	}
	return caller->known >> arch->sp & 1 ? unw_get_reg(cursor, UNW_REG_IP, &caller->pc) : -1;
}

int stepper_step(struct stepper *stepper, const struct frame *frame, uint64_t address,
		 const struct memory *memory, struct registers *registers)
{
	struct attempt step = { .arch = stepper->arch,
				.image = frame->module->image,
				.address = address,
				.memory = memory,
				.registers = registers };
	uint64_t linked;
	if (!image_address_of(step.image, frame->offset, &linked))
		return -ENOENT;
	step.bias = address - linked;
	step.entry = image_find_fde(step.image, linked, &step.start, &step.end);
	if (!step.entry)
		return -ENOENT;

	unw_cursor_t cursor;
	struct registers caller;
	bool signal_frame = rule_find(step.arch, frame->module, frame->offset)->signal_frame;
	if (unw_init_remote(&cursor, stepper->space, &step) != 0 || unw_step(&cursor) <= 0 ||
	    read_caller(&step, &cursor, signal_frame, &caller) != 0)
		return step.is_past_copy ? -ENODATA : -EINVAL;
	/* Only a signal handler can have been on another stack. */
	if (!signal_frame && caller.values[step.arch->sp] < registers->values[step.arch->sp])
		return -EINVAL;
	*registers = caller;
	return 0;
}
