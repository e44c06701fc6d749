/* Loads a module's symbols on first use, and tries each source of names in turn. */
#include "symbols/functions.h"

#include "base/text.h"
#include "binary/x86_64.h"
#include "symbols/frame_kind.h"
#include "symbols/relocations.h"

/* The loader starts in a few instructions that have neither a symbol nor an unwind entry. */
#define ENTRY_CODE_BYTES 96

/* Some functions of the vDSO are only a jump to an unnamed body. This finds one by that body. */
static const struct symbol *find_jump_to(const struct symbols *functions, const struct image *image,
					 uint64_t start)
{
	VEC_EACH(symbol, &functions->list) {
		uint8_t code[16];
		uint64_t size_bytes = symbol->end - symbol->start;
		if (image->arch == &arch_x86_64 && size_bytes <= sizeof(code) &&
		    image_read(image, symbol->start, code, size_bytes) &&
		    x86_only_jumps_by(code, size_bytes, (int64_t)(start - symbol->start)))
			return symbol;
	}
	return NULL;
}

void functions_load(struct functions *functions, struct finder *finder, const char *path)
{
	if (functions->loaded)
		return;
	functions->symbols.keeps_aliases = true;
	const struct image *image = functions->image;
	struct image *mini = NULL;
	const struct image *debug = functions->debug;
	bool has_all_symbols = debug && image_find_section(debug, ".symtab", NULL);
	if ((image || debug) && !has_all_symbols &&
	    !image_open_mini_debug(image ? image : debug, &mini))
		finder_note(finder,
			    "The compressed symbols in %s are damaged, and are not used; install "
			    "it again.",
			    path);
	const struct image *const sources[] = { image, debug, mini };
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
	functions->shared =
		(struct shared_code){ &functions->symbols,
				      .folding = shared_code_folding(path, image, debug) };
	functions->loaded = true;
}

/* Finds the start of the function at an address from its instructions. Gives 0 if that fails. */
static uint64_t find_start(struct functions *functions, uint64_t address)
{
	const struct image *image = functions->image;
	if (image && !functions->analysis)
		functions->analysis = analysis_open(image);
	if (!image || !functions->analysis)
		return 0;
	uint64_t lowest = symbols_lowest_start(&functions->symbols, address);
	lowest = image->entry <= address ? MAX(lowest, image->entry) : lowest;
	return analysis_function_start(functions->analysis, lowest, address);
}

/* The analysis passes over padding, so a function that begins with a NOP seems to start later. */
static bool is_in_first_function(struct functions *functions, const struct symbol *symbol,
				 uint64_t address)
{
	uint64_t start = address == symbol->start ? address : find_start(functions, address);
	return start == symbol->start || (start && !find_start(functions, start - 1));
}

static const struct symbol *find_symbol(struct functions *functions, const char *path,
					uint64_t address)
{
	const struct image *image = functions->image;
	const struct symbol *symbol = symbols_find(&functions->symbols, address);
	if (symbol && symbol->end_source == END_GUESSED_FROM_EXPORTS)
		return is_in_first_function(functions, symbol, address) ? symbol : NULL;
	if (symbol || !image || strcmp(path, "[vdso]") != 0)
		return symbol;
	struct fde fde = eh_frame_find(&image->eh_frame, address);
	return fde.entry ? find_jump_to(&functions->symbols, image, fde.start) : NULL;
}

static bool is_entry_code(struct functions *functions, uint64_t address)
{
	const struct image *image = functions->image;
	return image && image->entry && address - image->entry < ENTRY_CODE_BYTES &&
	       !eh_frame_find(&image->eh_frame, address).entry &&
	       find_start(functions, address) == image->entry;
}

bool functions_name(struct functions *functions, struct finder *finder, const char *path,
		    uint64_t address, struct buffer *out)
{
	functions_load(functions, finder, path);
	const char *callee = functions->image ? relocations_name_stub(functions->image,
								      &functions->symbols, address)
					      : NULL;
	if (callee) {
		buffer_printf(out, "%s@plt", callee);
		return true;
	}
	const struct symbol *symbol = find_symbol(functions, path, address);
	const sharer_list *sharers = symbol ? shared_code_find(&functions->shared, symbol) : NULL;
	if (sharers) {
		sharers_describe(sharers, out);
		return true;
	}
	const char *name = symbol ? symbols_name(&functions->symbols, symbol) : NULL;
	struct go_function go;
	if ((!name || symbol_end_is_guess(symbol)) && golang_lookup(&functions->go, address, &go))
		name = go.name;
	if (!name && is_entry_code(functions, address))
		name = "_start";
	if (name)
		buffer_add_text(out, name);
	return name != NULL;
}

void functions_describe_unnamed(struct functions *functions, const char *path, uint64_t address,
				struct buffer *out)
{
	struct fde fde = eh_frame_find(&functions->image->eh_frame, address);
	uint64_t start = fde.entry ? fde.start : find_start(functions, address);
	if (start)
		buffer_printf(out, "%s+0x%" PRIx64, text_base_name(path), start);
	else
		buffer_add_text(out, NAME_UNKNOWN);
}

struct extent functions_find_extent(struct functions *functions, struct finder *finder,
				    const char *path, uint64_t address)
{
	functions_load(functions, finder, path);
	const struct image *image = functions->image;
	const struct symbol *symbol = find_symbol(functions, path, address);
	struct fde fde = eh_frame_find(&image->eh_frame, address);
	struct go_function go;
	if (symbol && !symbol_end_is_guess(symbol))
		return (struct extent){ symbol->start, symbol->end, false };
	if (golang_lookup(&functions->go, address, &go))
		return (struct extent){ go.start, go.end, false };
	if (symbol)
		return (struct extent){ symbol->start, symbol->end,
					symbol->end_source == END_GUESSED_FROM_EXPORTS };
	if (fde.entry)
		return (struct extent){ fde.start, fde.end, false };
	uint64_t start = find_start(functions, address) & ~(uint64_t)image->arch->thumb_bit;
	return (struct extent){ start, start ? UINT64_MAX : 0, true };
}

void functions_free(struct functions *functions)
{
	analysis_close(functions->analysis);
	image_close(functions->image);
	image_close(functions->debug);
	shared_code_free(&functions->shared);
	symbols_free(&functions->symbols);
	*functions = (struct functions){ 0 };
}
