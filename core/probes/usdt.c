/* A note has three addresses (the probe, .stapsdt.base and the semaphore), and then its names. */
#include "probes/usdt.h"

#include "binary/bytes.h"

#define NOTE_TYPE 3

void usdt_visit(const struct image *image,
		void (*visit)(void *user, const struct image *image, const struct usdt *probe),
		void *user)
{
	Elf_Scn *section = image_find_section(image, ".note.stapsdt", NULL);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Shdr base;
	bool has_base = image_find_section(image, ".stapsdt.base", &base) != NULL;
	GElf_Nhdr note;
	size_t name_at;
	size_t body_at;
	for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &name_at, &body_at));) {
		struct bytes body = { (const char *)data->d_buf + body_at, note.n_descsz, false };
		struct usdt probe = { .address = bytes_number(&body, image->arch->word_bytes) };
		uint64_t noted_base = bytes_number(&body, image->arch->word_bytes);
		probe.semaphore = bytes_number(&body, image->arch->word_bytes);
		const char *provider = bytes_text(&body);
		const char *name = bytes_text(&body);
		if (note.n_type != NOTE_TYPE || body.overrun)
			continue;
		/* The tool prelink moves a file's sections, and leaves the notes as they were. */
		uint64_t shift = has_base ? base.sh_addr - noted_base : 0;
		probe.address += shift;
		probe.semaphore += probe.semaphore ? shift : 0;
		snprintf(probe.name, sizeof(probe.name), "%s:%s", provider, name);
		visit(user, image, &probe);
	}
}
