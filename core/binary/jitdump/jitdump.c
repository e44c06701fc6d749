/* Applies the records in step with the samples, and keeps the functions that stacks have reached.
 */
#include "binary/jitdump/jitdump.h"

#include <search.h>

#include "base/system.h"
#include "base/text.h"
#include "binary/jitdump/java_name.h"
#include "binary/jitdump/records.h"
#include "binary/pattern.h"

#define MOST_NOTE_BYTES (8 * KIB)
#define TREE_NODE_BYTES 64 /* with what malloc adds to it, and to the code */
/* A JVM lists a method from another thread, so the method can run before its record is made. */
#define LATEST_RECORD_NS SECOND
#define CLOCK_ERROR_NS (10 * MS)

/*
 * A function. If a stack reaches an address that no record has described, that one byte gets an
 * entry without a name, and takes the name of the function that is listed there next.
 */
struct code {
	uint64_t start, end;
	uint64_t offset;    /* 0 until a stack reaches the code */
	int64_t reached_ns; /* when a stack last did */
	char *name;
	uint16_t machine;
	uint32_t table_bytes;
	char table[];
};

struct source {
	struct jitdump_file file;
	struct stat status;
	struct jit_reader reader;
	struct jit_clock counter;
	int64_t refreshed_ns;
	bool has_next; /* `next` has been read, and waits for its time */
	struct jit_record next;
	int64_t next_ns;
	struct buffer table; /* for the next function that is loaded */
};

struct jitdump {
	VEC(struct source) sources;
	void *present; /* a tree for tsearch() of the code that exists now; no two overlap */
	size_t bytes;
	uint64_t next_offset;
	int64_t latest_ns; /* of the stacks */

	/* The owner's thread takes the lock to change these, and other threads to read them. */
	pthread_mutex_t lock;
	VEC(struct code *) reached; /* in the order of their offsets */
	struct buffer notes;        /* each ends in NUL */
	size_t reported_bytes;      /* of the notes; the reporting thread changes this */
	unsigned late_names;
};

bool jitdump_has_path(const char *path)
{
	return pattern_matches(text_base_name(path), "jit-*.dump jit-*.dump?(deleted)");
}

struct jitdump *jitdump_new(void)
{
	return NEW(struct jitdump, .next_offset = JITDUMP_FIRST_OFFSET,
		   .lock = PTHREAD_MUTEX_INITIALIZER);
}

static void note(struct jitdump *dump, const struct source *source, const char *problem)
{
	const char *text = FORMAT_PATH("%s %s.", source->file.path, problem);
	pthread_mutex_lock(&dump->lock);
	if (dump->notes.size < MOST_NOTE_BYTES &&
	    !memmem(buffer_text(&dump->notes), dump->notes.size, text, strlen(text)))
		buffer_add(&dump->notes, text, strlen(text) + 1);
	pthread_mutex_unlock(&dump->lock);
}

void jitdump_add(struct jitdump *dump, const struct jitdump_file *file)
{
	struct source source = { *file, .reader = { -1, .stdio = file->stdio },
				 .refreshed_ns = -1 };
	if (file->fd < 0 || fstat(file->fd, &source.status) != 0) {
		note(dump, &source,
		     FORMAT_PATH(
			     "could not be read (%s), so the code that it lists has no names; %s",
			     file->fd == -ESTALE ? "it was replaced" : strerror(-file->fd),
			     file->stdio.pid ? "keep the file in place and readable"
					     : "put it back, or give --symfs"));
		return;
	}
	VEC_EACH(known, &dump->sources)
		if (known->status.st_ino == source.status.st_ino &&
		    known->status.st_dev == source.status.st_dev)
			return;
	if (dump->sources.count == JITDUMP_MOST_FILES || !VEC_RESERVE(&dump->sources, 1) ||
	    !(source.file.path = strdup(file->path)))
		return;
	source.reader.fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	dump->sources.items[dump->sources.count++] = source;
}

/* Code that overlaps counts as equal. */
static int by_address(const void *left, const void *right)
{
	const struct code *a = left;
	const struct code *b = right;
	return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct code *find_present(const struct jitdump *dump, uint64_t start, uint64_t end)
{
	struct code **found =
		tfind(&(struct code){ .start = start, .end = end }, &dump->present, by_address);
	return found ? *found : NULL;
}

static size_t bytes_of(const struct code *code)
{
	return sizeof(*code) + TREE_NODE_BYTES + code->table_bytes +
	       (code->name ? strlen(code->name) : 0);
}

static void free_if_unreached(void *pointer)
{
	struct code *code = pointer;
	if (code->offset)
		return;
	free(code->name);
	free(code);
}

static void drop(struct jitdump *dump, struct code *code)
{
	dump->bytes -= code->offset ? 0 : bytes_of(code);
	free_if_unreached(code);
}

/* Takes over the code, and returns NULL if memory ran out. Nothing may overlap the code. */
static struct code *insert(struct jitdump *dump, struct code *code)
{
	if (tsearch(code, &dump->present, by_address))
		return code;
	drop(dump, code);
	return NULL;
}

static void name_late(struct jitdump *dump, struct code *code, const char *name)
{
	pthread_mutex_lock(&dump->lock);
	code->name = dump->bytes < JITDUMP_MOST_BYTES ? strdup(name) : NULL;
	dump->bytes += code->name ? strlen(name) : 0;
	dump->late_names++;
	pthread_mutex_unlock(&dump->lock);
}

/* Removes all code that a source's next record overlaps, even partly. `name` may be NULL. */
static void make_room(struct jitdump *dump, const struct source *source, const char *name)
{
	bool is_unsure = source->file.is_clock_unsure;
	for (struct code *old; (old = find_present(dump, source->next.start, source->next.end));) {
		bool is_replaced = old->name && (!name || strcmp(old->name, name) != 0);
		if (!old->name && name && source->next_ns < old->reached_ns + LATEST_RECORD_NS)
			name_late(dump, old, name);
		else if (is_replaced && is_unsure)
			note(dump, source,
			     "has another clock than the recording, so code that took the place of "
			     "other code may have the wrong name; record with `perf record -k "
			     "mono`");
		else if (is_replaced && old->offset &&
			 old->reached_ns > source->next_ns + CLOCK_ERROR_NS)
			note(dump, source,
			     "was written late, so some samples have the name of the code that was "
			     "at their address before; have the JIT flush the file after each "
			     "record");
		tdelete(old, &dump->present, by_address);
		drop(dump, old);
	}
}

static char *name_in(const struct jit_record *record)
{
	char *name = record->data_bytes ? strndup(record->data, record->data_bytes) : NULL;
	char *readable = name ? java_name_of(name) : NULL;
	if (!readable)
		return name;
	free(name);
	return readable;
}

static void apply_load(struct jitdump *dump, struct source *source)
{
	const struct jit_record *record = &source->next;
	struct code *code = malloc(sizeof(*code) + source->table.size);
	char *name = name_in(record);
	make_room(dump, source, name);
	if (code && name) {
		*code = (struct code){ record->start, record->end, .name = name,
				       .machine = (uint16_t)source->reader.header.machine,
				       .table_bytes = (uint32_t)source->table.size };
		memcpy(code->table, buffer_text(&source->table), code->table_bytes);
		dump->bytes += bytes_of(code);
		insert(dump, code);
	} else {
		free(code);
		free(name);
	}
	buffer_truncate(&source->table, 0);
}

/* The function keeps its offsets. */
static void apply_move(struct jitdump *dump, const struct source *source)
{
	const struct jit_record *record = &source->next;
	struct code *code = find_present(dump, record->old_start, record->old_start + 1);
	if (!code || !code->name || code->start != record->old_start ||
	    code->end - code->start != record->end - record->start) {
		make_room(dump, source, NULL);
		return;
	}
	tdelete(code, &dump->present, by_address);
	make_room(dump, source, code->name);
	pthread_mutex_lock(&dump->lock);
	code->start = record->start;
	code->end = record->end;
	code->reached_ns = 0;
	pthread_mutex_unlock(&dump->lock);
	insert(dump, code);
}

static void apply(struct jitdump *dump, struct source *source)
{
	const struct jit_record *record = &source->next;
	if (record->type == JIT_LOAD) {
		apply_load(dump, source);
	} else if (record->type == JIT_MOVE) {
		apply_move(dump, source);
	} else {
		buffer_truncate(&source->table, 0);
		buffer_add(&source->table, record->data, record->data_bytes);
	}
	source->has_next = false;
	if (dump->bytes > JITDUMP_MOST_BYTES)
		source->reader.problem = "lists over 128M of names and unwind tables, so the code "
					 "that it lists after those has no names";
}

static int64_t time_of_next(struct source *source)
{
	struct jitdump_file *file = &source->file;
	bool has_counter = source->reader.header.flags & JIT_FLAG_COUNTER;
	struct jit_clock *clock = has_counter ? &source->counter : &file->monotonic;
	/* Without a common clock, the best guess is that the first record followed the mapping. */
	if (file->mapped_ns && !has_counter)
		*clock = (struct jit_clock){ source->next.stamp, file->mapped_ns, 1 };
	file->mapped_ns = 0;
	file->is_clock_unsure = has_counter ? clock->ns_per_tick == 0 : file->is_clock_unsure;
	int64_t time_ns = jit_clock_time(*clock, source->next.stamp);
	/* A time in the future is of some other clock, so the record is applied when it is read. */
	return file->stdio.pid && time_ns > source->refreshed_ns + SECOND ? 0 : time_ns;
}

/*
 * Samples are handled in batches, a moment after they were taken. So one look at the file finds all
 * that was written before the last sample of a batch.
 */
static void refresh(struct source *source)
{
	bool is_live = source->file.stdio.pid;
	source->refreshed_ns = is_live ? clock_now_ns() : INT64_MAX;
	jit_reader_refresh(&source->reader);
	source->counter =
		is_live ? jit_clock_of_counter(&source->file.counter) : source->file.counter;
}

static void read_next(struct jitdump *dump, struct source *source, int64_t time_ns)
{
	const struct jitdump_file *file = &source->file;
	struct jit_reader *reader = &source->reader;
	if (source->has_next || reader->fd < 0)
		return;
	source->has_next = jit_reader_next(reader, &source->next);
	if (!source->has_next && time_ns > source->refreshed_ns) {
		refresh(source);
		source->has_next = jit_reader_next(reader, &source->next);
	}
	if (source->has_next)
		source->next_ns = time_of_next(source);
	bool is_inherited =
		file->inner_pid && reader->header.pid && reader->header.pid != file->inner_pid;
	if (reader->problem)
		note(dump, source, reader->problem);
	if (reader->problem ||
	    (source->has_next && is_inherited && source->next_ns > file->born_ns)) {
		jit_reader_close(reader);
		source->has_next = false;
	}
}

/* Applies the records of all files up to a time, in the order of their times. */
static void advance(struct jitdump *dump, int64_t time_ns)
{
	for (;;) {
		struct source *first = NULL;
		VEC_EACH(source, &dump->sources) {
			read_next(dump, source, time_ns);
			if (source->has_next && (!first || source->next_ns < first->next_ns))
				first = source;
		}
		if (!first || first->next_ns > time_ns)
			return;
		apply(dump, first);
	}
}

static struct code *add_unlisted(struct jitdump *dump, uint64_t address)
{
	struct code *code = dump->bytes < JITDUMP_MOST_BYTES
				    ? NEW(struct code, .start = address, .end = address + 1)
				    : NULL;
	dump->bytes += code ? bytes_of(code) : 0;
	return code ? insert(dump, code) : NULL;
}

static bool give_offsets(struct jitdump *dump, struct code *code)
{
	pthread_mutex_lock(&dump->lock);
	if (VEC_PUSH(&dump->reached, code)) {
		code->offset = dump->next_offset;
		/* The one offset to spare is for a frame that points just past its function. */
		dump->next_offset += code->end - code->start + 1;
	}
	pthread_mutex_unlock(&dump->lock);
	return code->offset != 0;
}

uint64_t jitdump_locate(struct jitdump *dump, uint64_t address, int64_t time_ns, bool *is_listed)
{
	*is_listed = false;
	if (!dump->sources.count || address >= JITDUMP_FIRST_OFFSET)
		return address;
	advance(dump, time_ns);
	struct code *code = find_present(dump, address, address + 1);
	code = code ? code : add_unlisted(dump, address);
	if (!code || (!code->offset && !give_offsets(dump, code)))
		return address;
	code->reached_ns = dump->latest_ns = time_ns;
	*is_listed = code->name != NULL;
	return code->offset + (address - code->start);
}

static const struct code *find_reached(const struct jitdump *dump, uint64_t offset)
{
	size_t count = BISECT(i, dump->reached.count, dump->reached.items[i]->offset <= offset);
	return count && offset < dump->next_offset ? dump->reached.items[count - 1] : NULL;
}

struct jit_table jitdump_open_table(const struct jitdump *dump, uint64_t offset, uint64_t *address)
{
	const struct code *code = find_reached(dump, offset);
	if (!code)
		return (struct jit_table){ 0 };
	struct jit_table table = jit_table_open(code->machine, code->table, code->table_bytes);
	*address = table.start + (offset - code->offset);
	return table;
}

const char *jitdump_name(struct jitdump *dump, uint64_t offset, uint64_t *address)
{
	pthread_mutex_lock(&dump->lock);
	const struct code *code = find_reached(dump, offset);
	const char *name = code ? code->name : NULL;
	*address = code ? code->start : offset;
	pthread_mutex_unlock(&dump->lock);
	return name;
}

unsigned jitdump_report(struct jitdump *dump, struct finder *finder)
{
	pthread_mutex_lock(&dump->lock);
	for (size_t *at = &dump->reported_bytes; *at < dump->notes.size;
	     *at += strlen(dump->notes.data + *at) + 1)
		finder_note(finder, "%s", dump->notes.data + *at);
	unsigned late_names = dump->late_names;
	pthread_mutex_unlock(&dump->lock);
	return late_names;
}

static void close_files(struct jitdump *dump)
{
	VEC_EACH(source, &dump->sources) {
		jit_reader_close(&source->reader);
		buffer_free(&source->table);
		free((char *)source->file.path);
	}
	VEC_FREE(&dump->sources);
	tdestroy(dump->present, free_if_unreached);
	dump->present = NULL;
}

void jitdump_finish(struct jitdump *dump)
{
	/* Only a function that is listed soon after the last sample can still give a name. */
	if (dump->reached.count)
		advance(dump, dump->latest_ns + LATEST_RECORD_NS);
	close_files(dump);
}

void jitdump_free(struct jitdump *dump)
{
	if (!dump)
		return;
	close_files(dump);
	VEC_EACH(code, &dump->reached) {
		free((*code)->name);
		free(*code);
	}
	VEC_FREE(&dump->reached);
	buffer_free(&dump->notes);
	free(dump);
}
