/* Combines the symbols, the relocations and the debug information. */
#include "symbols/call_sites.h"

#include "base/names/demangle.h"
#include "base/names/name_parts.h"
#include "base/text.h"
#include "binary/pattern.h"
#include "symbols/frame_kind.h"
#include "symbols/relocations.h"

/*
 * Lists the functions that share the code at an address, without the names that debug information
 * shows to be aliases. Returns their symbol, or NULL if the symbols know of only one function.
 */
static const struct symbol *list_sharers(struct functions *functions, struct lines *lines,
					 uint64_t address, sharer_list *list)
{
	const struct symbol *symbol = symbols_find(&functions->symbols, address);
	const sharer_list *all = symbol ? shared_code_find(&functions->shared, symbol) : NULL;
	if (!all)
		return NULL;
	struct inlined chain[MOST_INLINED];
	bool is_described = lines && lines_lookup(lines, symbol->start, chain) && chain[0].name;
	VEC_EACH(name, all) {
		char plain[KIB];
		text_copy_until(plain, sizeof(plain), *name, ".");
		if (name_is_mangled(*name) || !is_described || !lines_lack_function(lines, plain))
			(void)VEC_PUSH(list, *name);
	}
	return symbol;
}

const char *call_sites_find_callee(struct functions *functions, struct lines *lines,
				   uint64_t address)
{
	/* If the caller's code is shared too, the file has the calls of only one of its functions.
	 */
	sharer_list callers = { 0 };
	list_sharers(functions, lines, address, &callers);
	bool is_shared = callers.count > 1;
	VEC_FREE(&callers);
	if (is_shared)
		return NULL;
	const char *name = lines ? lines_find_callee(lines, address + 1) : NULL;
	if (!name && functions->image)
		name = relocations_name_callee(functions->image, &functions->symbols, address + 1);
	/* rustc redirects calls to the function that it keeps, before it describes them. */
	return name && !pattern_matches(name, RUST_MANGLING) ? name : NULL;
}

/* Returns 0 unless the function is a template, or lies in one. */
static uint64_t hash_of_template(const char *name)
{
	SCOPED_FREE char *readable = demangle(name);
	SCOPED(name_parts_free) struct name_parts parts = { 0 };
	bool is_template =
		readable && name_parts_read(readable, &parts) && memchr(readable, '>', parts.end);
	return is_template ? hash_text(0, parts.path.data) : 0;
}

/* The instances of one template have the same lines. */
static bool have_one_source(const sharer_list *sharers)
{
	uint64_t first = hash_of_template(sharers->items[0]);
	VEC_EACH(name, sharers)
		if (!first || hash_of_template(*name) != first)
			return false;
	return true;
}

struct doubts call_sites_choose_name(struct functions *functions, struct lines *lines,
				     uint64_t address, const char *called_as, const char *described,
				     struct buffer *name)
{
	struct doubts doubts = { 0 };
	sharer_list sharers = { 0 };
	const struct symbol *symbol = list_sharers(functions, lines, address, &sharers);
	if (!symbol)
		return doubts;
	buffer_truncate(name, 0);
	const char *chosen = called_as ? sharers_find(&sharers, called_as) : NULL;
	if (sharers.count < 2) {
		buffer_add_text(name, symbols_name(&functions->symbols, symbol));
	} else if (chosen) {
		buffer_add_text(name, chosen);
		/* Linkers leave the lines of all the functions at the same addresses. */
		doubts.about_lines = !have_one_source(&sharers);
		doubts.about_inlined = !described || sharers_find(&sharers, described) != chosen;
	} else {
		sharers_describe(&sharers, name);
		doubts.about_inlined = true;
	}
	VEC_FREE(&sharers);
	return doubts;
}
