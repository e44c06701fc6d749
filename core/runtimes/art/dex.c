/*
 * Reads dex files, both the standard and the compact kind, where they lie in the process. A file
 * can have tens of megabytes, so only its lists of methods are read, when a stack first needs them.
 */
#include "runtimes/art/dex.h"

#include "runtimes/art/methods.h"

#define MOST_METHODS 65536 /* instructions number the methods and types of a file with 16 bits */
#define MOST_MEMBERS (4 * MOST_METHODS)
#define CLASS_BYTES 32
#define CLASS_DATA_AT 24
#define CONTAINER_OFFSET_AT 0x74

struct table {
	uint32_t count, offset;
};

struct header {
	char magic[8];
	uint8_t unused[48];
	struct table strings, types, prototypes, fields, methods, classes, data;
};

struct method {
	uint64_t code; /* the address of its code item */
	uint32_t number;
	struct address_range bytecode;     /* zero until it has been read */
	struct managed_function *function; /* NULL until it has been read */
};

struct dex {
	struct header header;
	bool is_compact;
	uint64_t tables_at, data_at; /* the addresses from which the two kinds of offset count */
	VEC(struct method) methods;  /* sorted by `code` */
};

static void free_dex(void *content)
{
	struct dex *dex = content;
	VEC_FREE(&dex->methods);
	free(dex);
}

struct debug_list dex_list(void)
{
	return (struct debug_list){ .free_content = free_dex };
}

static uint32_t take_leb128(struct remote *remote, uint64_t *at)
{
	uint32_t number = 0;
	for (uint32_t shift = 0, byte = 0x80; byte & 0x80 && shift < 32; shift += 7) {
		byte = (uint32_t)remote_number(remote, (*at)++, 1);
		number |= (byte & 0x7f) << shift;
	}
	return number;
}

/* A class has two lists of fields, and then two of methods. `left` limits the whole file's. */
static void add_class(struct remote *remote, struct dex *dex, uint64_t at, int32_t *left)
{
	uint32_t counts[4];
	for (size_t list = 0; list < COUNT_OF(counts); list++)
		counts[list] = take_leb128(remote, &at);
	for (size_t list = 0; list < COUNT_OF(counts); list++) {
		uint32_t number = 0;
		for (uint32_t i = 0; i < counts[list] && !remote_error(remote) && --*left > 0;
		     i++) {
			number += take_leb128(remote, &at);
			take_leb128(remote, &at); /* the access flags */
			uint32_t code = list >= 2 ? take_leb128(remote, &at) : 0;
			if (code && number < dex->header.methods.count)
				(void)VEC_PUSH(&dex->methods, (struct method){ dex->data_at + code,
									       .number = number });
		}
	}
}

static int by_code(const void *left, const void *right)
{
	return ORDER(((const struct method *)left)->code, ((const struct method *)right)->code);
}

/* A file that cannot be understood gets no methods. */
static struct dex *read_dex(struct remote *remote, uint64_t start)
{
	struct dex *dex = calloc(1, sizeof(*dex));
	if (!dex || !remote_read(remote, start, &dex->header, sizeof(dex->header)))
		return dex;
	const struct header *header = &dex->header;
	dex->is_compact = memcmp(header->magic, "cdex", 4) == 0;
	if (!dex->is_compact && memcmp(header->magic, "dex\n", 4) != 0)
		return dex;
	/* Since version 41, several files can be in one container, from whose start offsets count.
	 */
	bool is_contained = !dex->is_compact && memcmp(header->magic + 4, "041", 3) >= 0;
	dex->tables_at =
		start - (is_contained ? remote_number(remote, start + CONTAINER_OFFSET_AT, 4) : 0);
	dex->data_at = dex->tables_at + (dex->is_compact ? header->data.offset : 0);
	int32_t left = MOST_MEMBERS;
	for (uint64_t i = 0; i < MIN(header->classes.count, MOST_METHODS) && !remote_error(remote);
	     i++) {
		uint64_t class = dex->tables_at + header->classes.offset + i * CLASS_BYTES;
		uint64_t data = remote_number(remote, class + CLASS_DATA_AT, 4);
		if (data)
			add_class(remote, dex, dex->data_at + data, &left);
	}
	VEC_SORT(&dex->methods, by_code);
	return dex;
}

/* Bytecode is counted in units of two bytes. A long count of a compact item lies before the item.
 */
static struct address_range read_bytecode(struct remote *remote, const struct dex *dex,
					  uint64_t code)
{
	if (!dex->is_compact)
		return (struct address_range){
			code + 16, code + 16 + 2 * remote_number(remote, code + 12, 4)
		};
	uint64_t packed = remote_number(remote, code + 2, 2);
	uint64_t units = packed >> 5;
	if (packed & 0x10)
		units += remote_number(remote, code - 2, 2) +
			 (remote_number(remote, code - 4, 2) << 16);
	return (struct address_range){ code + 4, code + 4 + 2 * units };
}

static uint64_t item_at(const struct dex *dex, struct table table, uint64_t number, uint64_t bytes)
{
	return number < table.count ? dex->tables_at + table.offset + number * bytes : 0;
}

static void read_string(struct remote *remote, const struct dex *dex, uint64_t number,
			char text[LONGEST_MANAGED_NAME])
{
	uint64_t at = dex->data_at +
		      remote_number(remote, item_at(dex, dex->header.strings, number, 4), 4);
	take_leb128(remote, &at); /* the length in UTF-16 */
	remote_text(remote, at, text, LONGEST_MANAGED_NAME);
}

/* A class is written as "Lcom/example/Game;". */
static struct managed_function *read_function(struct runtime *runtime, const struct dex *dex,
					      uint32_t number)
{
	struct remote *remote = runtime->remote;
	char class[LONGEST_MANAGED_NAME];
	char name[LONGEST_MANAGED_NAME];
	uint64_t method = item_at(dex, dex->header.methods, number, 8);
	uint64_t type = item_at(dex, dex->header.types, remote_number(remote, method, 2), 4);
	read_string(remote, dex, remote_number(remote, type, 4), class);
	read_string(remote, dex, remote_number(remote, method + 4, 4), name);
	if (remote_error(remote) || class[0] != 'L')
		return NULL;
	for (char *slash = class; (slash = strchr(slash, '/'));)
		*slash = '.';
	SCOPED(buffer_free) struct buffer whole = { 0 };
	buffer_printf(&whole, "%.*s.%s", (int)strcspn(class + 1, ";"), class + 1, name);
	return art_method_named(runtime, buffer_text(&whole));
}

static struct managed_function *function_at(struct runtime *runtime, struct debug_entry *entry,
					    uint64_t address)
{
	if (!entry->content) {
		remote_begin(runtime->remote, 0);
		entry->content = read_dex(runtime->remote, entry->file);
	}
	struct dex *dex = entry->content;
	size_t after =
		dex ? BISECT(i, dex->methods.count, dex->methods.items[i].code <= address) : 0;
	struct method *method = after ? &dex->methods.items[after - 1] : NULL;
	if (method && !method->bytecode.start) {
		remote_begin(runtime->remote, 0);
		method->bytecode = read_bytecode(runtime->remote, dex, method->code);
		method->function = read_function(runtime, dex, method->number);
	}
	return method && range_has(method->bytecode, address) ? method->function : NULL;
}

/* Compact files can share their data, so several of them may cover an address. */
bool dex_find(struct runtime *runtime, struct debug_list *list, struct runtime_step *step)
{
	debug_list_update(list, runtime, step->time_ns);
	VEC_EACH(entry, &list->entries) {
		struct managed_function *function =
			step->bytecode - entry->file < entry->file_bytes &&
					debug_entry_may_apply(entry, step->time_ns)
				? function_at(runtime, entry, step->bytecode)
				: NULL;
		if (function) {
			step->frames[step->count++] =
				(struct managed_frame){ .function = function };
			return true;
		}
	}
	return false;
}
