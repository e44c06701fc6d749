/* Reads the tables gHotSpotVMStructs and gHotSpotVMTypes from the process. */
#include "runtimes/hotspot/layout.h"

#include "base/text.h"
#include "binary/pattern.h"

#define MOST_ENTRIES 4096
#define OLDEST_VERSION 8
#define NEWEST_VERSION 25
#define NAME_BYTES 96

#define VM_FIELD_ENTRY(member, is_needed, names) \
	{ offsetof(struct vm_layout, member), is_needed, names },
static const struct wanted_field {
	size_t member;
	bool is_needed;
	const char *names;
} wanted_fields[] = { VM_FIELDS(VM_FIELD_ENTRY) };

static const struct {
	size_t member;
	const char *names;
} wanted_sizes[] = { { offsetof(struct vm_layout, heap_block_bytes), "HeapBlock" },
		     { offsetof(struct vm_layout, pool_bytes), "ConstantPool" },
		     { offsetof(struct vm_layout, const_method_bytes), "ConstMethod" },
		     { offsetof(struct vm_layout, place_bytes), "PcDesc" },
		     { offsetof(struct vm_layout, flag_bytes), "JVMFlag Flag" } };

static struct vm_field *field_in(struct vm_layout *layout, const struct wanted_field *wanted)
{
	return (struct vm_field *)((char *)layout + wanted->member);
}

/* Reads an exported variable, whose name starts with "gHotSpotVM". */
static uint64_t variable(struct runtime *runtime, struct runtime_symbols symbols, const char *name)
{
	uint64_t address = runtime_find_symbol(symbols, FORMAT_PATH("gHotSpotVM%s", name)).start;
	return address ? remote_word(runtime->remote, address) : 0;
}

static const char *text_at(struct remote *remote, uint64_t pointer_address, char *room)
{
	uint64_t pointer = remote_word(remote, pointer_address);
	return pointer ? remote_text(remote, pointer, room, NAME_BYTES) : "";
}

static uint8_t size_of_type(const char *type)
{
	return pattern_matches(type, "bool")                                  ? 1
	       : pattern_matches(type, "u2 *short int16_t uint16_t")          ? 2
	       : pattern_matches(type, "*int u4 *int32_t pid_t *thread_id_t") ? 4
									      : 8;
}

static void read_fields(struct runtime *runtime, struct runtime_symbols symbols,
			struct vm_layout *layout)
{
	struct remote *remote = runtime->remote;
	uint64_t entry = variable(runtime, symbols, "Structs");
	uint64_t stride = variable(runtime, symbols, "StructEntryArrayStride");
	uint64_t struct_at = variable(runtime, symbols, "StructEntryTypeNameOffset");
	uint64_t name_at = variable(runtime, symbols, "StructEntryFieldNameOffset");
	uint64_t type_at = variable(runtime, symbols, "StructEntryTypeStringOffset");
	uint64_t is_static_at = variable(runtime, symbols, "StructEntryIsStaticOffset");
	uint64_t offset_at = variable(runtime, symbols, "StructEntryOffsetOffset");
	uint64_t address_at = variable(runtime, symbols, "StructEntryAddressOffset");
	SCOPED(map_free) struct map by_name = { 0 };
	char room[2][NAME_BYTES];
	char name[2 * NAME_BYTES + 2];
	for (size_t i = 0; i < COUNT_OF(wanted_fields); i++)
		for (const char *rest = wanted_fields[i].names;
		     text_split(&rest, " ", name, sizeof(name));)
			map_set_pointer(&by_name, hash_text(0, name),
					field_in(layout, &wanted_fields[i]));
	for (int i = 0; i < MOST_ENTRIES && remote_word(remote, entry + struct_at);
	     i++, entry += stride) {
		snprintf(name, sizeof(name), "%s::%s", text_at(remote, entry + struct_at, room[0]),
			 text_at(remote, entry + name_at, room[1]));
		struct vm_field *field = map_pointer(&by_name, hash_text(0, name));
		if (!field)
			continue;
		bool is_static = remote_int(remote, entry + is_static_at);
		*field = (struct vm_field){
			remote_word(remote, entry + (is_static ? address_at : offset_at)),
			size_of_type(text_at(remote, entry + type_at, room[0]))
		};
	}
}

static void read_sizes(struct runtime *runtime, struct runtime_symbols symbols,
		       struct vm_layout *layout)
{
	uint64_t entry = variable(runtime, symbols, "Types");
	uint64_t stride = variable(runtime, symbols, "TypeEntryArrayStride");
	uint64_t name_at = variable(runtime, symbols, "TypeEntryTypeNameOffset");
	uint64_t size_at = variable(runtime, symbols, "TypeEntrySizeOffset");
	char name[NAME_BYTES];
	for (int i = 0; i < MOST_ENTRIES && *text_at(runtime->remote, entry + name_at, name);
	     i++, entry += stride)
		for (size_t j = 0; j < COUNT_OF(wanted_sizes); j++)
			if (pattern_matches(name, wanted_sizes[j].names))
				memcpy((char *)layout + wanted_sizes[j].member,
				       &(uint64_t){ remote_word(runtime->remote, entry + size_at) },
				       sizeof(uint64_t));
}

int vm_layout_read(struct runtime *runtime, struct runtime_symbols symbols,
		   struct vm_layout *layout, struct error *why)
{
	struct remote *remote = runtime->remote;
	/* The tables are filled in while the library is loaded, and their strides last of all. */
	if (!variable(runtime, symbols, "StructEntryArrayStride") ||
	    !variable(runtime, symbols, "TypeEntryArrayStride"))
		return -EAGAIN;
	read_fields(runtime, symbols, layout);
	read_sizes(runtime, symbols, layout);
	if (!layout->call_stub_return.size_bytes)
		return error_set(why, -ENOTSUP, "this JVM does not describe its generated code");
	if (!vm_read(remote, 0, layout->call_stub_return))
		return -EAGAIN;
	/* The JVM of JDK 8 calls itself 25. */
	layout->version = layout->one_heap.size_bytes
				  ? OLDEST_VERSION
				  : (int)vm_read(remote, 0, layout->major_version);
	snprintf(runtime->version, sizeof(runtime->version), "of JDK %d", layout->version);
	if (layout->version < OLDEST_VERSION || layout->version > NEWEST_VERSION)
		return error_set(why, -ENOTSUP, "this is JDK %d, and lanetop knows %d to %d",
				 layout->version, OLDEST_VERSION, NEWEST_VERSION);
	for (size_t i = 0; i < COUNT_OF(wanted_fields); i++)
		if (wanted_fields[i].is_needed && !field_in(layout, &wanted_fields[i])->size_bytes)
			return error_set(why, -ENOTSUP, "this JVM of JDK %d does not describe %s",
					 layout->version, wanted_fields[i].names);
	return 0;
}

bool vm_flag(struct remote *remote, const struct vm_layout *layout, const char *name, bool fallback)
{
	uint64_t flag = vm_read(remote, 0, layout->flags);
	char room[NAME_BYTES];
	for (uint64_t left = MIN(vm_read(remote, 0, layout->flag_count), MOST_ENTRIES); left--;
	     flag += layout->flag_bytes)
		if (strcmp(text_at(remote, flag + layout->flag_name.at, room), name) == 0)
			return remote_number(remote, vm_read(remote, flag, layout->flag_value), 1);
	return fallback;
}

bool vm_symbol(struct remote *remote, const struct vm_layout *layout, uint64_t symbol,
	       struct buffer *out)
{
	size_t before = out->size;
	uint64_t length = MIN(vm_read(remote, symbol, layout->symbol_length), LONGEST_MANAGED_NAME);
	return length &&
	       remote_append(remote, symbol + layout->symbol_body.at, length, length, out) &&
	       strlen(out->data + before) == length;
}
