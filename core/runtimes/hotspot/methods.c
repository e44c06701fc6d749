/* A method's name is in the constant pool of its class, and its lines follow its bytecode. */
#include "runtimes/hotspot/methods.h"

#include "base/text.h"
#include "runtimes/hotspot/numbers.h"

/* A method is compared with the memory again after this time, since its class may be unloaded. */
#define TRUST_NS (500 * MS)
#define MOST_METHODS 65536
#define HAS_LINES 1
#define LONG_PAIR 0xff
#define LINE_CHUNK_BYTES 256
#define LONGEST_LINE_TABLE (128 * KIB)

static uint64_t pool_entry(struct remote *remote, const struct vm_layout *layout, uint64_t pool,
			   uint64_t index)
{
	if (!index || index >= vm_read(remote, pool, layout->pool_length))
		return 0;
	return remote_word(remote, pool + layout->pool_bytes + index * sizeof(uint64_t));
}

/*
 * The classes that the JVM makes for lambdas and method handles only pass a call on. Their names
 * end in an address, which differs from run to run.
 */
static bool trim_generated_class(struct buffer *name)
{
	const char *lambda = strstr(name->data, "$$Lambda");
	const char *address = strstr(name->data, "+0x");
	bool is_form = text_starts_with(name->data, "java/lang/invoke/LambdaForm$");
	if (lambda)
		buffer_truncate(name, (size_t)(lambda - name->data) + strlen("$$Lambda"));
	else if (address)
		buffer_truncate(name, (size_t)(address - name->data));
	return lambda || is_form;
}

/* The file gets its package's folders, as in a tree of sources. */
static struct managed_function *read_function(struct runtime *runtime,
					      const struct vm_layout *layout, uint64_t pool,
					      uint64_t name_symbol)
{
	struct remote *remote = runtime->remote;
	SCOPED(buffer_free) struct buffer name = { 0 };
	SCOPED(buffer_free) struct buffer file = { 0 };
	uint64_t class = vm_read(remote, pool, layout->pool_holder);
	if (!vm_symbol(remote, layout, vm_read(remote, class, layout->class_name), &name))
		return NULL;
	bool is_generated = trim_generated_class(&name);
	size_t folder_length = (size_t)(text_base_name(name.data) - name.data);
	uint64_t file_symbol = pool_entry(remote, layout, pool,
					  vm_read(remote, pool, layout->file_in_pool) |
						  vm_read(remote, class, layout->file_in_class));
	buffer_add(&file, name.data, folder_length);
	if (!file_symbol || !vm_symbol(remote, layout, file_symbol, &file)) {
		buffer_truncate(&file, 0);
		buffer_printf(&file, "%s.class", name.data);
	}
	for (char *slash; (slash = strchr(name.data, '/'));)
		*slash = '.';
	buffer_add_text(&name, ".");
	if (!vm_symbol(remote, layout, name_symbol, &name) || remote_error(remote))
		return NULL;
	return managed_function_for(runtime->functions, name.data,
				    is_generated ? "[java]" : buffer_text(&file), is_generated);
}

/* Returns false if the bytes end before the table does. */
static bool decode_lines(struct bytes table, int version, struct vm_method *method)
{
	struct vm_line at = { 0 };
	method->lines.count = 0;
	for (uint32_t pair; (pair = (uint32_t)bytes_number(&table, 1));) {
		at.index += pair == LONG_PAIR ? vm_take_signed(&table, version) : pair >> 3;
		at.line += pair == LONG_PAIR ? vm_take_signed(&table, version) : pair & 7;
		(void)VEC_PUSH(&method->lines, at);
	}
	return !table.overrun;
}

/* The table's length is not stored, so more of it is read until its end is there. */
static void read_lines(struct remote *remote, int version, struct vm_method *method)
{
	SCOPED(buffer_free) struct buffer table = { 0 };
	for (size_t wanted = LINE_CHUNK_BYTES - method->bytecode.end % LINE_CHUNK_BYTES;
	     table.size < LONGEST_LINE_TABLE &&
	     remote_append(remote, method->bytecode.end + table.size, wanted, wanted, &table);
	     wanted = table.size / LINE_CHUNK_BYTES * LINE_CHUNK_BYTES + LINE_CHUNK_BYTES)
		if (decode_lines((struct bytes){ table.data, table.size, false }, version, method))
			return;
	method->lines.count = 0;
}

/* What is known of a process that has ended stays, for the sake of its last samples. */
static void refresh(struct runtime *runtime, const struct vm_layout *layout, uint64_t address,
		    struct vm_method *method)
{
	struct remote *remote = runtime->remote;
	remote_begin(remote, 0);
	uint64_t body = vm_read(remote, address, layout->const_method);
	uint64_t pool = vm_read(remote, body, layout->constants);
	uint64_t name = pool_entry(remote, layout, pool, vm_read(remote, body, layout->name_index));
	uint64_t class_name =
		vm_read(remote, vm_read(remote, pool, layout->pool_holder), layout->class_name);
	uint64_t identity = hash_number(hash_number(hash_number(body, pool), name), class_name);
	if (remote_error(remote) == -ESRCH || identity == method->identity)
		return;
	method->function = read_function(runtime, layout, pool, name);
	method->identity = method->function ? identity : 0;
	method->bytecode.start = body + layout->const_method_bytes;
	method->bytecode.end =
		method->bytecode.start + vm_read(remote, body, layout->bytecode_bytes);
	method->lines.count = 0;
	if (method->function && vm_read(remote, body, layout->method_flags) & HAS_LINES)
		read_lines(remote, layout->version, method);
}

const struct vm_method *vm_method_find(struct runtime *runtime, const struct vm_layout *layout,
				       struct vm_methods *methods, uint64_t address, int64_t now_ns)
{
	if (!address || address % sizeof(uint64_t))
		return NULL;
	if (methods->by_address.count > MOST_METHODS)
		vm_methods_free(methods);
	struct vm_method *method =
		map_find_or_allocate(&methods->by_address, address, sizeof(*method));
	if (method && now_ns - method->checked_ns > TRUST_NS) {
		refresh(runtime, layout, address, method);
		method->checked_ns = now_ns;
	}
	return method && method->function ? method : NULL;
}

/* The table is in the order of the source, which need not be that of the bytecode. */
uint32_t vm_method_line(const struct vm_method *method, uint32_t index)
{
	struct vm_line best = { 0 };
	VEC_EACH(entry, &method->lines)
		if (entry->index <= index && entry->index >= best.index)
			best = *entry;
	return best.line;
}

void vm_methods_free(struct vm_methods *methods)
{
	MAP_EACH_POINTER(struct vm_method, method, &methods->by_address)
		VEC_FREE(&method->lines);
	map_free_pointers(&methods->by_address);
}
