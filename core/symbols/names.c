/* Chooses the source of names for each kind of module, and keeps one set of tables for each. */
#include "symbols/names.h"

#include "base/names/demangle.h"
#include "base/system.h"
#include "symbols/frame_kind.h"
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

struct names {
	struct finder finder;
	struct map tables;    /* module id -> struct tables */
	int kernel_lookup_fd; /* 0 until it has been tried */
};

struct names *names_open(const struct symbol_paths *paths)
{
	return NEW(struct names, .finder.paths = *paths);
}

static void open_files(struct names *names, struct tables *tables)
{
	const struct module_info *module = module_info(tables->module);
	struct functions *functions = &tables->functions;
	int err = module_open_copy(tables->module, &functions->image);
	if (err == -ESTALE)
		finder_note(&names->finder,
			    "%s was overwritten while it ran, so its functions have no names; "
			    "to replace a running program, rename a new file over it.",
			    module->path);
	else if (err && !module->error)
		finder_note(
			&names->finder,
			"The symbols of %s could not be read (%s), so its functions have no names; "
			"check the disk and the free memory.",
			module->path, strerror(-err));
	else if (functions->image && !image_find_section(functions->image, ".symtab", NULL))
		functions->debug = finder_open_debug(&names->finder, module->pid, module->path,
						     functions->image->id, functions->image);
}

static struct tables *tables_for(struct names *names, struct module *module)
{
	const struct module_info *info = module_info(module);
	struct tables *tables = map_find_or_allocate(&names->tables, info->id, sizeof(*tables));
	if (!tables || tables->module)
		return tables;
	tables->module = module;
	if (info->kind == MODULE_JIT)
		jit_map_refresh(&tables->jit, module, &names->finder);
	else if (info->kind != MODULE_KERNEL)
		open_files(names, tables);
	else if (symbols_load_kernel(&tables->functions.symbols, "/proc/kallsyms") != 0)
		finder_note(&names->finder,
			    "Kernel functions have no names, because /proc/kallsyms hides them; "
			    "%s%s.",
			    system_is_android() ? ""
						: "run `sudo sysctl kernel.kptr_restrict=0`, or ",
			    system_root_remedy());
	return tables;
}

static bool add_symbol(const struct symbols *symbols, uint64_t address, struct buffer *out)
{
	const struct symbol *symbol = symbols_find(symbols, address);
	buffer_add_text(out, symbol ? symbols_name(symbols, symbol) : NAME_UNKNOWN);
	return symbol != NULL;
}

static bool add_function(struct names *names, struct functions *functions, const char *path,
			 uint64_t address, struct buffer *out)
{
	bool is_named = functions_name(functions, &names->finder, path, address, out);
	if (!is_named)
		functions_describe_unnamed(functions, path, address, out);
	return is_named;
}

bool names_of_code(struct names *names, struct stack_frame frame, struct buffer *out)
{
	const struct module_info *info = module_info(frame.module);
	if (info->kind == MODULE_MANAGED) {
		buffer_add_text(out, managed_function_name(info->functions,
							   managed_offset_function(frame.offset)));
		return true;
	}
	if (info->recorded.symbols)
		return add_symbol(info->recorded.symbols, frame.offset + info->recorded.bias, out);
	if (info->kind == MODULE_KERNEL && !names->kernel_lookup_fd)
		names->kernel_lookup_fd = kernel_lookup_open();
	bool asks_kernel = info->kind == MODULE_KERNEL && names->kernel_lookup_fd > 0;
	if (asks_kernel && kernel_lookup(names->kernel_lookup_fd, frame.offset, out))
		return true;

	struct tables *tables = asks_kernel ? NULL : tables_for(names, frame.module);
	uint64_t address;
	if (tables && info->kind == MODULE_KERNEL)
		return add_symbol(&tables->functions.symbols, frame.offset, out);
	if (tables && tables->functions.image &&
	    image_address_of(tables->functions.image, frame.offset, &address))
		return add_function(names, &tables->functions, info->path, address, out);
	const char *name = tables ? jit_map_find(&tables->jit, frame.offset) : NULL;
	buffer_add_text(out, name ? name : NAME_UNKNOWN);
	return name != NULL;
}

bool names_of_variable(struct names *names, struct stacks *stacks, uint32_t process,
		       uint64_t address, struct buffer *out)
{
	const struct space *space = stacks_space(stacks, process);
	uint64_t linked = 0;
	struct module *module = space ? space_find_data(space, address, &linked) : NULL;
	struct tables *tables = module ? tables_for(names, module) : NULL;
	if (!tables || !tables->functions.image)
		return false;
	const struct image *image =
		tables->functions.debug ? tables->functions.debug : tables->functions.image;
	if (!tables->has_variables)
		symbols_load_elf(&tables->variables, image, image, false);
	tables->has_variables = true;
	const struct symbol *symbol = symbols_find(&tables->variables, linked);
	if (!symbol)
		return false;
	SCOPED_FREE char *readable = demangle(symbols_name(&tables->variables, symbol));
	buffer_add_text(out, readable ? readable : symbols_name(&tables->variables, symbol));
	if (linked > symbol->start)
		buffer_printf(out, "+%" PRIu64, linked - symbol->start);
	return true;
}

bool names_refresh(struct names *names)
{
	bool changed = false;
	MAP_EACH_POINTER(struct tables, tables, &names->tables)
		if (module_info(tables->module)->kind == MODULE_JIT)
			changed |= jit_map_refresh(&tables->jit, tables->module, &names->finder);
	return changed;
}

static void free_tables(struct tables *tables)
{
	functions_free(&tables->functions);
	symbols_free(&tables->variables);
	jit_map_free(&tables->jit);
	free(tables);
}

void names_drop_retired(struct names *names)
{
	MAP_EACH_POINTER(struct tables, tables, &names->tables)
		if (module_info(tables->module)->is_retired) {
			map_remove(&names->tables, module_info(tables->module)->id);
			free_tables(tables);
		}
}

struct buffer *names_notes(struct names *names)
{
	return &names->finder.notes;
}

void names_close(struct names *names)
{
	if (!names)
		return;
	MAP_EACH_POINTER(struct tables, tables, &names->tables)
		free_tables(tables);
	map_free(&names->tables);
	finder_free(&names->finder);
	if (names->kernel_lookup_fd > 0)
		close(names->kernel_lookup_fd);
	free(names);
}
