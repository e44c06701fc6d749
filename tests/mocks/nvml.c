/*
 * A mock of libnvidia-ml.so.1 with two boards, of which the first has GPM metrics. The file `nvml`
 * in the current folder has five numbers: the error of nvmlInit, board 0's utilisation, the error
 * of board 0's queries (-1 makes them hang), the pid that uses the board, and whether the driver
 * counts samples that it has not written. Each query of board N creates the file `asked-N`.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
	INVALID_ARGUMENT = 2,
	NOT_SUPPORTED = 3,
	NOT_FOUND = 6,
	WRONG_VERSION = 25
};
enum {
	INIT_ERROR,
	PERCENT,
	QUERY_ERROR,
	PID,
	OVERCOUNTS
};

struct board {
	uint32_t index;
};

static struct board boards[] = { { 0 }, { 1 } };

static int setting(int index)
{
	char text[128] = "";
	int fd = open("nvml", O_RDONLY);
	if (read(fd, text, sizeof(text) - 1) <= 0)
		abort();
	close(fd);
	char *at = text;
	while (index--)
		strtol(at, &at, 10);
	return (int)strtol(at, NULL, 10);
}

static int answer(const struct board *board)
{
	close(creat(board->index ? "asked-1" : "asked-0", 0666));
	while (!board->index && setting(QUERY_ERROR) < 0)
		usleep(10000);
	return board->index ? 0 : setting(QUERY_ERROR);
}

static uint64_t now_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

int nvmlInit_v2(void)
{
	return setting(INIT_ERROR);
}

int nvmlShutdown(void)
{
	return 0;
}

int nvmlDeviceGetCount_v2(uint32_t *count)
{
	*count = 2;
	return 0;
}

int nvmlDeviceGetHandleByIndex_v2(uint32_t index, struct board **board)
{
	*board = &boards[index];
	return 0;
}

int nvmlDeviceGetName(const struct board *board, char *name, uint32_t size)
{
	snprintf(name, size, "Mock %u", board->index);
	return 0;
}

struct pci {
	char legacy_id[16];
	uint32_t domain, bus, device, device_id, subsystem_id;
	char id[32];
};

int nvmlDeviceGetPciInfo_v3(const struct board *board, struct pci *pci)
{
	*pci = (struct pci){ .bus = 0x3b + board->index };
	return 0;
}

int nvmlDeviceGetUtilizationRates(const struct board *board, uint32_t *rates)
{
	rates[0] = board->index ? 5 : (uint32_t)setting(PERCENT);
	rates[1] = 12;
	return answer(board);
}

struct memory {
	uint32_t version;
	uint64_t total, reserved, free, used;
};

int nvmlDeviceGetMemoryInfo_v2(const struct board *board, struct memory *memory)
{
	if (memory->version != (sizeof(*memory) | 2 << 24))
		return WRONG_VERSION;
	*memory = (struct memory){ memory->version, 80ULL << 30, 1ULL << 30, 73ULL << 30,
				   6ULL << 30 };
	return answer(board);
}

int nvmlDeviceGetClockInfo(const struct board *board, int type, uint32_t *mhz)
{
	*mhz = type == 2 ? 2619 : type == 3 ? 1545 : 1980;
	return answer(board);
}

int nvmlDeviceGetPowerUsage(const struct board *board, uint32_t *milliwatts)
{
	*milliwatts = 312500;
	return board->index ? NOT_SUPPORTED : answer(board);
}

int nvmlDeviceGetTemperature(const struct board *board, int sensor, uint32_t *degrees)
{
	*degrees = 61;
	return sensor ? INVALID_ARGUMENT : answer(board);
}

struct user {
	uint32_t pid;
	uint64_t bytes;
	uint32_t gpu_instance, compute_instance;
};

int nvmlDeviceGetComputeRunningProcesses_v2(const struct board *board, uint32_t *count,
					    struct user *users)
{
	users[0] = (struct user){ 0x7ffffff0, 1ULL << 30, 0, 0 };
	users[1] = (struct user){ (uint32_t)setting(PID), 5ULL << 30, 0, 0 };
	*count = board->index ? 0 : 2;
	return answer(board);
}

struct use {
	uint32_t pid;
	uint64_t time_us;
	uint32_t sm, memory, encoder, decoder;
};

int nvmlDeviceGetProcessUtilization(const struct board *board, struct use *uses, uint32_t *count,
				    uint64_t seen_us)
{
	uint64_t updated_us = now_us() / 500000 * 500000;
	*count = setting(OVERCOUNTS) ? 100 : 1;
	if (updated_us <= seen_us)
		return setting(OVERCOUNTS) ? 0 : NOT_FOUND;
	uses[0] = (struct use){ (uint32_t)setting(PID), updated_us, seen_us ? 33 : 99, 1, 0, 0 };
	return board->index ? NOT_FOUND : answer(board);
}

int nvmlGpmQueryDeviceSupport(const struct board *board, uint32_t *support)
{
	support[1] = !board->index;
	return support[0] == 1 ? 0 : WRONG_VERSION;
}

int nvmlGpmSampleAlloc(uint64_t **sample)
{
	*sample = calloc(1, sizeof(**sample));
	return 0;
}

int nvmlGpmSampleFree(uint64_t *sample)
{
	free(sample);
	return 0;
}

int nvmlGpmSampleGet(const struct board *board, uint64_t *sample)
{
	*sample = now_us();
	return answer(board);
}

struct metrics {
	uint32_t version, count;
	const uint64_t *first, *second;
	struct {
		uint32_t id;
		int status;
		double value;
		const char *names[3];
	} list[333];
};

/* Each metric's value is seven times its id. */
int nvmlGpmMetricsGet(struct metrics *metrics)
{
	if (metrics->version != 1 || !*metrics->first ||
	    *metrics->second < *metrics->first + 100000)
		return INVALID_ARGUMENT;
	for (uint32_t i = 0; i < metrics->count; i++) {
		metrics->list[i].status = 0;
		metrics->list[i].value = 7.0 * metrics->list[i].id;
	}
	return 0;
}
