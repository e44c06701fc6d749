/* Reads references and classes of Java objects. An object may move at any garbage collection. */
#pragma once

#include "runtimes/hotspot/layout.h"

/* How this JVM stores objects. */
struct vm_objects {
	bool has_short_references, has_short_classes, has_compact_headers;
	uint64_t object_base, class_base;
	unsigned object_shift, class_shift;
};

struct vm_objects vm_objects_read(struct remote *remote, const struct vm_layout *layout);
size_t vm_reference_bytes(const struct vm_objects *objects);
/* The offset of an object's first field, if that is a reference. */
uint64_t vm_first_reference(const struct vm_objects *objects);
/* Follows the reference in a field. Gives 0 for null. */
uint64_t vm_reference_at(struct remote *remote, const struct vm_objects *objects, uint64_t field);
/* Gives the address of an object's Klass. */
uint64_t vm_class_of(struct remote *remote, const struct vm_objects *objects, uint64_t object);
