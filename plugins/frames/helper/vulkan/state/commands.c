#include "commands.h"

struct command_pool {
	struct object object;
	uint32_t family;
};

static uint64_t freed_buffers;

/* A thread records into the same buffer many times in a row, and then needs no lock. */
static struct command_buffer *buffer_of(VkCommandBuffer handle)
{
	static _Thread_local struct {
		VkCommandBuffer handle;
		struct command_buffer *buffer;
		uint64_t freed_buffers;
	} last;
	uint64_t freed = __atomic_load_n(&freed_buffers, __ATOMIC_ACQUIRE);
	if (last.handle != handle || last.freed_buffers != freed || !last.buffer) {
		struct device *device = dispatch_find(handle);
		LOCK_FOR_BLOCK(&device->lock);
		last.handle = handle;
		last.buffer = object_find(device, COMMAND_BUFFERS, handle);
		last.freed_buffers = freed;
	}
	return last.buffer;
}

static void hold_layout(struct command_buffer *buffer, VkPipelineLayout handle)
{
	if (map_find(&buffer->layouts, (uintptr_t)handle))
		return;
	LOCK_FOR_BLOCK(&buffer->device->lock);
	struct map_slot *slot = map_insert(&buffer->layouts, (uintptr_t)handle);
	if (slot)
		slot->pointer = pipeline_layout_hold(buffer->device, handle);
}

static void keep(struct command_buffer *buffer, enum command_id id, const void *arguments)
{
	struct copier copier = { .arena = &buffer->object.memory };
	struct command command = { id,
				   registry_copy(&copier, command_types[id].arguments, arguments) };
	if (!command.arguments || !VEC_PUSH(&buffer->commands, command) || copier.is_incomplete)
		buffer->obstacle = command_types[id].name;
	id = command_types[id].original;
	if (id == COMMAND_vkCmdBindDescriptorSets)
		hold_layout(buffer, ((const struct vkCmdBindDescriptorSets *)arguments)->layout);
	else if (id == COMMAND_vkCmdPushConstants)
		hold_layout(buffer, ((const struct vkCmdPushConstants *)arguments)->layout);
	else if (id == PUSH_DESCRIPTORS)
		hold_layout(buffer, ((const push_descriptors *)arguments)->layout);
}

/* The size of the data is known only from the template, so the command is kept as plain writes. */
static void keep_template(struct command_buffer *buffer, const push_with_template *push)
{
	pthread_mutex_lock(&buffer->device->lock);
	struct template_writes all = template_expand(buffer->device, push->descriptorUpdateTemplate,
						     push->pData, &buffer->object.memory);
	pthread_mutex_unlock(&buffer->device->lock);
	if (all.writes && buffer->device->commands[COMMAND_vkCmdPushDescriptorSetKHR])
		keep(buffer, COMMAND_vkCmdPushDescriptorSetKHR,
		     &(push_descriptors){ NULL, all.bind_point, push->layout, push->set, all.count,
					  all.writes });
	else
		buffer->obstacle = command_types[PUSH_WITH_TEMPLATE].name;
}

VkResult commands_take(VkCommandBuffer handle, enum command_id id, const void *arguments)
{
	struct command_buffer *buffer = buffer_of(handle);
	if (!buffer)
		return command_types[id].call(
			((struct device *)dispatch_find(handle))->commands[id], handle, arguments);
	if (command_types[id].original == PUSH_WITH_TEMPLATE)
		keep_template(buffer, arguments);
	else
		keep(buffer, id, arguments);
	if (!pass_begins_with(id))
		return timer_record(buffer->device, &buffer->timer, handle, id, arguments, NULL);
	pthread_mutex_lock(&buffer->device->lock);
	struct pass pass = pass_of(buffer->device, id, arguments);
	pthread_mutex_unlock(&buffer->device->lock);
	return timer_record(buffer->device, &buffer->timer, handle, id, arguments, &pass);
}

/*
 * A command that is newer than our registry cannot be copied, but we must notice that it was used.
 * Its hook passes on everything that can hold an argument: the registers, and some of the stack.
 */
#define EIGHT(type, name)                                                                   \
	type name##0, type name##1, type name##2, type name##3, type name##4, type name##5, \
		type name##6, type name##7
#define ANY_PARAMETERS \
	VkCommandBuffer handle, EIGHT(uint64_t, a), EIGHT(uint64_t, b), EIGHT(double, c)
#define ANY_ARGUMENTS handle, EIGHT(, a), EIGHT(, b), EIGHT(, c)
typedef uint64_t any_command(ANY_PARAMETERS);

static char unknown_names[MOST_UNKNOWN_COMMANDS][64];

__attribute__((noinline)) static any_command *on_unknown(VkCommandBuffer handle, size_t index)
{
	struct command_buffer *buffer = buffer_of(handle);
	if (buffer)
		buffer->obstacle = unknown_names[index];
	return (any_command *)(void *)((struct device *)dispatch_find(handle))
		->unknown_commands[index];
}

// clang-format off
#define OCTAL(X, high) X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define SIXTY_FOUR(X, high) OCTAL(X, high##0) OCTAL(X, high##1) OCTAL(X, high##2) OCTAL(X, high##3) \
	OCTAL(X, high##4) OCTAL(X, high##5) OCTAL(X, high##6) OCTAL(X, high##7)
#define UNKNOWN_HOOK(index) \
	static uint64_t unknown_##index(ANY_PARAMETERS) { return on_unknown(handle, index)(ANY_ARGUMENTS); }
#define UNKNOWN_ENTRY(index) unknown_##index,
SIXTY_FOUR(UNKNOWN_HOOK, 00) SIXTY_FOUR(UNKNOWN_HOOK, 01)
static any_command *const unknown_hooks[] = { SIXTY_FOUR(UNKNOWN_ENTRY, 00) SIXTY_FOUR(UNKNOWN_ENTRY, 01) };
// clang-format on

PFN_vkVoidFunction commands_hook(struct device *device, const char *name, PFN_vkVoidFunction next)
{
	static pthread_mutex_t lock;
	for (const struct command_type *type = command_types; type->name; type++)
		if (strcmp(type->name, name) == 0)
			return type->hook;
	LOCK_FOR_BLOCK(&lock);
	for (size_t i = 0; i < MOST_UNKNOWN_COMMANDS; i++)
		if (!unknown_names[i][0] ||
		    strncmp(unknown_names[i], name, sizeof(unknown_names[i]) - 1) == 0) {
			snprintf(unknown_names[i], sizeof(unknown_names[i]), "%s", name);
			device->unknown_commands[i] = next;
			return (PFN_vkVoidFunction)(void *)unknown_hooks[i];
		}
	device->has_unseen_commands = true;
	return next;
}

static void clear(struct device *device, struct command_buffer *buffer)
{
	timer_on_reuse(device, &buffer->timer, true);
	MAP_EACH(slot, &buffer->layouts)
		pipeline_layout_drop(device, slot->pointer);
	map_free(&buffer->layouts);
	arena_free(&buffer->object.memory);
	buffer->object.memory = (struct arena){ 0 };
	buffer->commands.count = 0;
	buffer->obstacle = NULL;
}

static void release(struct device *device, struct object *object)
{
	struct command_buffer *buffer = (struct command_buffer *)object;
	__atomic_add_fetch(&freed_buffers, 1, __ATOMIC_RELEASE);
	clear(device, buffer);
	timer_free(device, &buffer->timer);
	VEC_FREE(&buffer->commands);
}

static VkResult create_pool(VkDevice handle, const VkCommandPoolCreateInfo *info,
			    const VkAllocationCallbacks *allocator, VkCommandPool *made)
{
	struct device *device = dispatch_find(handle);
	VkResult result = device->vk.CreateCommandPool(handle, info, allocator, made);
	LOCK_FOR_BLOCK(&device->lock);
	bool is_known = result == VK_SUCCESS && info->queueFamilyIndex < MOST_FAMILIES &&
			!(info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT);
	struct command_pool *pool =
		is_known ? object_add(device, COMMAND_POOLS, *made, sizeof(*pool), NULL) : NULL;
	if (pool)
		pool->family = info->queueFamilyIndex;
	return result;
}

static VkResult reset_pool(VkDevice handle, VkCommandPool object, VkCommandPoolResetFlags flags)
{
	struct device *device = dispatch_find(handle);
	VkResult result = device->vk.ResetCommandPool(handle, object, flags);
	LOCK_FOR_BLOCK(&device->lock);
	const struct object *pool = object_find(device, COMMAND_POOLS, object);
	if (pool)
		MAP_EACH_POINTER(struct command_buffer, buffer, &pool->children)
			clear(device, buffer);
	return result;
}

static VkResult allocate_buffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
				 VkCommandBuffer *made)
{
	struct device *device = dispatch_find(handle);
	VkResult result = device->vk.AllocateCommandBuffers(handle, info, made);
	LOCK_FOR_BLOCK(&device->lock);
	struct command_pool *pool = object_find(device, COMMAND_POOLS, info->commandPool);
	for (uint32_t i = 0; result == VK_SUCCESS && pool && i < info->commandBufferCount; i++) {
		struct command_buffer *buffer = object_add(device, COMMAND_BUFFERS, made[i],
							   sizeof(*buffer), &pool->object);
		if (!buffer)
			continue;
		buffer->object.release = release;
		buffer->device = device;
		buffer->family = pool->family;
		if (info->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY)
			buffer->timer.valid_bits =
				device->families[pool->family].timestampValidBits;
	}
	return result;
}

static void free_buffers(VkDevice handle, VkCommandPool pool, uint32_t count,
			 const VkCommandBuffer *buffers)
{
	struct device *device = dispatch_find(handle);
	for (uint32_t i = 0; i < count; i++)
		object_forget(device, COMMAND_BUFFERS, buffers[i]);
	device->vk.FreeCommandBuffers(handle, pool, count, buffers);
}

static struct device *start_over(VkCommandBuffer handle)
{
	struct device *device = dispatch_find(handle);
	LOCK_FOR_BLOCK(&device->lock);
	struct command_buffer *buffer = object_find(device, COMMAND_BUFFERS, handle);
	if (buffer)
		clear(device, buffer);
	return device;
}

static VkResult begin_buffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
	return start_over(handle)->vk.BeginCommandBuffer(handle, info);
}

static VkResult reset_buffer(VkCommandBuffer handle, VkCommandBufferResetFlags flags)
{
	return start_over(handle)->vk.ResetCommandBuffer(handle, flags);
}

DESTROY_HOOK(pool, CommandPool, COMMAND_POOLS)

const struct hook command_buffer_hooks[] = {
	HOOK(CreateCommandPool, create_pool),   HOOK(ResetCommandPool, reset_pool),
	HOOK(DestroyCommandPool, destroy_pool), HOOK(AllocateCommandBuffers, allocate_buffers),
	HOOK(FreeCommandBuffers, free_buffers), HOOK(BeginCommandBuffer, begin_buffer),
	HOOK(ResetCommandBuffer, reset_buffer), { 0 },
};
