/* Sorts out the aliases among the symbols of one address. */
#include "symbols/shared_code.h"

#include "base/names/demangle.h"
#include "base/names/name_parts.h"
#include "base/text.h"
#include "binary/pattern.h"

#define NEW_AND_DELETE "_Znw* _Zna* _Zdl* _Zda*"
/* The C library, and any library that replaces the allocator, give a function many unrelated names.
 */
#define FILES_WITH_ALIASES C_LIBRARY_FILES " libm.so libm.so.# ld-linux*.so.#"
#define NAMES_WITH_ALIASES                                                           \
	"__* _IO_* _exit malloc calloc realloc free *memalign aligned_alloc valloc " \
	"malloc_usable_size " NEW_AND_DELETE
/* A C++ compiler or an allocator gives these names to functions that have another one. */
#define FURTHER_NAMES "_GLOBAL__* _ZTH* _ZGT* " NEW_AND_DELETE

static bool has_folding_tool(const struct image *image)
{
	static const char *const tools[] = { "LLD", "mold", "Wild", "rustc" };
	const Elf_Data *comment = image_read_section(image, ".comment").data;
	for (size_t i = 0; comment && i < COUNT_OF(tools); i++)
		if (memmem(comment->d_buf, comment->d_size, tools[i], strlen(tools[i])))
			return true;
	return image_find_section(image, ".note.gnu.gold-version", NULL);
}

enum folding shared_code_folding(const char *path, const struct image *image,
				 const struct image *debug)
{
	if (pattern_matches(text_base_name(path), FILES_WITH_ALIASES))
		return FOLDS_NO_C;
	bool folds_any = (image && has_folding_tool(image)) || (debug && has_folding_tool(debug));
	return folds_any ? FOLDS_ANY_C : FOLDS_STATIC_C;
}

/*
 * The names of one function have the same key: a copy such as "sort.isra.0", a name with another
 * underscore, each form of a C++ constructor, and each instance of a generic function of Rust.
 */
static uint64_t key_of(const char *name)
{
	SCOPED_FREE char *readable = demangle(name);
	if (!readable) {
		name += strspn(name, "_");
		return hash_bytes(0, name, strcspn(name, "."));
	}
	const char *suffix = strstr(readable, " [clone ");
	return hash_bytes(0, readable, suffix ? (size_t)(suffix - readable) : strlen(readable));
}

/* Programmers hardly ever make an alias for a mangled name, but often for a name of C. */
static bool may_be_folded(const struct symbol *symbol, const char *name, bool may_fold_c)
{
	return !pattern_matches(name, FURTHER_NAMES) &&
	       (name_is_mangled(name) || (may_fold_c && !symbol->may_be_alias));
}

/* Whether the unmangled names of one address may be those of different functions. */
static bool may_fold_c_names(const struct shared_code *shared, const struct symbol *first,
			     size_t count)
{
	bool has_static = false;
	for (size_t i = 0; i < count; i++) {
		const char *name = symbols_name(shared->symbols, &first[i]);
		if (pattern_matches(name, NAMES_WITH_ALIASES))
			return false;
		has_static |= first[i].is_local && may_be_folded(&first[i], name, true);
	}
	return shared->folding >= (has_static ? FOLDS_STATIC_C : FOLDS_ANY_C);
}

static void list_sharers(const struct shared_code *shared, const struct symbol *first, size_t count,
			 sharer_list *list)
{
	bool may_fold_c = may_fold_c_names(shared, first, count);
	SCOPED(map_free) struct map keys = { 0 };
	for (size_t i = 0; i < count; i++) {
		const char *name = symbols_name(shared->symbols, &first[i]);
		struct map_slot *seen = may_be_folded(&first[i], name, may_fold_c)
						? map_insert(&keys, key_of(name))
						: NULL;
		if (seen && !seen->number)
			seen->number = VEC_PUSH(list, name);
	}
}

const sharer_list *shared_code_find(struct shared_code *shared, const struct symbol *symbol)
{
	size_t count;
	const struct symbol *first = symbols_find_aliases(shared->symbols, symbol, &count);
	if (!count)
		return NULL;
	bool is_new = !map_find(&shared->lists, symbol->start);
	sharer_list *list = map_find_or_allocate(&shared->lists, symbol->start, sizeof(*list));
	if (list && is_new)
		list_sharers(shared, first, count, list);
	return list && list->count > 1 ? list : NULL;
}

void shared_code_free(struct shared_code *shared)
{
	MAP_EACH_POINTER(sharer_list, list, &shared->lists)
		VEC_FREE(list);
	map_free_pointers(&shared->lists);
}

void sharers_describe(const sharer_list *sharers, struct buffer *out)
{
	buffer_printf(out, "%s" NAME_SHARED " with %s", sharers->items[0], sharers->items[1]);
	if (sharers->count > 2)
		buffer_printf(out, " and %zu more", sharers->count - 2);
	buffer_add_text(out, "]");
}

/* gcc's debug information has only the plain name of a C++ function that is local to its file. */
static bool has_own_name(const char *mangled, const char *own_name)
{
	SCOPED_FREE char *readable = strstr(mangled, own_name) ? demangle(mangled) : NULL;
	SCOPED(name_parts_free) struct name_parts parts = { 0 };
	return readable && name_parts_read(readable, &parts) &&
	       strcmp(parts.path.data + parts.starts[parts.count - 1], own_name) == 0;
}

const char *sharers_find(const sharer_list *sharers, const char *name)
{
	VEC_EACH(sharer, sharers)
		if (strcmp(*sharer, name) == 0)
			return *sharer;
	uint64_t key = key_of(name);
	const char *found = NULL;
	VEC_EACH(sharer, sharers) {
		if (key_of(*sharer) != key && !has_own_name(*sharer, name))
			continue;
		if (found)
			return NULL;
		found = *sharer;
	}
	return found;
}
