/* The shaders that the user has edited, as the option "replace_shader" names them. */
#pragma once

#include "base/buffer.h"
#include "common/host.h"
#include "messages.h"

struct shader_edit {
	uint64_t named_by;   /* a hash of "ID=FILE" */
	uint32_t number;     /* of the newest edit of this shader */
	struct buffer error; /* why that edit did not compile */
	bool is_reported;
	struct replacement_order
		order; /* for the newest edit that did compile; its number may be 0 */
	struct buffer code;
};

/* A zeroed one is empty. */
struct edits {
	VEC(struct shader_edit) all;
	uint32_t last_number;
};

/* Reads the files that are new in the list. If one cannot be read, nothing changes. */
int edits_load(struct edits *edits, const struct lanetop_host *host, const char *list);
void edits_free(struct edits *edits);
/* Appends the replacement orders, and returns their number. */
uint32_t edits_write_orders(const struct edits *edits, struct buffer *out);
/* Records each new edit as waiting, or as failed. */
void edits_report(struct edits *edits, const struct lanetop_host *host, int64_t now_ns);
/* Returns the track for the reports of a process, or for our own if `process` is 0. */
uint32_t edits_track(const struct lanetop_host *host, uint32_t process);
