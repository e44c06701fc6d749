/* libdw reads only ELF files, so the unpacked sections are shown to it as a small one in memory. */
#include "binary/dwarf_file.h"

#include "base/text.h"

#define NAME_BYTES 24
#define SHOWN_SECTIONS (DEBUG_FRAME + 1)
/* Section 0 is reserved, section 1 has the names, and the DWARF sections follow. */
#define NAMES_SECTION 1
#define FIRST_SECTION 2
#define ALL_SECTIONS (FIRST_SECTION + SHOWN_SECTIONS)

/*
 * The file that libelf reads. Its DWARF sections are empty until they are pointed at the contents.
 * The headers have room for either class, which matters because it gives .debug_frame the size of
 * an address.
 */
struct outline {
	union {
		Elf64_Ehdr wide;
		Elf32_Ehdr narrow;
	};
	Elf64_Shdr sections[ALL_SECTIONS];
	char names[ALL_SECTIONS][NAME_BYTES];
};

struct opened {
	struct dwarf_file file; /* first, so that a pointer to it is a pointer to the whole */
	bool owns_sections;
	struct outline outline;
	Elf *elf;
};

static Elf *open_outline(struct outline *outline, const GElf_Ehdr *model)
{
	if (model->e_ident[EI_CLASS] == ELFCLASS64)
		outline->wide = (Elf64_Ehdr){ .e_machine = model->e_machine,
					      .e_shoff = offsetof(struct outline, sections),
					      .e_shnum = ALL_SECTIONS,
					      .e_shstrndx = NAMES_SECTION };
	else
		outline->narrow = (Elf32_Ehdr){ .e_machine = model->e_machine,
						.e_shoff = offsetof(struct outline, sections),
						.e_shnum = ALL_SECTIONS,
						.e_shstrndx = NAMES_SECTION };
	for (enum dwarf_section section = 0; section < SHOWN_SECTIONS; section++)
		text_copy(outline->names[FIRST_SECTION + section], NAME_BYTES,
			  dwarf_section_name(section));
	memcpy(outline->wide.e_ident, model->e_ident, EI_NIDENT);
	return elf_memory((char *)outline, sizeof(*outline));
}

static bool add_section(Elf *elf, size_t index, uint32_t type)
{
	GElf_Shdr header = { .sh_name = (uint32_t)index * NAME_BYTES,
			     .sh_type = type,
			     .sh_offset = offsetof(struct outline, names),
			     .sh_size = (size_t)ALL_SECTIONS * NAME_BYTES };
	/* Asking for the data makes libelf take notice of the new offset. */
	Elf_Scn *section = elf_getscn(elf, index);
	return gelf_update_shdr(section, &header) && elf_getdata(section, NULL);
}

static bool point_at(Elf_Data *data, struct dwarf_contents contents)
{
	if (data) {
		data->d_buf = contents.data;
		data->d_size = contents.size_bytes;
	}
	return data != NULL;
}

static bool show_section(struct opened *opened, enum dwarf_section section)
{
	size_t index = FIRST_SECTION + section;
	struct dwarf_contents contents = opened->file.sections.of[section];
	/* A file of dwz may have only strings. libdw accepts it if it has frames too. */
	if (section == DEBUG_FRAME && !contents.size_bytes)
		contents = (struct dwarf_contents){ opened->outline.names[0], NAME_BYTES };
	/* Some versions of libdw take a section's converted data, and others its raw data. */
	return add_section(opened->elf, index, SHT_PROGBITS) &&
	       point_at(elf_getdata(elf_getscn(opened->elf, index), NULL), contents) &&
	       point_at(elf_rawdata(elf_getscn(opened->elf, index), NULL), contents);
}

static int begin(struct opened *opened, Elf *like)
{
	GElf_Ehdr model;
	if (!gelf_getehdr(like, &model) || model.e_ident[EI_DATA] != ELFDATA2LSB)
		return -EBADMSG;
	opened->elf = open_outline(&opened->outline, &model);
	bool ok = add_section(opened->elf, NAMES_SECTION, SHT_STRTAB);
	for (enum dwarf_section section = 0; ok && section < SHOWN_SECTIONS; section++)
		ok = show_section(opened, section);
	opened->file.dwarf = ok ? dwarf_begin_elf(opened->elf, DWARF_C_READ, NULL) : NULL;
	return opened->file.dwarf ? 0 : -ENOMEM;
}

static int hand_over(struct opened *opened, int err, struct dwarf_file **out)
{
	if (err)
		dwarf_file_close((struct dwarf_file *)opened);
	else
		*out = &opened->file;
	return err;
}

int dwarf_file_open(const struct image *image, enum dwarf_purpose purpose, struct dwarf_file **out)
{
	struct opened *opened = NEW(struct opened, .owns_sections = true);
	int err = opened ? dwarf_sections_read(image, purpose, &opened->file.sections) : -ENOMEM;
	return hand_over(opened, err ? err : begin(opened, image->elf), out);
}

int dwarf_file_open_parts(const struct dwarf_file *like, const struct dwarf_sections *parts,
			  struct dwarf_file **out)
{
	struct opened *opened = NEW(struct opened, .file.sections = *parts);
	return hand_over(opened, opened ? begin(opened, dwarf_getelf(like->dwarf)) : -ENOMEM, out);
}

void dwarf_file_close(struct dwarf_file *file)
{
	struct opened *opened = (struct opened *)file;
	if (!opened)
		return;
	dwarf_end(file->dwarf);
	elf_end(opened->elf);
	if (opened->owns_sections)
		dwarf_sections_free(&file->sections);
	free(opened);
}

bool dwarf_file_next_unit(const struct dwarf_file *file, Dwarf_Off *offset, Dwarf_Die *root)
{
	Dwarf_Off start = *offset;
	Dwarf_Die header;
	if (start >= file->sections.of[DEBUG_INFO].size_bytes)
		return false;
	if (dwarf_nextcu(file->dwarf, start, offset, NULL, NULL, NULL, NULL) != 0 ||
	    *offset <= start)
		*offset = UINT64_MAX;
	if (!dwarf_offdie(file->dwarf, start, &header) ||
	    dwarf_cu_info(header.cu, NULL, NULL, root, NULL, NULL, NULL, NULL) != 0)
		*root = (Dwarf_Die){ 0 };
	return true;
}
