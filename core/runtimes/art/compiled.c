/*
 * An entry is a small ELF file with the symbols and the .debug_frame of one or more methods. A
 * merged entry may have them compressed, in .gnu_debugdata.
 */
#include "runtimes/art/compiled.h"

#include <sys/mman.h>

#include "base/system.h"
#include "base/units.h"
#include "binary/dwarf_file.h"
#include "runtimes/art/methods.h"

#define LARGEST_FILE_BYTES (16 * MIB)

struct compiled {
	struct symbols symbols;
	struct dwarf_file *frames; /* may be NULL */
	struct map functions;      /* by the start of the symbol */
};

static void free_compiled(void *content)
{
	struct compiled *compiled = content;
	symbols_free(&compiled->symbols);
	dwarf_file_close(compiled->frames);
	map_free(&compiled->functions);
	free(compiled);
}

static struct image *copy_image(struct runtime *runtime, const struct debug_entry *entry)
{
	SCOPED(buffer_free) struct buffer bytes = { 0 };
	SCOPED(file_close) int fd = memfd_create("jit", MFD_CLOEXEC);
	struct image *image = NULL;
	if (fd >= 0 &&
	    remote_append(runtime->remote, entry->file, entry->file_bytes, LARGEST_FILE_BYTES,
			  &bytes) &&
	    file_write_all(fd, bytes.data, bytes.size) == 0)
		image_open(fd, &image);
	return image;
}

static void *load(struct runtime *runtime, const struct debug_entry *entry)
{
	struct image *outer = copy_image(runtime, entry);
	struct image *inner = NULL;
	struct compiled *compiled =
		outer && image_open_mini_debug(outer, &inner) ? calloc(1, sizeof(*compiled)) : NULL;
	const struct image *image = inner ? inner : outer;
	if (compiled) {
		symbols_load_elf(&compiled->symbols, image, image, true);
		dwarf_file_open(image, DWARF_FRAMES, &compiled->frames);
	}
	image_close(inner);
	image_close(outer);
	return compiled;
}

struct debug_list compiled_list(void)
{
	return (struct debug_list){ load, .free_content = free_compiled };
}

/* ART reuses addresses. The last entry from before the time wins, or else the first from after. */
static bool is_better(const struct debug_entry *entry, const struct debug_entry *best,
		      int64_t time_ns)
{
	if (!best)
		return true;
	return entry->added_ns > best->added_ns ? entry->added_ns <= time_ns
						: best->added_ns > time_ns;
}

static const struct symbol *symbol_at(const struct compiled *compiled, uint64_t address)
{
	bool may_have = compiled && compiled->symbols.list.count &&
			address >= compiled->symbols.list.items[0].start &&
			address < VEC_LAST(&compiled->symbols.list)->end;
	return may_have ? symbols_find(&compiled->symbols, address) : NULL;
}

bool compiled_find(struct runtime *runtime, struct debug_list *list, struct runtime_step *step)
{
	const struct debug_entry *best = NULL;
	debug_list_update(list, runtime, step->time_ns);
	VEC_EACH(entry, &list->entries)
		if (debug_entry_may_apply(entry, step->time_ns) &&
		    symbol_at(entry->content, step->address) &&
		    is_better(entry, best, step->time_ns))
			best = entry;
	if (!best)
		return false;
	struct compiled *compiled = best->content;
	const struct symbol *symbol = symbol_at(compiled, step->address);
	struct map_slot *slot = map_insert(&compiled->functions, symbol->start);
	if (slot && !slot->pointer)
		slot->pointer = art_method_named(runtime, symbols_name(&compiled->symbols, symbol));
	step->frames[step->count++] =
		(struct managed_frame){ .function = slot ? slot->pointer : NULL };
	step->table = compiled->frames ? dwarf_getcfi(compiled->frames->dwarf) : NULL;
	return true;
}
