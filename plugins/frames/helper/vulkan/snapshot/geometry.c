/* Which vertices the indices refer to is known only later, so whole vertex buffers are copied. */
#include "geometry.h"

#include "frames/helper/arrays.h"

#define MOST_ATTRIBUTES 32
/* Of a larger buffer, this much is copied from the offset. */
#define LARGEST_WHOLE_BUFFER (32 * MIB)

struct attribute {
	struct array array;
	struct buffer_copy copy;
	size_t start, stride;
};

struct geometry {
	size_t draw;
	bool is_indexed;
	struct range items, instances; /* The items are vertices or indices. */
	int64_t added_to_indices;
	size_t index_bytes;
	struct buffer_copy indices;
	size_t count;
	struct attribute attributes[MOST_ATTRIBUTES];
};

static const char *name_of_mode(const struct draw *draw)
{
	static const char *const names[] = { "points",
					     "lines",
					     "line_strip",
					     "triangles",
					     "triangle_strip",
					     "triangle_fan",
					     "lines_adjacency",
					     "line_strip_adjacency",
					     "triangles_adjacency",
					     "triangle_strip_adjacency",
					     "patches" };
	const struct pipeline *pipeline = draw->point->pipeline;
	const struct vkCmdSetPrimitiveTopology *set =
		draw->bound->settings[COMMAND_vkCmdSetPrimitiveTopology];
	const VkPipelineInputAssemblyStateCreateInfo *fixed =
		pipeline->graphics->pInputAssemblyState;
	size_t mode = set && pipeline_is_dynamic(pipeline, VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY)
			      ? set->primitiveTopology
		      : fixed ? fixed->topology
			      : SIZE_MAX;
	return mode < COUNT_OF(names) ? names[mode] : "unknown";
}

/* The commands that draw several ranges have a count for each. Returns false if there are none. */
static bool read_counts(struct command command, struct geometry *geometry, bool *is_one_range)
{
	enum command_id id = command_types[command.id].original;
	const struct type *type = command_types[id].arguments;
	const void *arguments = command.arguments;
	const struct vkCmdDrawMultiEXT *many =
		arguments; /* The indexed form starts with the same members. */
	bool is_many = id == COMMAND_vkCmdDrawMultiEXT || id == COMMAND_vkCmdDrawMultiIndexedEXT;
	geometry->is_indexed =
		id == COMMAND_vkCmdDrawIndexed || id == COMMAND_vkCmdDrawMultiIndexedEXT;
	if (!is_many && !geometry->is_indexed && id != COMMAND_vkCmdDraw)
		return false;
	geometry->items.first = (int64_t)registry_read(
		type, arguments, geometry->is_indexed ? "firstIndex" : "firstVertex", 0);
	geometry->items.count =
		is_many ? 0
			: (int64_t)registry_read(
				  type, arguments,
				  geometry->is_indexed ? "indexCount" : "vertexCount", 0);
	for (uint32_t i = 0; is_many && many->pVertexInfo && i < many->drawCount; i++)
		geometry->items.count +=
			((const VkMultiDrawInfoEXT *)((const char *)many->pVertexInfo +
						      (size_t)i * many->stride))
				->vertexCount;
	geometry->instances =
		(struct range){ (int64_t)registry_read(type, arguments, "firstInstance", 0),
				(int64_t)registry_read(type, arguments, "instanceCount", 0) };
	const int32_t *shared_offset =
		id == COMMAND_vkCmdDrawMultiIndexedEXT
			? ((const struct vkCmdDrawMultiIndexedEXT *)arguments)->pVertexOffset
			: NULL;
	geometry->added_to_indices =
		shared_offset ? *shared_offset
			      : (int32_t)registry_read(type, arguments, "vertexOffset", 0);
	*is_one_range = !is_many || many->drawCount == 1;
	return true;
}

/* Types have GL's names, unless their channels differ in size. */
static const char *name_of_type(struct arena *arena, const struct format *format)
{
	static const char *const names[][3] = { { NULL, "BYTE", "UNSIGNED_BYTE" },
						{ "HALF_FLOAT", "SHORT", "UNSIGNED_SHORT" },
						{ "FLOAT", "INT", "UNSIGNED_INT" },
						{ "DOUBLE" } };
	size_t length = strlen(format->layout);
	for (size_t i = 0; length && i < COUNT_OF(names); i++) {
		char letter = format->layout[length - 1];
		const char *name = names[i][letter == 'f'                    ? 0
					    : letter == 's' || letter == 'i' ? 1
									     : 2];
		if (name && format->size_bytes == (size_t)format->channels << i &&
		    !strstr(format->layout, "10"))
			return name;
	}
	return arena_copy_text(arena, registry_name(constants_of_VkFormat, format->format).text);
}

static const char *name_of_input(struct arena *arena, const struct draw *draw, uint32_t location)
{
	for (uint32_t i = 0; i < draw->point->pipeline->stage_count; i++) {
		struct spirv code = draw_code(draw, i);
		SPIRV_EACH(at, code)
			if (draw->point->pipeline->stages[i].info.stage ==
				    VK_SHADER_STAGE_VERTEX_BIT &&
			    at.op == SpvOpVariable && operand(at, 2) == SpvStorageClassInput &&
			    spirv_decoration(code, operand(at, 1), SPIRV_NONE,
					     SpvDecorationLocation) == location &&
			    *spirv_name(code, operand(at, 1), SPIRV_NONE))
				return arena_printf(
					arena, "%.*s",
					(int)MIN(strcspn(spirv_name(code, operand(at, 1),
								    SPIRV_NONE),
							 "\t"),
						 128),
					spirv_name(code, operand(at, 1), SPIRV_NONE));
	}
	return arena_printf(arena, "location %u", location);
}

static void add_attribute(const struct recorder *recorder, const struct draw *draw,
			  struct geometry *geometry, VkVertexInputAttributeDescription input,
			  VkVertexInputBindingDescription binding)
{
	struct capture *capture = recorder->capture;
	if (input.binding != binding.binding || input.binding >= MOST_VERTEX_BUFFERS ||
	    geometry->count == MOST_ATTRIBUTES)
		return;
	struct vertex_buffer source = draw->bound->vertices[input.binding];
	const struct memory_buffer *buffer = object_find(capture->device, BUFFERS, source.buffer);
	const struct format *format = registry_format(input.format);
	VkDeviceSize from = buffer && buffer->size_bytes > LARGEST_WHOLE_BUFFER ? source.offset : 0;
	struct attribute attribute = {
		{ geometry->draw, name_of_input(&capture->memory, draw, input.location),
		  name_of_type(&capture->memory, format), format->channels, format->size_bytes,
		  (int)input.location, binding.inputRate == VK_VERTEX_INPUT_RATE_INSTANCE },
		copy_buffer(recorder, source.buffer, from, LARGEST_WHOLE_BUFFER),
		source.offset - from + input.offset,
		pipeline_is_dynamic(draw->point->pipeline,
				    VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE)
			? source.stride
			: binding.stride
	};
	if (!capture->memory.failed)
		geometry->attributes[geometry->count++] = attribute;
}

static void add_attributes(const struct recorder *recorder, const struct draw *draw,
			   struct geometry *geometry)
{
	const struct pipeline *pipeline = draw->point->pipeline;
	bool is_dynamic = pipeline_is_dynamic(pipeline, VK_DYNAMIC_STATE_VERTEX_INPUT_EXT);
	const struct vkCmdSetVertexInputEXT *set =
		is_dynamic ? draw->bound->settings[COMMAND_vkCmdSetVertexInputEXT] : NULL;
	const VkPipelineVertexInputStateCreateInfo *fixed =
		is_dynamic ? NULL : pipeline->graphics->pVertexInputState;
	for (uint32_t i = 0; fixed && fixed->pVertexAttributeDescriptions &&
			     i < fixed->vertexAttributeDescriptionCount;
	     i++)
		for (uint32_t j = 0;
		     fixed->pVertexBindingDescriptions && j < fixed->vertexBindingDescriptionCount;
		     j++)
			add_attribute(recorder, draw, geometry,
				      fixed->pVertexAttributeDescriptions[i],
				      fixed->pVertexBindingDescriptions[j]);
	for (uint32_t i = 0; set && i < set->vertexAttributeDescriptionCount; i++)
		for (uint32_t j = 0; j < set->vertexBindingDescriptionCount; j++) {
			const VkVertexInputAttributeDescription2EXT *input =
				&set->pVertexAttributeDescriptions[i];
			const VkVertexInputBindingDescription2EXT *binding =
				&set->pVertexBindingDescriptions[j];
			add_attribute(
				recorder, draw, geometry,
				(VkVertexInputAttributeDescription){ input->location,
								     input->binding, input->format,
								     input->offset },
				(VkVertexInputBindingDescription){
					binding->binding, binding->stride, binding->inputRate });
		}
}

const struct geometry *geometry_copy(const struct recorder *recorder, struct draw *draw)
{
	struct geometry geometry = { .draw = recorder->capture->snapshot->draws };
	const struct vkCmdBindIndexBuffer *indices = draw->bound->indices;
	bool is_one_range;
	buffer_printf(&draw->line, "\tmode=%s", name_of_mode(draw));
	if (!read_counts(draw->command, &geometry, &is_one_range))
		return NULL;
	buffer_printf(&draw->line, "\t%s=%" PRId64 "\tinstances=%" PRId64,
		      geometry.is_indexed ? "indices" : "vertices", geometry.items.count,
		      geometry.instances.count);
	if (!is_one_range || !geometry.items.count || (geometry.is_indexed && !indices))
		return NULL;
	if (geometry.is_indexed) {
		geometry.index_bytes = indices->indexType == VK_INDEX_TYPE_UINT16   ? 2
				       : indices->indexType == VK_INDEX_TYPE_UINT32 ? 4
										    : 1;
		geometry.indices = copy_buffer(recorder, indices->buffer,
					       indices->offset + (size_t)geometry.items.first *
									 geometry.index_bytes,
					       (size_t)geometry.items.count * geometry.index_bytes);
	}
	add_attributes(recorder, draw, &geometry);
	return arena_copy(&recorder->capture->memory, &geometry,
			  offsetof(struct geometry, attributes) +
				  geometry.count * sizeof(*geometry.attributes));
}

void geometry_finish(struct snapshot *snapshot, const struct geometry *geometry,
		     struct buffer *line)
{
	struct range vertices = geometry->items;
	snapshot->arrays = 0;
	if (geometry->is_indexed) {
		bool is_whole = geometry->indices.size_bytes ==
				(size_t)vertices.count * geometry->index_bytes;
		vertices = arrays_write_indices(
			snapshot, geometry->draw, geometry->index_bytes, vertices.count,
			is_whole ? geometry->indices.bytes : NULL, geometry->index_bytes > 1);
		vertices.first += geometry->added_to_indices;
		if (vertices.count)
			buffer_printf(line, "\tvertices=%" PRId64, vertices.count);
	}
	for (const struct attribute *each = geometry->attributes;
	     each < geometry->attributes + geometry->count; each++) {
		struct range range = each->array.is_per_instance ? geometry->instances : vertices;
		if (range.count <= 0 || range.first < 0)
			continue;
		size_t start = each->start + (size_t)range.first * each->stride;
		bool is_there =
			each->copy.bytes &&
			start + (size_t)(range.count - 1) * each->stride + each->array.item_bytes <=
				each->copy.size_bytes;
		snapshot->omitted_contents += each->copy.bytes && !is_there;
		arrays_write(snapshot, &each->array, range,
			     is_there ? each->copy.bytes + start : NULL, each->stride);
	}
}
