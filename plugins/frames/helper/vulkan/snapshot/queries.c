#include "queries.h"

#define MOST_OFFERED_COUNTERS 512

/* The frame runs only once, so we take the first counters that can be read in one run. */
static void choose_counters(struct capture *capture, struct queries *queries,
			    VkQueryPoolPerformanceCreateInfoKHR *chosen, uint32_t *indices)
{
	const struct device *device = capture->device;
	uint32_t count = MOST_OFFERED_COUNTERS;
	SCOPED_FREE VkPerformanceCounterKHR *kinds = array_new(count, sizeof(*kinds));
	SCOPED_FREE VkPerformanceCounterDescriptionKHR *descriptions =
		array_new(count, sizeof(*descriptions));
	for (uint32_t i = 0; kinds && descriptions && i < count; i++) {
		kinds[i].sType = VK_STRUCTURE_TYPE_PERFORMANCE_COUNTER_KHR;
		descriptions[i].sType = VK_STRUCTURE_TYPE_PERFORMANCE_COUNTER_DESCRIPTION_KHR;
	}
	if (!kinds || !descriptions ||
	    device->instance->vk.EnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR(
		    device->physical, chosen->queueFamilyIndex, &count, kinds, descriptions) <
		    VK_SUCCESS)
		return;
	for (uint32_t i = 0; i < count && queries->counter_count < MOST_COUNTERS; i++) {
		uint32_t runs = 0;
		indices[queries->counter_count] = i;
		chosen->counterIndexCount = queries->counter_count + 1;
		device->instance->vk.GetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR(
			device->physical, chosen, &runs);
		if (runs != 1 || kinds[i].scope == VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_BUFFER_KHR)
			continue;
		queries->counter_kinds[queries->counter_count] = kinds[i];
		queries->counter_names[queries->counter_count++] =
			arena_copy_text(&capture->memory, descriptions[i].name);
	}
	chosen->counterIndexCount = queries->counter_count =
		capture->memory.failed ? 0 : queries->counter_count;
}

struct queries *queries_new(struct capture *capture, struct batch *batch, size_t draws,
			    VkCommandBuffer *setup)
{
	const struct device *device = capture->device;
	const VkQueueFamilyProperties *family = &device->families[batch->family];
	const VkAcquireProfilingLockInfoKHR lock = {
		.sType = VK_STRUCTURE_TYPE_ACQUIRE_PROFILING_LOCK_INFO_KHR
	};
	struct queries *queries = arena_new(&capture->memory, sizeof(*queries));
	uint32_t indices[MOST_COUNTERS];
	VkQueryPoolPerformanceCreateInfoKHR chosen = {
		VK_STRUCTURE_TYPE_QUERY_POOL_PERFORMANCE_CREATE_INFO_KHR, NULL, batch->family, 0,
		indices
	};
	if (queries && device->has_counters && !capture->snapshot->is_brief)
		choose_counters(capture, queries, &chosen, indices);
	batch->has_profiling_lock =
		chosen.counterIndexCount &&
		device->vk.AcquireProfilingLockKHR(device->handle, &lock) == VK_SUCCESS;
	if (chosen.counterIndexCount && !batch->has_profiling_lock)
		parts_note(capture->snapshot,
			   "The driver has counters, but refused to start them.");
	if (!queries || !(*setup = batch_begin_buffer(batch)))
		return NULL;
	uint32_t count = queries->capacity = (uint32_t)CLAMP(draws, 1, MOST_DRAWS);
	if ((queries->valid_bits = family->timestampValidBits))
		queries->times = batch_add_queries(
			batch, *setup,
			(VkQueryPoolCreateInfo){ .queryType = VK_QUERY_TYPE_TIMESTAMP, 2 * count });
	if (device->has_statistics && family->queueFlags & VK_QUEUE_GRAPHICS_BIT)
		queries->statistics = batch_add_queries(
			batch, *setup,
			(VkQueryPoolCreateInfo){
				.queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS,
				count,
				VK_QUERY_PIPELINE_STATISTIC_VERTEX_SHADER_INVOCATIONS_BIT |
					VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT });
	if (batch->has_profiling_lock)
		queries->counters = batch_add_queries(
			batch, *setup,
			(VkQueryPoolCreateInfo){ .pNext = &chosen,
						 .queryType = VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR,
						 count });
	return device->vk.EndCommandBuffer(*setup) == VK_SUCCESS ? queries : NULL;
}

struct measurement queries_start(const struct recorder *recorder, struct queries *queries,
				 bool has_statistics)
{
	const struct device *device = recorder->batch->device;
	if (queries->used == queries->capacity)
		return (struct measurement){ 0 };
	struct measurement measurement = { queries, queries->used++,
					   has_statistics && queries->statistics };
	if (queries->counters)
		device->vk.CmdBeginQuery(recorder->buffer, queries->counters, measurement.index, 0);
	if (measurement.has_statistics)
		device->vk.CmdBeginQuery(recorder->buffer, queries->statistics, measurement.index,
					 0);
	if (queries->times)
		timing_write(device, recorder->buffer, queries->times, 2 * measurement.index);
	return measurement;
}

void queries_stop(const struct recorder *recorder, struct measurement measurement)
{
	const struct device *device = recorder->batch->device;
	const struct queries *queries = measurement.queries;
	if (queries && queries->times)
		timing_write(device, recorder->buffer, queries->times, 2 * measurement.index + 1);
	if (queries && measurement.has_statistics)
		device->vk.CmdEndQuery(recorder->buffer, queries->statistics, measurement.index);
	if (queries && queries->counters)
		device->vk.CmdEndQuery(recorder->buffer, queries->counters, measurement.index);
}

static void write_counters(struct capture *capture, struct measurement measurement, size_t draw)
{
	/* These are in the order of VkPerformanceCounterUnitKHR. */
	static const char *const units[] = { "",   " %", " ns", " bytes", " bytes/s", " K",
					     " W", " V", " A",  " Hz",    " cycles" };
	const struct device *device = capture->device;
	const struct queries *queries = measurement.queries;
	VkPerformanceCounterResultKHR results[MOST_COUNTERS];
	size_t size_bytes = queries->counter_count * sizeof(*results);
	if (device->vk.GetQueryPoolResults(device->handle, queries->counters, measurement.index, 1,
					   size_bytes, results, size_bytes, 0) != VK_SUCCESS)
		return;
	for (uint32_t i = 0; i < queries->counter_count; i++) {
		const VkPerformanceCounterResultKHR *result = &results[i];
		const double by_storage[] = { result->int32,   (double)result->int64,
					      result->uint32,  (double)result->uint64,
					      result->float32, result->float64 };
		VkPerformanceCounterKHR kind = queries->counter_kinds[i];
		if (kind.storage < COUNT_OF(by_storage))
			parts_add_value(capture->snapshot, queries->counter_names[i], "%.15g%s",
					by_storage[kind.storage],
					kind.unit < COUNT_OF(units) ? units[kind.unit] : "");
	}
	parts_end_values(capture->snapshot, "counter", "draw", draw);
}

static bool read_two(const struct device *device, VkQueryPool pool, uint32_t first, uint32_t count,
		     uint64_t *two)
{
	return pool && device->vk.GetQueryPoolResults(
			       device->handle, pool, first, count, 2 * sizeof(*two), two,
			       2 * sizeof(*two) / count, VK_QUERY_RESULT_64_BIT) == VK_SUCCESS;
}

uint64_t queries_write(struct capture *capture, struct measurement measurement, size_t draw,
		       struct buffer *line)
{
	const struct device *device = capture->device;
	const struct queries *queries = measurement.queries;
	uint64_t two[2];
	if (queries && queries->counters)
		write_counters(capture, measurement, draw);
	if (queries && measurement.has_statistics &&
	    read_two(device, queries->statistics, measurement.index, 1, two))
		buffer_printf(line,
			      "\tvertex_invocations=%" PRIu64 "\tfragment_invocations=%" PRIu64,
			      two[0], two[1]);
	if (!queries || !read_two(device, queries->times, 2 * measurement.index, 2, two))
		return 0;
	uint64_t gpu_ns =
		(uint64_t)((double)((two[1] - two[0]) & UINT64_MAX >> (64 - queries->valid_bits)) *
			   device->properties.limits.timestampPeriod);
	buffer_printf(line, "\tgpu_ns=%" PRIu64, gpu_ns);
	return gpu_ns;
}
