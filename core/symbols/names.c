#include "symbols/names.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/demangle.h"
#include "base/system.h"
#include "symbols/functions.h"
#include "symbols/jit_map.h"
#include "symbols/kernel_lookup.h"

struct tables {
	struct module *module;
	struct functions functions;
	struct symbols variables;
	bool has_variables;
	struct jit_map jit;
};

static void open_files(struct names *names, struct tables *tables)
{
	const struct module *module = tables->module;
	struct functions *functions = &tables->functions;
	int err = module->fd < 0                 ? 0
		  : module_was_rewritten(module) ? -ESTALE
						 : image_open(module->fd, &functions->image);
	if (err == -ESTALE)
		finder_note(&names->finder,
			    "%s was overwritten while it ran, so its functions have no names; "
			    "replace programs by renaming.",
			    module->path);
	else if (err && !module->error)
		finder_note(
			&names->finder,
			"The symbols of %s could not be read (%s), so its functions have no names; "
			"check the disk and the free memory.",
			module->path, strerror(-err));
	else if (functions->image && !image_section(functions->image, ".symtab", &(GElf_Shdr){ 0 }))
		functions->debug = finder_open_debug(&names->finder, module->pid, module->path,
						     functions->image->id, functions->image);
}

static struct tables *tables_for(struct names *names, struct module *module)
{
	struct map_slot *slot = map_insert(&names->tables, module->id);
	if (!slot || slot->pointer)
		return slot ? slot->pointer : NULL;
	struct tables *tables = slot->pointer = calloc(1, sizeof(*tables));
	if (!tables)
		return NULL;
	tables->module = module;
	if (module->kind == MODULE_JIT)
		jit_map_refresh(&tables->jit, module, &names->finder);
	else if (module->kind != MODULE_KERNEL)
		open_files(names, tables);
	else if (symbols_load_kernel(&tables->functions.symbols, "/proc/kallsyms") != 0)
		finder_note(&names->finder,
			    "Kernel functions have no names, because /proc/kallsyms hides them; "
			    "%s%s.",
			    system_is_android() ? ""
						: "run `sudo sysctl kernel.kptr_restrict=0`, or ",
			    system_root_remedy());
	tables->functions.loaded = module->kind == MODULE_KERNEL;
	return tables;
}

bool names_of_code(struct names *names, struct module *module, uint64_t offset, struct buffer *out)
{
	if (module->recorded.symbols)
		return recorded_name(&module->recorded, offset, out);
	if (module->kind == MODULE_KERNEL && !names->lookup_fd)
		names->lookup_fd = kernel_lookup_open();
	bool asks_kernel = module->kind == MODULE_KERNEL && names->lookup_fd > 0;
	if (asks_kernel && kernel_lookup(names->lookup_fd, offset, out))
		return true;
	struct tables *tables = asks_kernel ? NULL : tables_for(names, module);
	const struct image *image = tables ? tables->functions.image : NULL;
	uint64_t address = offset;
	if (tables &&
	    (module->kind == MODULE_KERNEL || (image && image_address_of(image, offset, &address))))
		return functions_name(&tables->functions, &names->finder, module->path, address,
				      out);
	const char *name = tables ? jit_map_find(&tables->jit, offset) : NULL;
	buffer_add_text(out, name ? name : NAME_UNKNOWN);
	return name != NULL;
}

bool names_of_data(struct names *names, struct module *module, uint64_t address, struct buffer *out)
{
	struct tables *tables = tables_for(names, module);
	if (!tables || !tables->functions.image)
		return false;
	const struct image *image =
		tables->functions.debug ? tables->functions.debug : tables->functions.image;
	if (!tables->has_variables)
		symbols_load_elf(&tables->variables, image, image, false);
	tables->has_variables = true;
	const struct symbol *symbol = symbols_find(&tables->variables, address);
	if (!symbol)
		return false;
	char *readable = demangle(symbols_name(&tables->variables, symbol));
	buffer_add_text(out, readable ? readable : symbols_name(&tables->variables, symbol));
	free(readable);
	if (address > symbol->start)
		buffer_printf(out, "+%" PRIu64, address - symbol->start);
	return true;
}

bool names_refresh(struct names *names)
{
	bool changed = false;
	MAP_EACH(slot, &names->tables) {
		struct tables *tables = slot->pointer;
		if (tables && tables->module->kind == MODULE_JIT)
			changed |= jit_map_refresh(&tables->jit, tables->module, &names->finder);
	}
	return changed;
}

static void free_tables(struct map_slot *slot)
{
	struct tables *tables = slot->pointer;
	functions_free(&tables->functions);
	symbols_free(&tables->variables);
	jit_map_free(&tables->jit);
	free(tables);
	slot->pointer = NULL;
}

void names_drop_retired(struct names *names)
{
	MAP_EACH(slot, &names->tables)
		if (slot->pointer && ((struct tables *)slot->pointer)->module->retired)
			free_tables(slot);
}

void names_free(struct names *names)
{
	MAP_EACH(slot, &names->tables)
		if (slot->pointer)
			free_tables(slot);
	map_free(&names->tables);
	finder_free(&names->finder);
	if (names->lookup_fd > 0)
		close(names->lookup_fd);
}

struct names *names_open(const struct symbol_paths *paths)
{
	struct names *names = calloc(1, sizeof(*names));
	if (names)
		names->finder.paths = *paths;
	return names;
}

void names_close(struct names *names)
{
	if (names)
		names_free(names);
	free(names);
}
