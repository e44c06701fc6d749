/*
 * A mock of KGSL's counter ioctls, for LD_PRELOAD. The variable CHIP is the chip's id. If GATED is
 * set, reading is refused. If FULL is set, no counter is free. Each read creates the file `asked`,
 * and adds 100 * group + countable to every reserved counter.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct entry {
	uint32_t group, countable;
	uint64_t value;
};

struct property {
	uint32_t type;
	uint32_t *info;
	size_t size;
};

struct reading {
	struct entry *entries;
	uint32_t count;
};

static bool reserved[0x40][128];
static uint64_t reads;

static int get_property(const struct property *property)
{
	const char *chip = getenv("CHIP");
	if (!chip || property->type != 1 || property->size != 40)
		return EINVAL;
	property->info[1] = (uint32_t)strtoul(chip, NULL, 16);
	return 0;
}

static int reserve(const uint32_t *request)
{
	if (getenv("FULL"))
		return EBUSY;
	reserved[request[0]][request[1]] = true;
	return 0;
}

static int read_counters(const struct reading *reading)
{
	close(creat("asked", 0666));
	if (getenv("GATED"))
		return EPERM;
	reads++;
	for (struct entry *at = reading->entries; at < reading->entries + reading->count; at++)
		at->value = reserved[at->group][at->countable]
				    ? reads * (100 * at->group + at->countable)
				    : 0;
	return reading->count && reading->count <= 100 ? 0 : EINVAL;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;
	va_start(arguments, request);
	void *argument = va_arg(arguments, void *);
	va_end(arguments);
	if (_IOC_TYPE(request) != 0x09)
		return (int)syscall(SYS_ioctl, fd, request, argument);
	errno = request == 0xC0180902   ? get_property(argument)
		: request == 0xC0140938 ? reserve(argument)
		: request == 0xC018093B ? read_counters(argument)
					: ENOTTY;
	return errno ? -1 : 0;
}
