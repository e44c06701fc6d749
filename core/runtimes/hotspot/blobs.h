/* Finds the pieces of the JVM's generated code, which it calls blobs, and remembers them. */
#pragma once

#include "runtimes/hotspot/methods.h"

#define MOST_CODE_HEAPS 4

enum blob_kind {
	BLOB_STUB,
	BLOB_INTERPRETER,
	BLOB_METHOD /* a compiled method, or the code that calls a native one */
};

struct blob {
	struct address_range range; /* it starts with the CodeBlob */
	enum blob_kind kind;
	uint64_t code;
	uint64_t frame_bytes;    /* with the return address; 0 if the frame has no fixed size */
	uint64_t frame_complete; /* the address at which the prologue ends */
	struct managed_function *stub; /* the name of any blob but a method */
	/* The rest is for a method. */
	uint64_t method;
	uint64_t handlers;    /* the address of the code to which a discarded method returns */
	uint64_t original_pc; /* where in its frame the true return address is then */
	struct buffer places, scopes, metadata;

	uint64_t identity;
	int64_t checked_ns;
};

struct code_heap {
	struct address_range range;
	uint64_t segments; /* a byte for each segment, which leads back to the start of its blob */
	unsigned segment_bits;
};

/* A zeroed one is empty. */
struct blobs {
	size_t heap_count;
	struct code_heap heaps[MOST_CODE_HEAPS];
	VEC(struct blob *) known; /* sorted, with no overlaps */
	size_t bytes;
};

/* Reads where the JVM keeps its code. Returns false if it has none yet. */
bool blobs_open(struct remote *remote, const struct vm_layout *layout, struct blobs *blobs);
void blobs_free(struct blobs *blobs);
/* Whether the address lies in the memory that the JVM has reserved for code. */
bool blobs_cover(const struct blobs *blobs, uint64_t address);
/* Returns NULL if there is no code at the address. The result is valid until the next call. */
const struct blob *blobs_find(struct runtime *runtime, const struct vm_layout *layout,
			      struct blobs *blobs, uint64_t address, int64_t now_ns);

/* A place in the bytecode of a method, which may have been inlined. */
struct scope {
	uint64_t method;
	uint32_t index;
};

/*
 * Gives the methods that the instruction at an address belongs to, the innermost first. Returns
 * their count, which is 0 if the blob does not say.
 */
size_t blob_scopes_at(const struct blob *blob, const struct vm_layout *layout, uint64_t address,
		      struct scope scopes[MOST_INLINED_FRAMES]);
