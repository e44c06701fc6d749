/* libdw reads a table only from an ELF file, so this makes one in memory. */
#include "binary/jitdump/table.h"

#include "binary/eh_frame.h"

#define SECTION_NAMES "\0.eh_frame"
#define SECTION_ADDRESS 0x40000000 /* any address that leaves room for the code below it */

struct file_start {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[16];
};

static struct file_start file_start_for(uint16_t machine, size_t size_bytes)
{
	return (struct file_start){ { { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
					EV_CURRENT },
				      .e_type = ET_DYN,
				      .e_machine = machine,
				      .e_version = EV_CURRENT,
				      .e_shoff = offsetof(struct file_start, sections),
				      .e_ehsize = sizeof(Elf64_Ehdr),
				      .e_shentsize = sizeof(Elf64_Shdr),
				      .e_shnum = 3,
				      .e_shstrndx = 2 },
				    { [1] = { .sh_name = 1,
					      .sh_type = SHT_PROGBITS,
					      .sh_addr = SECTION_ADDRESS,
					      .sh_offset = sizeof(struct file_start),
					      .sh_size = size_bytes },
				      [2] = { .sh_type = SHT_STRTAB,
					      .sh_offset = offsetof(struct file_start, names),
					      .sh_size = sizeof(SECTION_NAMES) } },
				    SECTION_NAMES };
}

/*
 * A table has the place of its code relative to itself, and runtimes disagree about the padding
 * between the two. So the function is taken to start where the table's first entry does.
 */
struct jit_table jit_table_open(uint16_t machine, const void *eh_frame, size_t size_bytes)
{
	struct jit_table table = { 0 };
	struct file_start start = file_start_for(machine, size_bytes);
	if (!size_bytes || (machine != EM_X86_64 && machine != EM_AARCH64))
		return table;
	buffer_add(&table.file, &start, sizeof(start));
	buffer_add(&table.file, eh_frame, size_bytes);
	table.elf = table.file.failed ? NULL : elf_memory(table.file.data, table.file.size);
	Elf_Data *data = elf_rawdata(elf_getscn(table.elf, 1), NULL);
	struct eh_frame entries = { table.elf, .section = { data, SECTION_ADDRESS, size_bytes } };
	if (data && eh_frame_index(&entries, (struct elf_section){ 0 }) == 0 &&
	    entries.index.count) {
		table.start = entries.index_base + (uint64_t)entries.index.items[0].start;
		table.cfi = dwarf_getcfi_elf(table.elf);
	}
	VEC_FREE(&entries.index);
	return table;
}

void jit_table_close(struct jit_table *table)
{
	dwarf_cfi_end(table->cfi);
	elf_end(table->elf);
	buffer_free(&table->file);
}
