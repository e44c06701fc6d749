/* The table of sections and columns. It must agree with docs/format.md. */
#include "recording/schema.h"

#define SECTION(number, list, paged, ...)                                                         \
	{                                                                                         \
		number, offsetof(struct batch, list), VEC_ITEM_BYTES(&((struct batch *)0)->list), \
			paged,                                                                    \
		{                                                                                 \
			__VA_ARGS__                                                               \
		}                                                                                 \
	}
#define FIELD(type, member, ...)                                                               \
	{                                                                                      \
		offsetof(struct type, member), sizeof(((struct type *)0)->member), __VA_ARGS__ \
	}
#define RANGE(type, member, min, max) FIELD(type, member, CODING_NUMBER, min, max, false, false)
#define NUMBER(type, member) RANGE(type, member, 0, UINT32_MAX)
#define RISING(type, member) FIELD(type, member, CODING_CHANGE, 0, UINT32_MAX, false, false)
#define THREAD_ID(type, member) RANGE(type, member, INT32_MIN, INT32_MAX)
#define TIME(type, member, forever) FIELD(type, member, CODING_CHANGE, 0, LATEST_NS, forever, false)
#define OTHER(type, member, coding) FIELD(type, member, coding, INT64_MIN, INT64_MAX, false, false)
#define OPTIONAL(type, member, coding, min, max) FIELD(type, member, coding, min, max, false, true)

const struct section sections[] = {
	SECTION(1, strings, true, RISING(string_def, id), OTHER(string_def, at, CODING_STRING)),
	SECTION(2, modules, true, RISING(module_def, id), RISING(module_def, path),
		NUMBER(module_def, build_id), OTHER(module_def, bias, CODING_NUMBER),
		OPTIONAL(module_def, role, CODING_NUMBER, 0, UINT32_MAX)),
	SECTION(3, locations, true, RISING(location_def, id), NUMBER(location_def, module),
		OTHER(location_def, offset, CODING_CHANGE)),
	SECTION(4, names, false, RISING(name_def, location), RISING(name_def, name)),
	SECTION(5, nodes, true, RISING(node_def, id), RISING(node_def, parent),
		NUMBER(node_def, location)),
	SECTION(6, tasks, false, RISING(task_def, id), RISING(task_def, process),
		THREAD_ID(task_def, pid), THREAD_ID(task_def, tid), TIME(task_def, start_ns, false),
		TIME(task_def, end_ns, true), OTHER(task_def, name, CODING_NAME),
		TIME(task_def, exec_ns, false)),
	SECTION(7, tracks, false, RISING(track_def, id), NUMBER(track_def, kind),
		NUMBER(track_def, parent), RISING(track_def, task),
		RANGE(track_def, cpu, -1, INT16_MAX), NUMBER(track_def, estimated),
		NUMBER(track_def, source), NUMBER(track_def, name), NUMBER(track_def, role),
		NUMBER(track_def, unit), OTHER(track_def, address, CODING_NUMBER)),
	SECTION(8, gaps, false, RISING(gap, id), RANGE(gap, kind, 0, GAP_KIND_COUNT - 1),
		NUMBER(gap, source), NUMBER(gap, track), TIME(gap, from_ns, false),
		TIME(gap, to_ns, true), RANGE(gap, count, 0, MOST_LOST)),
	SECTION(9, notes, false, NUMBER(note, role), NUMBER(note, text)),
	SECTION(10, facts, false, NUMBER(fact, key), NUMBER(fact, value)),
	SECTION(11, rows, false, RISING(track_row, track), TIME(track_row, row.time_ns, false),
		RANGE(track_row, row.state, 0, STATE_NONE),
		RANGE(track_row, row.flags, 0, UINT8_MAX), OTHER(track_row, row.value, CODING_REAL),
		NUMBER(track_row, row.label), NUMBER(track_row, row.stack),
		THREAD_ID(track_row, row.tid), RANGE(track_row, row.cpu, -1, INT16_MAX),
		OTHER(track_row, row.address, CODING_NUMBER),
		OPTIONAL(track_row, annotations, CODING_LIST, INT64_MIN, INT64_MAX)),
};

const size_t section_count = COUNT_OF(sections);

struct records section_records(const struct section *section, const struct batch *batch)
{
	struct records records;
	memcpy(&records, (const char *)batch + section->list_offset, sizeof(records));
	return records;
}

char *section_fill(const struct section *section, struct batch *batch, size_t count)
{
	struct records records = section_records(section, batch);
	if (records.capacity < count &&
	    !vec_grow(&records.items, &records.capacity, count, section->record_bytes))
		return NULL;
	records.count = count;
	memcpy((char *)batch + section->list_offset, &records, sizeof(records));
	return memset(records.items, 0, count * section->record_bytes);
}
