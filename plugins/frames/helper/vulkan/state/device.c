#include "device.h"

#define MOST_DISPATCHED 256
#define MOST_SHARED_BYTES (256 * MIB)

static struct {
	const void *key;
	void *state;
} dispatched[MOST_DISPATCHED];

static size_t dispatch_index(const void *key)
{
	size_t at = 0;
	while (at < MOST_DISPATCHED &&
	       __atomic_load_n(&dispatched[at].key, __ATOMIC_RELAXED) != key)
		at++;
	return at;
}

bool dispatch_add(const void *handle, void *state)
{
	static pthread_mutex_t lock;
	LOCK_FOR_BLOCK(&lock);
	size_t at = dispatch_index(NULL);
	if (at == MOST_DISPATCHED)
		return false;
	dispatched[at].state = state;
	__atomic_store_n(&dispatched[at].key, *(const void *const *)handle, __ATOMIC_RELEASE);
	return true;
}

void dispatch_remove(const void *handle)
{
	__atomic_store_n(&dispatched[dispatch_index(*(const void *const *)handle)].key, NULL,
			 __ATOMIC_RELEASE);
}

void *dispatch_find(const void *handle)
{
	size_t at = handle ? dispatch_index(*(const void *const *)handle) : MOST_DISPATCHED;
	return at < MOST_DISPATCHED ? dispatched[at].state : NULL;
}

void *object_find(const struct device *device, enum object_kind kind, const void *handle)
{
	return map_pointer(&device->objects[kind], (uintptr_t)handle);
}

void object_remove(struct device *device, enum object_kind kind, const void *handle)
{
	struct object *object = object_find(device, kind, handle);
	if (!object)
		return;
	map_remove(&device->objects[kind], (uintptr_t)handle);
	if (object->parent)
		map_remove(&object->parent->children, (uintptr_t)handle);
	MAP_EACH_POINTER(struct object, child, &object->children)
		object_remove(device, child->kind, child->handle);
	if (object->release)
		object->release(device, object);
	map_free(&object->children);
	arena_free(&object->memory);
	free(object);
}

void object_forget(struct device *device, enum object_kind kind, const void *handle)
{
	LOCK_FOR_BLOCK(&device->lock);
	object_remove(device, kind, handle);
}

void *object_add(struct device *device, enum object_kind kind, void *handle, size_t size_bytes,
		 struct object *parent)
{
	object_remove(device, kind, handle);
	struct object *object =
		handle ? map_find_or_allocate(&device->objects[kind], (uintptr_t)handle, size_bytes)
		       : NULL;
	if (!object)
		return NULL;
	*object = (struct object){ kind, handle, .number = ++device->last_number[kind] };
	if (parent && map_set_pointer(&parent->children, (uintptr_t)handle, object))
		object->parent = parent;
	return object;
}

const struct shared_bytes *device_share(struct device *device, const void *data, size_t size_bytes)
{
	uint64_t key = hash_bytes(0, data, size_bytes);
	struct shared_bytes *shared = map_pointer(&device->shared, key);
	if (shared || device->shared_bytes + size_bytes > MOST_SHARED_BYTES ||
	    !(shared = map_find_or_allocate(&device->shared, key, sizeof(*shared) + size_bytes)))
		return shared;
	device->shared_bytes += shared->size_bytes = size_bytes;
	memcpy(shared->data, data, size_bytes);
	return shared;
}

void device_clear(struct device *device)
{
	for (enum object_kind kind = 0; kind < KIND_COUNT; kind++) {
		MAP_EACH_POINTER(struct object, object, &device->objects[kind])
			object_remove(device, kind, object->handle);
		map_free(&device->objects[kind]);
	}
	map_free_pointers(&device->shared);
}
