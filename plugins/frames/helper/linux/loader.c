/* Looks dlsym up with dlvsym, or else in the hash tables of the loaded libraries. */
#include "loader.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <stddef.h>

#pragma weak dlvsym

#define HASH_OF_DLSYM 0x0f4dc4aeU /* the DT_GNU_HASH value of "dlsym" */

bool is_same_text(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

/*
 * Returns the table that a dynamic entry points to. musl, unlike glibc, leaves the address
 * relative.
 */
static const void *table_of(const struct dl_phdr_info *object, const ElfW(Dyn) * entry,
			    ElfW(Sxword) tag)
{
	ElfW(Addr) base = object->dlpi_addr;
	for (; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return (const void *)(entry->d_un.d_ptr +
					      (entry->d_un.d_ptr < base ? base : 0));
	return NULL;
}

static void *look_up(const struct dl_phdr_info *object, const ElfW(Dyn) * dynamic)
{
	const uint32_t *hashes = table_of(object, dynamic, DT_GNU_HASH);
	const ElfW(Sym) *symbols = table_of(object, dynamic, DT_SYMTAB);
	const char *names = table_of(object, dynamic, DT_STRTAB);
	if (!hashes || !hashes[0] || !symbols || !names)
		return NULL;
	const uint32_t *buckets = hashes + 4 + hashes[2] * (sizeof(ElfW(Addr)) / sizeof(*hashes));
	const uint32_t *chain = buckets + hashes[0] - hashes[1];
	for (uint32_t i = buckets[HASH_OF_DLSYM % hashes[0]]; i; i = chain[i] & 1 ? 0 : i + 1)
		if (symbols[i].st_shndx != SHN_UNDEF &&
		    is_same_text(names + symbols[i].st_name, "dlsym"))
			return (void *)(object->dlpi_addr + symbols[i].st_value);
	return NULL;
}

static int search(struct dl_phdr_info *object, size_t size_bytes, void *user)
{
	(void)size_bytes;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const void *segment =
			(const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
		void *found =
			object->dlpi_phdr[i].p_type == PT_DYNAMIC ? look_up(object, segment) : NULL;
		if (found && found != (void *)dlsym)
			*(void **)user = found;
	}
	return 0;
}

/*
 * Only glibc has dlvsym. The version asked for is the oldest one on this architecture, which always
 * exists. That matters because a failed lookup would call malloc.
 */
symbol_finder *loader_dlsym(void)
{
	static void *found;
#ifdef __x86_64__
	static const char version[] = "GLIBC_2.2.5";
#else
	static const char version[] = "GLIBC_2.17";
#endif
	if (!found && dlvsym)
		found = dlvsym(RTLD_NEXT, "dlsym", version);
	if (!found)
		dl_iterate_phdr(search, &found);
	return (symbol_finder *)found;
}
