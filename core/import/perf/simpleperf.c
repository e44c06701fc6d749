/* The layouts of Simpleperf's own features. */
#include "import/perf/simpleperf.h"

#include "base/text.h"
#include "import/perf/simpleperf.pb-c.h"

static bool read_file(struct perf_file *file, struct bytes bytes)
{
	struct listed_file *listed = perf_file_list(file, bytes_text(&bytes));
	if (!listed)
		return true;
	listed->has_symbols = true;
	listed->kind = (uint32_t)bytes_number(&bytes, 4);
	listed->lowest = bytes_number(&bytes, 8);
	for (uint64_t count = bytes_number(&bytes, 4); count-- && !bytes.overrun;) {
		uint64_t address = bytes_number(&bytes, 8);
		uint64_t size_bytes = bytes_number(&bytes, 4);
		perf_file_add_symbol(file, listed, address, size_bytes, bytes_text(&bytes));
	}
	symbols_sort(&listed->symbols);
	if (listed->kind == LISTED_ELF && bytes.left) {
		listed->lowest_offset = bytes_number(&bytes, 8);
		listed->has_offset = listed->lowest_offset != UINT64_MAX;
	}
	return !bytes.overrun;
}

static bool read_file_message(struct perf_file *file, struct bytes bytes)
{
	Simpleperf__File *message =
		simpleperf__file__unpack(NULL, bytes.left, (const uint8_t *)bytes.at);
	if (!message)
		return false;
	struct listed_file *listed = perf_file_list(file, message->path);
	if (listed) {
		listed->has_symbols = true;
		listed->kind = message->kind;
		listed->lowest = message->lowest_address;
		listed->lowest_offset = message->elf ? message->elf->lowest_offset : 0;
		listed->has_offset = listed->lowest_offset != UINT64_MAX;
		for (size_t i = 0; i < message->n_symbols; i++)
			perf_file_add_symbol(file, listed, message->symbols[i]->address,
					     message->symbols[i]->size_bytes,
					     message->symbols[i]->name);
		symbols_sort(&listed->symbols);
	}
	simpleperf__file__free_unpacked(message, NULL);
	return true;
}

void simpleperf_read_files(struct perf_file *file, struct bytes *bytes, bool is_protobuf)
{
	while (bytes->left)
		if (!(is_protobuf ? read_file_message : read_file)(file, bytes_sized(bytes, 4)))
			file->has_bad_feature = true;
	symbols_sort(&file->kernel_symbols);
}

/* Each line reads "name,type,config". The name lacks its modifiers, so they are added here. */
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

void simpleperf_read_settings(struct perf_file *file, struct bytes *bytes)
{
	while (bytes->left) {
		const char *key = bytes_text(bytes);
		const char *value = bytes_text(bytes);
		if (strcmp(key, "event_type_info") == 0)
			name_events(file, value);
		else if (strcmp(key, "system_wide_collection") == 0)
			file->is_system_wide = strcmp(value, "true") == 0;
		else if (strcmp(key, "timestamp") == 0)
			file->date = strtoll(value, NULL, 10);
		else if (strcmp(key, "simpleperf_version") == 0)
			buffer_add_text(&file->version, value);
		else if (strcmp(key, "product_props") == 0)
			buffer_add_text(&file->host, value);
	}
}
