/* Loads a module's symbols on first use, and tries each source of names in turn. */
#include "symbols/functions.h"

#include "base/text.h"
#include "binary/mini_debug.h"
#include "symbols/frame_kind.h"
#include "symbols/stubs.h"

/* The loader starts in a few instructions that have neither a symbol nor an unwind entry. */
#define ENTRY_CODE_BYTES 96

static void load(struct functions *functions, struct finder *finder, const char *path)
{
	const struct image *image = functions->image;
	struct image *mini = NULL;
	if (image && !functions->debug && !mini_debug_open(image, &mini))
		finder_note(finder,
			    "The compressed symbols in %s are damaged, and are not used; install "
			    "it again.",
			    path);
	const struct image *const sources[] = { image, functions->debug, mini };
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (sources[i] && symbols_load_elf(&functions->symbols, sources[i],
						   image ? image : sources[i], true) != 0)
			finder_note(finder,
				    "The symbols of %s are damaged, so some of its functions have "
				    "no names; install it again.",
				    path);
	image_close(mini);
	if (image && !image_find_section(image, ".text", NULL))
		finder_note(finder,
			    "%s is cut short or has no sections, so its functions have no names; "
			    "give --symdir a folder with a whole copy.",
			    path);
	functions->go = image ? golang_find_table(image) : (struct go_table){ 0 };
	functions->loaded = true;
}

bool functions_name(struct functions *functions, struct finder *finder, const char *path,
		    uint64_t address, struct buffer *out)
{
	if (!functions->loaded)
		load(functions, finder, path);
	const struct image *image = functions->image;
	const struct symbols *symbols = &functions->symbols;
	struct go_function go;
	if (image && stubs_name(symbols, image, address, out))
		return true;
	const struct symbol *symbol = symbols_find(symbols, address);
	struct fde fde =
		!symbol && image ? eh_frame_find(&image->eh_frame, address) : (struct fde){ 0 };
	if (fde.entry && strcmp(path, "[vdso]") == 0)
		symbol = stubs_find_jump_to(symbols, image, fde.start);
	const char *name = symbol ? symbols_name(symbols, symbol)
			   : golang_lookup(&functions->go, address, &go) ? go.name
									 : NULL;
	if (!name && !fde.entry && image && image->entry &&
	    address - image->entry < ENTRY_CODE_BYTES)
		name = "_start";
	if (!name && fde.entry)
		buffer_printf(out, "%s+0x%" PRIx64, text_base_name(path), fde.start);
	else
		buffer_add_text(out, name ? name : NAME_UNKNOWN);
	return name != NULL;
}

void functions_free(struct functions *functions)
{
	image_close(functions->image);
	image_close(functions->debug);
	symbols_free(&functions->symbols);
	*functions = (struct functions){ 0 };
}
