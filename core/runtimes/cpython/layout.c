/*
 * Finds CPython's version and its offsets. The numbers are what offsetof gives with the internal
 * headers of each version.
 */
#include "runtimes/cpython/layout.h"

#define OLDEST_MINOR 8
#define FIRST_THAT_LISTS_OFFSETS 13
#define NEWEST_MINOR 15
#define COOKIE "xdebugpy"
#define FREE_THREADED_AT 16
#define LARGEST_OFFSET MIB

#define OBJECTS                                                                           \
	.type = 8, .type_name = 24, .bytes_size = 16, .bytes_data = 32, .text_state = 32, \
	.text_length = 16, .next_thread = 8, .interpreter = 16
#define UP_TO_3_10                                                                                \
	OBJECTS, .first_interpreter = 32, .main_thread = 72, .first_thread = 8, .thread_id = 176, \
		 .frame = 24, .previous_frame = 24, .code = 32, .file = 104, .name = 112,         \
		 .line_table = 120, .first_line = 40, .ascii_data = 48
#define UP_TO_3_12                                                                     \
	OBJECTS, .first_interpreter = 40, .frame = 56, .instruction = 56, .file = 112, \
		 .name = 128, .line_table = 136

static const struct python_offsets fixed_offsets[] = {
	[8] = { UP_TO_3_10, .gil = 1152, .collecting = 544, .instruction = 104 },
	[9] = { UP_TO_3_10, .gil = 352, .collecting = 816, .instruction = 104 },
	[10] = { UP_TO_3_10, .gil = 352, .collecting = 816, .instruction = 96 },
	/* In 3.11, `owner` is the place of the flag is_entry. */
	[11] = { UP_TO_3_12, .first_thread = 16, .gil = 360, .collecting = 848, .thread_id = 160,
		 .c_frame = 8, .previous_c_frame = 16, .previous_frame = 48, .code = 32,
		 .owner = 68, .first_line = 72, .bytecode = 184, .ascii_data = 48 },
	[12] = { UP_TO_3_12, .first_thread = 72, .gil = 384, .collecting = 312, .thread_id = 144,
		 .previous_frame = 8, .owner = 70, .first_line = 68, .bytecode = 192,
		 .ascii_data = 40 },
};

#define LISTED(member, ...)                              \
	{                                                \
		offsetof(struct python_offsets, member), \
		{                                        \
			__VA_ARGS__                      \
		}                                        \
	}

/* Where _Py_DebugOffsets has each offset, in 3.13, 3.14 and 3.15. */
static const struct {
	size_t member;
	uint16_t places[NEWEST_MINOR - FIRST_THAT_LISTS_OFFSETS + 1];
} listed_offsets[] = {
	LISTED(first_interpreter, 40, 40, 40),
	LISTED(next_interpreter, 64, 64, 64),
	LISTED(first_thread, 72, 72, 72),
	LISTED(gc, 80, 88, 88),
	LISTED(gil, 112, 120, 120),
	LISTED(next_thread, 168, 192, 192),
	LISTED(interpreter, 176, 200, 200),
	LISTED(frame, 184, 208, 208),
	LISTED(thread_id, 200, 224, 248),
	LISTED(previous_frame, 232, 256, 320),
	LISTED(code, 240, 264, 328),
	LISTED(instruction, 248, 272, 336),
	LISTED(owner, 264, 288, 352),
	LISTED(bytecode_index, 0, 304, 368),
	LISTED(file, 280, 320, 384),
	LISTED(name, 296, 336, 400),
	LISTED(line_table, 304, 344, 408),
	LISTED(first_line, 312, 352, 416),
	LISTED(bytecode, 344, 384, 448),
	LISTED(bytecode_copies, 0, 392, 456),
	LISTED(type, 360, 408, 472),
	LISTED(type_name, 376, 424, 488),
	LISTED(bytes_size, 520, 600, 696),
	LISTED(bytes_data, 528, 608, 704),
	LISTED(text_state, 544, 624, 720),
	LISTED(text_length, 552, 632, 728),
	LISTED(ascii_data, 560, 640, 736),
	LISTED(collecting, 576, 656, 760),
};

static bool read_listed_offsets(struct remote *remote, struct python_layout *layout)
{
	char cookie[sizeof(COOKIE)];
	bool is_valid =
		strcmp(remote_text(remote, layout->runtime, cookie, sizeof(cookie)), COOKIE) == 0;
	layout->is_free_threaded = remote_word(remote, layout->runtime + FREE_THREADED_AT);
	for (size_t i = 0; i < COUNT_OF(listed_offsets); i++) {
		uint16_t place = listed_offsets[i].places[layout->minor - FIRST_THAT_LISTS_OFFSETS];
		uint64_t offset = place ? remote_word(remote, layout->runtime + place) : 0;
		memcpy((char *)&layout->at + listed_offsets[i].member, &offset, sizeof(offset));
		is_valid &= offset < LARGEST_OFFSET;
	}
	return is_valid;
}

/* Before 3.11 the version is not exported, but each version exports some function first. */
static int minor_by_symbols(struct runtime_symbols symbols)
{
	static const char *const first_exports[] = { "Py_BytesMain", "PyCMethod_New",
						     "PyIter_Send" };
	int minor = OLDEST_MINOR - 1;
	for (size_t i = 0; i < COUNT_OF(first_exports); i++)
		minor += exports_find(symbols.table, first_exports[i]) != NULL;
	return minor;
}

int python_layout_read(struct runtime *runtime, struct runtime_symbols symbols,
		       struct python_layout *layout, struct error *why)
{
	uint64_t version_at = runtime_find_symbol(symbols, "Py_Version").start;
	uint32_t version = version_at ? (uint32_t)remote_int(runtime->remote, version_at) : 0;
	int major = version_at ? (int)(version >> 24) : 3;
	int minor = version_at ? (int)(version >> 16 & 0xff) : minor_by_symbols(symbols);
	*layout = (struct python_layout){
		minor, .runtime = runtime_find_symbol(symbols, "_PyRuntime").start
	};
	snprintf(runtime->version, sizeof(runtime->version), "%d.%d%s", major, minor,
		 minor < OLDEST_MINOR ? " or older" : "");
	/* Before 3.11 nothing has been read yet, so this finds out whether reading is permitted. */
	remote_word(runtime->remote, layout->runtime);
	if (major != 3 || minor < OLDEST_MINOR || minor > NEWEST_MINOR)
		return error_set(why, -ENOTSUP,
				 "this is CPython %s, and lanetop knows 3.%d to 3.%d",
				 runtime->version, OLDEST_MINOR, NEWEST_MINOR);
	if (minor >= FIRST_THAT_LISTS_OFFSETS)
		return read_listed_offsets(runtime->remote, layout)
			       ? 0
			       : error_set(why, -ENOTSUP,
					   "this CPython %s has no valid table of its offsets",
					   runtime->version);
	layout->at = fixed_offsets[minor];
	return 0;
}
