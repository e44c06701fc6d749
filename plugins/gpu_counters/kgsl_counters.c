/* Reserves Adreno's hardware counters, reads them, and works out ratios per vertex and fragment. */
#include "kgsl_counters.h"

#include <sys/ioctl.h>

#include "base/system.h"

/* These structs are the arguments of KGSL's ioctls. */
struct property {
	uint32_t type;
	void *value;
	size_t size_bytes;
};

struct reservation {
	uint32_t group, countable, offset, offset_high, pad;
};

struct counter_read {
	struct counter_entry *entries;
	uint32_t count, pad[2];
};

#define GET_PROPERTY _IOWR(0x09, 0x02, struct property)
#define RESERVE _IOWR(0x09, 0x38, struct reservation)
#define READ _IOWR(0x09, 0x3b, struct counter_read)
#define DEVICE_INFO 1

enum {
	/* The groups of counters, as KGSL numbers them. */
	PC = 2,
	HLSQ = 4,
	TP = 9,
	SP = 0x0a,
	BINNING_PC = 0x2d,
	BINNING_SP = 0x31
};

enum quantity {
	VERTEX_TEXTURES,
	VERTEX_EFU,
	VERTEX_ALU,
	FRAGMENT_EFU,
	FRAGMENT_FULL,
	FRAGMENT_HALF,
	VERTICES,
	QUADS,
	PIXELS,
	TEXELS,
	QUANTITIES
};

/*
 * A countable is KGSL's word for a hardware event. Generation 0 means that both generations have
 * the countable. All the rows of one quantity are added up.
 */
static const struct countable {
	enum quantity quantity;
	int generation;
	uint32_t group, number;
} countables[] = {
	{ VERTEX_TEXTURES, 0, SP, 33 },
	{ VERTEX_EFU, 0, SP, 34 },
	{ VERTEX_ALU, 0, SP, 35 },
	{ FRAGMENT_EFU, 0, SP, 39 },
	{ FRAGMENT_FULL, 0, SP, 40 },
	{ FRAGMENT_HALF, 0, SP, 41 },
	{ TEXELS, 0, TP, 10 },
	{ VERTICES, 6, PC, 26 },
	{ QUADS, 6, HLSQ, 8 },
	{ VERTICES, 7, PC, 25 },
	{ QUADS, 7, SP, 99 },
	{ PIXELS, 7, SP, 101 },
	{ VERTEX_TEXTURES, 7, BINNING_SP, 33 },
	{ VERTEX_EFU, 7, BINNING_SP, 34 },
	{ VERTEX_ALU, 7, BINNING_SP, 35 },
	{ VERTICES, 7, BINNING_PC, 25 },
};

static bool applies(const struct countable *countable, int generation)
{
	return !countable->generation || countable->generation == generation;
}

/* The top byte of the chip's id is its generation, except that later 7xx chips have 0x43. */
static int generation_of(int fd)
{
	uint32_t info[10] = { 0 };
	if (ioctl(fd, GET_PROPERTY, &(struct property){ DEVICE_INFO, info, sizeof(info) }) != 0)
		return -errno;
	uint32_t top = info[1] >> 24;
	return top == 6 ? 6 : top == 7 || top == 0x43 ? 7 : -ENOTSUP;
}

/*
 * A counter that has not been reserved reads as 0 without any error, which would falsify the
 * ratios. So the function fails unless it can reserve all of the counters.
 */
static int reserve(struct shader_counters *counters)
{
	counters->fd = open(counters->path, O_RDWR | O_CLOEXEC);
	counters->generation = counters->fd < 0 ? -errno : generation_of(counters->fd);
	for (const struct countable *at = countables;
	     counters->generation > 0 && at < countables + COUNT_OF(countables); at++) {
		if (!applies(at, counters->generation))
			continue;
		struct reservation request = { at->group, .countable = at->number };
		if (ioctl(counters->fd, RESERVE, &request) != 0)
			return -errno;
		counters->entries[counters->count++] =
			(struct counter_entry){ at->group, at->number, 0 };
	}
	return counters->generation < 0 ? counters->generation : 0;
}

static void put_ratio(struct round *round, const struct device *device, const char *name,
		      double count, double per)
{
	device_put(round, device, name, "", per > 0 ? count / per : NAN);
}

static void put_ratios(struct round *round, const struct device *device, int generation,
		       const double *sums)
{
	double vertices = sums[VERTICES] / (generation == 7 ? 4 : 1);
	put_ratio(round, device, "ALU per fragment", sums[FRAGMENT_FULL] + sums[FRAGMENT_HALF] / 2,
		  sums[QUADS]);
	put_ratio(round, device, "EFU per fragment", sums[FRAGMENT_EFU], sums[QUADS]);
	put_ratio(round, device, "textures per fragment", sums[TEXELS],
		  generation == 7 ? sums[PIXELS] : 4 * sums[QUADS]);
	put_ratio(round, device, "ALU per vertex", sums[VERTEX_ALU], vertices);
	put_ratio(round, device, "EFU per vertex", sums[VERTEX_EFU], vertices);
	put_ratio(round, device, "textures per vertex", sums[VERTEX_TEXTURES], vertices);
}

void shader_counters_read(struct round *round, const struct device *device,
			  struct shader_counters *counters)
{
	int err = counters->fd < 0 && !counters->failed ? reserve(counters) : 0;
	if (err) {
		round_note(round,
			   "Adreno's shader counters are missing (%s); they need a 6xx or 7xx, %s, "
			   "and no other profiler.",
			   strerror(-err), counters->path);
		file_close(&counters->fd);
		counters->failed = true;
	}
	struct counter_entry before[MOST_COUNTABLES];
	memcpy(before, counters->entries, sizeof(before));
	bool had_values = counters->has_values;
	struct counter_read request = { counters->entries, .count = counters->count };
	counters->has_values = !counters->failed && ioctl(counters->fd, READ, &request) == 0;
	if (!counters->has_values && !counters->failed)
		round_note(round,
			   "Adreno's shader counters cannot be read (%s); as root, run `echo 1 "
			   ">%s/perfcounter`.",
			   strerror(errno), device->folder);

	double sums[QUANTITIES] = { 0 };
	size_t entry = 0;
	for (const struct countable *at = countables;
	     had_values && counters->has_values && at < countables + COUNT_OF(countables); at++)
		if (applies(at, counters->generation)) {
			uint64_t value = counters->entries[entry].value;
			sums[at->quantity] += value >= before[entry].value
						      ? (double)(value - before[entry].value)
						      : NAN;
			entry++;
		}
	put_ratios(round, device, counters->generation, sums);
}
