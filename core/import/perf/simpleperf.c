/* Reads what Simpleperf adds to a perf.data: each file's symbols, and its settings. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "import/perf/perf_file.h"

/* The kernel's symbols, and those of its modules, are at their addresses in memory. */
static void add_symbol(struct perf_file *file, struct listed_file *listed, uint64_t address,
		       uint64_t size_bytes, struct bytes name)
{
	bool in_kernel = listed->kind == LISTED_KERNEL ||
			 (listed->kind == LISTED_KERNEL_MODULE && address >> 63);
	file->failed |= symbols_add(in_kernel ? &file->kernel_symbols : &listed->symbols, address,
				    address + size_bytes, name.at, name.left, false) != 0;
}

static struct listed_file *list_with_symbols(struct perf_file *file, const char *path)
{
	struct listed_file *listed = perf_file_list(file, path);
	if (listed)
		listed->has_symbols = true;
	return listed;
}

static bool read_file(struct perf_file *file, struct bytes bytes)
{
	struct listed_file *listed = list_with_symbols(file, bytes_text(&bytes));
	if (!listed)
		return true;
	listed->kind = (uint32_t)bytes_number(&bytes, 4);
	listed->lowest = bytes_number(&bytes, 8);
	for (uint64_t count = bytes_number(&bytes, 4); count-- && !bytes.overrun;) {
		uint64_t address = bytes_number(&bytes, 8);
		uint64_t size_bytes = bytes_number(&bytes, 4);
		const char *name = bytes_text(&bytes);
		if (*name)
			add_symbol(file, listed, address, size_bytes,
				   (struct bytes){ name, strlen(name), false });
	}
	symbols_sort(&listed->symbols);
	if (listed->kind == LISTED_ELF && bytes.left) {
		listed->lowest_offset = bytes_number(&bytes, 8);
		listed->has_offset = listed->lowest_offset != UINT64_MAX;
	}
	return !bytes.overrun;
}

static uint64_t take_varint(struct bytes *bytes)
{
	uint64_t number = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = bytes_number(bytes, 1);
		number |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return number;
}

/* A protobuf field. These messages have only numbers and bytes. */
struct field {
	uint64_t key, number;
	struct bytes bytes;
};

static struct field take_field(struct bytes *message)
{
	uint64_t tag = take_varint(message);
	struct field field = { tag >> 3, take_varint(message), { "", 0, false } };
	if ((tag & 7) != 0)
		field.bytes = bytes_take(message, (tag & 7) == 2 ? field.number : UINT64_MAX);
	return field;
}

/* Empty if the message lacks it, which stands for 0. */
static struct field find_field(struct bytes message, uint64_t key)
{
	while (message.left) {
		struct field field = take_field(&message);
		if (field.key == key)
			return field;
	}
	return (struct field){ .bytes.at = "" };
}

static bool read_file_message(struct perf_file *file, struct bytes message)
{
	struct buffer path = { 0 };
	struct bytes spelled = find_field(message, 1).bytes;
	buffer_add(&path, spelled.at, spelled.left);
	struct listed_file *listed = list_with_symbols(file, buffer_text(&path));
	buffer_free(&path);
	if (!listed)
		return true;
	listed->kind = (uint32_t)find_field(message, 2).number;
	listed->lowest = find_field(message, 3).number;
	listed->lowest_offset = find_field(find_field(message, 6).bytes, 1).number;
	listed->has_offset = listed->lowest_offset != UINT64_MAX;
	while (message.left) {
		struct field field = take_field(&message);
		if (field.key == 4)
			add_symbol(file, listed, find_field(field.bytes, 1).number,
				   find_field(field.bytes, 2).number,
				   find_field(field.bytes, 3).bytes);
	}
	symbols_sort(&listed->symbols);
	return !message.overrun;
}

static bool read_each(struct perf_file *file, struct bytes bytes,
		      bool (*read)(struct perf_file *file, struct bytes bytes))
{
	bool whole = true;
	while (bytes.left)
		whole &= read(file, bytes_sized(&bytes, 4));
	symbols_sort(&file->kernel_symbols);
	return whole && !bytes.overrun;
}

bool simpleperf_read_files(struct perf_file *file, struct bytes bytes)
{
	return read_each(file, bytes, read_file);
}

bool simpleperf_read_file_messages(struct perf_file *file, struct bytes bytes)
{
	return read_each(file, bytes, read_file_message);
}

/* Each line is "name,type,config", and the name lacks its modifiers. */
static void name_events(struct perf_file *file, const char *lines)
{
	char line[120];
	while (text_split(&lines, "\n", line, sizeof(line))) {
		char *at = line + strcspn(line, ",");
		if (!*at)
			continue;
		*at = '\0';
		uint64_t type = strtoull(at + 1, &at, 10);
		uint64_t config = *at ? strtoull(at + 1, NULL, 10) : 0;
		VEC_EACH(entry, &file->events) {
			struct file_event *event = *entry;
			if (event->attr.type == type && event->attr.config == config)
				snprintf(event->name, sizeof(event->name), "%s%s", line,
					 event->attr.exclude_kernel ? ":u"
					 : event->attr.exclude_user ? ":k"
								    : "");
		}
	}
}

bool simpleperf_read_settings(struct perf_file *file, struct bytes bytes)
{
	while (bytes.left) {
		const char *key = bytes_text(&bytes);
		const char *value = bytes_text(&bytes);
		if (strcmp(key, "event_type_info") == 0)
			name_events(file, value);
		else if (strcmp(key, "system_wide_collection") == 0)
			file->is_wide = strcmp(value, "true") == 0;
		else if (strcmp(key, "timestamp") == 0)
			file->date = strtoll(value, NULL, 10);
		else if (strcmp(key, "simpleperf_version") == 0)
			buffer_add_text(&file->version, value);
		else if (strcmp(key, "product_props") == 0)
			buffer_add_text(&file->host, value);
	}
	return !bytes.overrun;
}
