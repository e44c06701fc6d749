/* Packs and unpacks annotations, and converts between them and their short form inside a row. */
#include "store/annotation.h"

/* The start of a packed annotation. The key and the string follow it, and each ends with a NUL. */
struct __attribute__((packed)) packed {
	uint8_t type;
	int64_t value;
	uint32_t track;
	int32_t tid;
};

static bool tid_is_waker(const char *role)
{
	return strcmp(role, LANETOP_ROLE_STATE) == 0;
}

static bool address_is_frame_number(const char *role)
{
	return strcmp(role, LANETOP_ROLE_FRAME) == 0 || strcmp(role, LANETOP_ROLE_PASS) == 0;
}

static bool is_named(const struct annotation *annotation, uint8_t type, const char *key)
{
	return annotation->type == type && strcmp(annotation->key, key) == 0;
}

/* Returns false if the annotation has no short form, or if the row's place for it is taken. */
static bool put_short_form(struct row *row, const char *role, const struct annotation *annotation)
{
	if (is_named(annotation, ANNOTATION_LINK, LANETOP_LINK_WAKE_UP) && tid_is_waker(role) &&
	    !annotation->track && annotation->time_ns == row->time_ns) {
		row->tid = row->tid > 0 ? row->tid : annotation->tid;
		return row->tid == annotation->tid;
	}
	if (is_named(annotation, LANETOP_ARGUMENT_INTEGER, LANETOP_KEY_FRAME) &&
	    address_is_frame_number(role) && annotation->address) {
		row->address = row->address ? row->address : annotation->address;
		return row->address == annotation->address;
	}
	return false;
}

int annotation_add(struct batch *batch, const char *role, const struct annotation *annotation)
{
	if (batch->failed)
		return -ENOMEM;
	struct track_row *entry = VEC_LAST(&batch->rows);
	if (put_short_form(&entry->row, role, annotation))
		return 0;

	struct buffer *out = &batch->annotations;
	struct packed packed = { annotation->type, annotation->integer, annotation->track,
				 annotation->tid };
	const char *string = annotation->string ? annotation->string : "";
	size_t list_bytes = (entry->annotations ? out->size - entry->annotations : 0) +
			    sizeof(packed) + strlen(annotation->key) + 1 + strlen(string) + 1;
	if (list_bytes > LANETOP_ANNOTATION_BYTES)
		return -E2BIG;
	if (!entry->annotations)
		buffer_extend(out, sizeof(list_size));
	buffer_add(out, &packed, sizeof(packed));
	buffer_add(out, annotation->key, strlen(annotation->key) + 1);
	buffer_add(out, string, strlen(string) + 1);
	if ((batch->failed = out->failed))
		return -ENOMEM;
	entry->annotations = (uint32_t)(out->size - list_bytes);
	memcpy(out->data + entry->annotations - sizeof(list_size),
	       &(list_size){ (list_size)list_bytes }, sizeof(list_size));
	return 0;
}

static uint8_t type_of_short_form(const struct row *row, const char *role)
{
	return row->tid > 0 && tid_is_waker(role)              ? ANNOTATION_LINK
	       : row->address && address_is_frame_number(role) ? LANETOP_ARGUMENT_INTEGER
							       : 0;
}

static struct annotation get_short_form(const struct row *row, uint8_t type)
{
	if (type == ANNOTATION_LINK)
		return (struct annotation){ type, LANETOP_LINK_WAKE_UP, "", .time_ns = row->time_ns,
					    .tid = row->tid };
	return (struct annotation){ type, LANETOP_KEY_FRAME, "", .address = row->address };
}

struct annotations annotations_of(const struct track *track, const struct row *row)
{
	uint8_t short_type = type_of_short_form(row, track->role);
	if (!(row->flags & ROW_ANNOTATED))
		return (struct annotations){ row, short_type, NULL, NULL };
	const char *packed = series_annotations(&track->series, row);
	return (struct annotations){ row, short_type, packed ? packed + sizeof(list_size) : NULL,
				     packed ? packed + packed_list_bytes(packed) : NULL };
}

static bool is_valid(const struct annotation *annotation)
{
	if (annotation->type == ANNOTATION_LINK)
		return annotation->time_ns >= 0 && annotation->time_ns <= LATEST_NS;
	return annotation->type && annotation->type <= LANETOP_ARGUMENT_ADDRESS;
}

/* The bytes may come from a file, so this checks every length and skips what is not valid. */
bool annotations_read(struct annotations *list, struct annotation *annotation)
{
	if (list->short_type) {
		*annotation = get_short_form(list->row, list->short_type);
		list->short_type = 0;
		return true;
	}
	while ((size_t)(list->end - list->at) > sizeof(struct packed)) {
		const struct packed *packed = (const struct packed *)list->at;
		const char *key = list->at + sizeof(*packed);
		const char *string = key + strnlen(key, (size_t)(list->end - key)) + 1;
		if (string >= list->end || list->end[-1])
			break;
		list->at = string + strlen(string) + 1;
		*annotation = (struct annotation){ packed->type,      key,           string,
						   { packed->value }, packed->track, packed->tid };
		if (is_valid(annotation))
			return true;
	}
	return false;
}

/* Returns a zeroed annotation if the row has none with this type and key. */
static struct annotation find(const struct track *track, const struct row *row, uint8_t type,
			      const char *key)
{
	struct annotations list = annotations_of(track, row);
	for (struct annotation annotation; annotations_next(&list, &annotation);)
		if (is_named(&annotation, type, key))
			return annotation;
	return (struct annotation){ 0 };
}

const struct track *link_target(const struct store *store, const struct annotation *link)
{
	if (link->track)
		return map_pointer(&store->tracks_by_id, link->track);
	const struct task *thread = store_thread_at(store, link->tid, link->time_ns);
	return thread ? task_track(thread, LANETOP_ROLE_STATE) : NULL;
}

int32_t row_waker(const struct store *store, const struct track *track, const struct row *row)
{
	if (!(row->flags & ROW_ANNOTATED))
		return row->tid > 0 && tid_is_waker(track->role) ? row->tid : 0;
	struct annotation link = find(track, row, ANNOTATION_LINK, LANETOP_LINK_WAKE_UP);
	const struct track *target = link.track ? link_target(store, &link) : NULL;
	return target && target->task ? target->task->def.tid : MAX(link.tid, 0);
}

uint64_t row_frame_number(const struct track *track, const struct row *row)
{
	return find(track, row, LANETOP_ARGUMENT_INTEGER, LANETOP_KEY_FRAME).address;
}

uint64_t track_address_for(const struct lanetop_track *track)
{
	bool is_marker = track->role && strcmp(track->role, LANETOP_ROLE_MARKER) == 0;
	return is_marker && track->depth ? track->depth : track->address;
}

uint32_t track_depth(const struct track *track)
{
	bool is_nested = track->def.kind == LANETOP_TRACK_SLICES &&
			 track_has_role(track, LANETOP_ROLE_MARKER);
	return is_nested ? (uint32_t)MIN(track->def.address, UINT32_MAX) : 0;
}
