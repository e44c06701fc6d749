#include "stacks/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "stacks/kernel_lookup.h"
#include "stacks/symbols.h"

struct tables {
	struct image *image;
	struct symbols symbols[2]; /* variables, functions */
	bool loaded[2];
};

static struct tables *tables_for(struct names *names, const struct module *module, bool functions)
{
	struct map_slot *slot = map_insert(&names->tables, module->id);
	if (slot && !slot->pointer)
		slot->pointer = calloc(1, sizeof(struct tables));
	struct tables *tables = slot ? slot->pointer : NULL;
	if (!tables || tables->loaded[functions])
		return tables;

	tables->loaded[functions] = true;
	if (module->kind == MODULE_KERNEL)
		names->kernel_hidden =
			symbols_load_kernel(&tables->symbols[functions], "/proc/kallsyms") != 0;
	else if (tables->image || (module->fd >= 0 && image_open(module->fd, &tables->image) == 0))
		symbols_load_elf(&tables->symbols[functions], tables->image, functions);
	return tables;
}

/* False where the kernel does not let us ask. */
static bool ask_kernel(struct names *names, uint64_t address, struct buffer *out)
{
	if (!names->lookup_fd)
		names->lookup_fd = kernel_lookup_open();
	if (names->lookup_fd > 0 && !kernel_lookup(names->lookup_fd, address, out))
		buffer_add_text(out, "[unknown]");
	return names->lookup_fd > 0;
}

void names_of_code(struct names *names, const struct module *module, uint64_t offset,
		   struct buffer *out)
{
	if (module->kind == MODULE_KERNEL && ask_kernel(names, offset, out))
		return;
	const struct tables *tables = tables_for(names, module, true);
	uint64_t address = offset;
	uint64_t start;
	uint64_t end;
	if (tables && tables->image && !image_address_of(tables->image, offset, &address))
		tables = NULL;

	const struct symbol *symbol = tables ? symbols_find(&tables->symbols[true], address) : NULL;
	if (symbol)
		buffer_add_text(out, symbols_name(&tables->symbols[true], symbol));
	else if (tables && tables->image && image_find_fde(tables->image, address, &start, &end))
		buffer_printf(out, "%s+0x%" PRIx64, text_base_name(module->path), start);
	else
		buffer_add_text(out, "[unknown]");
}

bool names_of_data(struct names *names, const struct module *module, uint64_t address,
		   struct buffer *out)
{
	const struct tables *tables = tables_for(names, module, false);
	const struct symbol *symbol =
		tables ? symbols_find(&tables->symbols[false], address) : NULL;
	if (!symbol)
		return false;
	buffer_add_text(out, symbols_name(&tables->symbols[false], symbol));
	if (address > symbol->start)
		buffer_printf(out, "+%" PRIu64, address - symbol->start);
	return true;
}

void names_free(struct names *names)
{
	MAP_EACH(slot, &names->tables) {
		struct tables *tables = slot->pointer;
		if (!tables)
			continue;
		image_close(tables->image);
		symbols_free(&tables->symbols[false]);
		symbols_free(&tables->symbols[true]);
		free(tables);
	}
	map_free(&names->tables);
	if (names->lookup_fd > 0)
		close(names->lookup_fd);
}
