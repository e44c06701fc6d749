/* A short reference or class has 32 bits, which are shifted and added to a base. */
#include "runtimes/hotspot/objects.h"

#define HEADER_BYTES 8
#define CLASS_BIT_IN_COMPACT_HEADER 42

struct vm_objects vm_objects_read(struct remote *remote, const struct vm_layout *layout)
{
	return (struct vm_objects){
		vm_flag(remote, layout, "UseCompressedOops", false),
		vm_flag(remote, layout, "UseCompressedClassPointers", true),
		layout->version >= 24 && vm_flag(remote, layout, "UseCompactObjectHeaders", false),
		vm_read(remote, 0, layout->object_base),
		vm_read(remote, 0, layout->class_base),
		vm_read(remote, 0, layout->object_shift) % 32,
		vm_read(remote, 0, layout->class_shift) % 32
	};
}

size_t vm_reference_bytes(const struct vm_objects *objects)
{
	return objects->has_short_references ? sizeof(uint32_t) : sizeof(uint64_t);
}

uint64_t vm_first_reference(const struct vm_objects *objects)
{
	size_t class_bytes = objects->has_compact_headers ? 0
			     : objects->has_short_classes ? sizeof(uint32_t)
							  : sizeof(uint64_t);
	return roundup(HEADER_BYTES + class_bytes, vm_reference_bytes(objects));
}

uint64_t vm_reference_at(struct remote *remote, const struct vm_objects *objects, uint64_t field)
{
	uint64_t value = remote_number(remote, field, vm_reference_bytes(objects));
	return value && objects->has_short_references
		       ? objects->object_base + (value << objects->object_shift)
		       : value;
}

uint64_t vm_class_of(struct remote *remote, const struct vm_objects *objects, uint64_t object)
{
	if (!objects->has_short_classes)
		return remote_word(remote, object + HEADER_BYTES);
	uint64_t value = objects->has_compact_headers
				 ? remote_word(remote, object) >> CLASS_BIT_IN_COMPACT_HEADER
				 : (uint32_t)remote_int(remote, object + HEADER_BYTES);
	return value ? objects->class_base + (value << objects->class_shift) : 0;
}
