/* Reads NVIDIA GPUs through NVML, the driver's own library. The structs follow its 64-bit ABI. */
#include "nvml.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "device.h"

/* NVML updates at most six times a second, and its GPM metrics need samples over 100 ms apart. */
#define NVML_PERIOD_NS (200 * MS)
#define LONGEST_UPDATE_NS (1200 * MS)
#define MOST_DEVICES 16
#define MOST_PROCESSES 256
#define GPM_SLOTS 1024 /* generous, because the library's own array grows with each release */
#define NOT_FOUND 6
#define GPU_LOST 15

struct process_memory {
	uint32_t pid;
	uint64_t bytes;
	uint32_t instances[2];
};

struct process_use {
	uint32_t pid;
	uint64_t time_us;
	uint32_t sm, memory, encoder, decoder;
};

struct gpm_request {
	uint32_t version, count;
	void *samples[2];
	struct {
		uint32_t id;
		int32_t status;
		double value;
		const char *names[3];
	} metrics[GPM_SLOTS];
};

/* Each board has a poller of its own, so that one that hangs holds up no other. */
struct board {
	uint32_t index;
	bool is_open;
	struct device device;
	void *handle;
	void *samples[2]; /* NULL if the board has no GPM (GPU performance monitoring) */
	bool has_sample;
	/* The latest samples of the processes. They are shown until the next sample is overdue. */
	uint64_t seen_us;
	int64_t sampled_ns, answered_ns;
	uint32_t use_count;
	struct process_use uses[MOST_PROCESSES];
	struct gpm_request request;
};

/* The state of the poller that starts the library and counts the boards. */
struct counting {
	bool is_started;
	size_t tried_with; /* 1 + the number of boards in sysfs when the library last failed to
			      start */
};

static void *_Atomic library;
static atomic_uint board_count;

/*
 * Calls an NVML function by name. Every one of them returns 0 or an error, and takes only integers
 * and pointers, which the calling convention passes in the same way.
 */
#define CALL(name, ...) call("nvml" name, (const uintptr_t[4]){ __VA_ARGS__ })
#define AT(pointer) ((uintptr_t)(pointer))

static int call(const char *name, const uintptr_t *arguments)
{
	int (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t);
	*(void **)&function = dlsym(library, name);
	return function ? function(arguments[0], arguments[1], arguments[2], arguments[3]) : -1;
}

static void open_board(struct round *round, struct board *board)
{
	char label[24];
	char model[96] = "";
	uint32_t pci[17] = { 0 };
	uint32_t support[2] = { 1, 0 };
	/* The library counts its users, and this poller may outlive the one that started it. */
	if (!(board->is_open = CALL("Init_v2", 0) == 0))
		return;
	CALL("DeviceGetHandleByIndex_v2", board->index, AT(&board->handle));
	CALL("DeviceGetName", AT(board->handle), AT(model), sizeof(model) - 1);
	CALL("DeviceGetPciInfo_v3", AT(board->handle), AT(pci));
	snprintf(label, sizeof(label), "nvidia%u", board->index);
	const char *folder = FORMAT_PATH("%s/bus/pci/devices/%04x:%02x:%02x.0", round->sysfs,
					 pci[4], pci[5], pci[6]);
	device_name(&board->device, label, model, folder);
	if (CALL("GpmQueryDeviceSupport", AT(board->handle), AT(support)) == 0 && support[1]) {
		CALL("GpmSampleAlloc", AT(&board->samples[0]));
		CALL("GpmSampleAlloc", AT(&board->samples[1]));
	}
}

/* Starting the library wakes every board, and can take seconds. */
static void start(struct round *round, struct counting *counting)
{
	SCOPED(globfree)
	glob_t found = sysfs_find(round->sysfs, "bus/pci/drivers/nvidia/*:*");
	bool all_sleep = found.gl_pathc > 0;
	for (size_t i = 0; i < found.gl_pathc; i++)
		all_sleep &= sysfs_is_asleep(found.gl_pathv[i]);
	if (all_sleep)
		round_note(round, "NVIDIA's GPUs are asleep, and have no counters until something "
				  "wakes one.");
	if (all_sleep || counting->tried_with == 1 + found.gl_pathc)
		return;
	int status = abs(CALL("Init_v2", 0));
	counting->is_started = !status;
	counting->tried_with = 1 + found.gl_pathc;
	if (status)
		round_note(round,
			   "NVIDIA's library did not start (error %d), so its GPUs have no "
			   "counters; see whether nvidia-smi works.",
			   status);
}

static void count_boards(struct round *round, void *state)
{
	struct counting *counting = state;
	uint32_t count = 0;
	if (!counting->is_started)
		start(round, counting);
	if (counting->is_started && CALL("DeviceGetCount_v2", AT(&count)) == 0)
		board_count = MIN(count, MOST_DEVICES);
}

static void read_gpm(struct round *round, struct board *board)
{
	static const struct {
		uint32_t id;
		const char *name;
	} metrics[] = { { 2, "SM active" },
			{ 3, "SM occupancy" },
			{ 5, "tensor active" },
			{ 10, "memory bandwidth" } };
	struct gpm_request *request = &board->request;
	bool had_sample = board->has_sample;
	request->version = 1;
	request->count = COUNT_OF(metrics);
	request->samples[0] = board->samples[1];
	request->samples[1] = board->samples[0];
	memcpy(board->samples, request->samples, sizeof(board->samples));
	board->has_sample = board->samples[0] && board->samples[1] &&
			    CALL("GpmSampleGet", AT(board->handle), AT(board->samples[1])) == 0;
	for (size_t i = 0; i < COUNT_OF(metrics); i++)
		request->metrics[i].id = metrics[i].id;
	if (!had_sample || !board->has_sample || CALL("GpmMetricsGet", AT(request)) != 0)
		return;
	for (size_t i = 0; i < COUNT_OF(metrics); i++)
		device_put(round, &board->device, metrics[i].name, "%",
			   request->metrics[i].status ? NAN : request->metrics[i].value);
}

/*
 * Fetches the processes' utilisation. Some drivers count entries that they have not written, so
 * only a newer timestamp proves that there is a new sample.
 */
static int fetch_uses(struct board *board, int64_t now_ns)
{
	struct process_use uses[MOST_PROCESSES] = { 0 };
	uint32_t count = MOST_PROCESSES;
	uint64_t newest_us = board->seen_us;
	int err = CALL("DeviceGetProcessUtilization", AT(board->handle), AT(uses), AT(&count),
		       board->seen_us);
	if (err)
		return err;
	count = MIN(count, MOST_PROCESSES);
	for (uint32_t i = 0; i < count; i++)
		newest_us = MAX(uses[i].time_us, newest_us);
	if (newest_us == board->seen_us)
		return NOT_FOUND;
	/* The first answer covers a long history, so it is not shown. */
	board->sampled_ns = board->seen_us ? now_ns : 0;
	board->use_count = board->seen_us ? count : 0;
	board->seen_us = newest_us;
	memcpy(board->uses, uses, count * sizeof(uses[0]));
	return 0;
}

/*
 * An idle process has no sample, and counts as 0%. Version 2 of the process lists is used because
 * version 3 is broken in some drivers.
 */
static void read_processes(struct round *round, struct board *board)
{
	struct process_memory users[2 * MOST_PROCESSES];
	uint32_t computing = MOST_PROCESSES;
	uint32_t drawing = MOST_PROCESSES;
	if (CALL("DeviceGetComputeRunningProcesses_v2", AT(board->handle), AT(&computing),
		 AT(users)))
		computing = 0;
	if (CALL("DeviceGetGraphicsRunningProcesses_v2", AT(board->handle), AT(&drawing),
		 AT(users + computing)))
		drawing = 0;
	int64_t now_ns = round->time_ns;
	int err = fetch_uses(board, now_ns);
	bool is_recent = board->sampled_ns && now_ns - board->sampled_ns < LONGEST_UPDATE_NS;
	board->answered_ns = !err || !board->answered_ns ? now_ns : board->answered_ns;
	bool is_known = (!err || err == NOT_FOUND) &&
			(is_recent || now_ns - board->answered_ns >= LONGEST_UPDATE_NS);

	VEC_EACH(process, round->processes)
		for (const struct process_memory *user = users; user < users + computing + drawing;
		     user++) {
			if (user->pid != (uint32_t)process->pid)
				continue;
			double percent = is_known ? 0 : NAN;
			for (uint32_t i = 0; is_known && is_recent && i < board->use_count; i++)
				percent = board->uses[i].pid == user->pid ? board->uses[i].sm
									  : percent;
			round_put(round,
				  (struct counter){ "Resources", "%", LANETOP_ROLE_GPU_USE,
						    .task = process->id, .is_backdated = true,
						    .limit = 100 },
				  percent, "%s use", board->device.label);
			round_put(round,
				  (struct counter){ "Resources", "bytes", .task = process->id },
				  user->bytes == UINT64_MAX ? NAN : (double)user->bytes,
				  "%s memory", board->device.label);
		}
}

static void read_board(struct round *round, struct board *board)
{
	const struct device *device = &board->device;
	uintptr_t handle = AT(board->handle);
	uint32_t rates[2];
	/* This asks for version 2 of the struct, which omits reserved memory as nvidia-smi does. */
	uint64_t memory[5] = { 0x02000028 };
	int err = CALL("DeviceGetUtilizationRates", handle, AT(rates));
	if (err)
		round_note(round,
			   err == GPU_LOST ? "%s has disappeared (error %d), so its counters have "
					     "a gap."
					   : "%s gives no utilisation (error %d), as with MIG.",
			   device->group, err);
	device_put_busy(round, device, err ? NAN : (double)rates[0]);
	device_put(round, device, "memory busy", "%", err ? NAN : (double)rates[1]);
	device_put(round, device, "memory used", "bytes",
		   CALL("DeviceGetMemoryInfo_v2", handle, AT(memory)) ? NAN : (double)memory[4]);
	uint32_t value;
	device_put(round, device, "clock", "Hz",
		   CALL("DeviceGetClockInfo", handle, 1, AT(&value)) ? NAN : 1e6 * value);
	device_put(round, device, "memory clock", "Hz",
		   CALL("DeviceGetClockInfo", handle, 2, AT(&value)) ? NAN : 1e6 * value);
	device_put(round, device, "power", "W",
		   CALL("DeviceGetPowerUsage", handle, AT(&value)) ? NAN : value / 1e3);
	device_put(round, device, "temperature", "C",
		   CALL("DeviceGetTemperature", handle, 0, AT(&value)) ? NAN : (double)value);
	read_gpm(round, board);
	read_processes(round, board);
}

static void poll_board(struct round *round, void *state)
{
	struct board *board = state;
	if (!board->is_open)
		open_board(round, board);
	if (board->is_open && sysfs_is_asleep(board->device.folder)) {
		device_put_busy(round, &board->device, 0);
		board->has_sample = false;
	} else if (board->is_open) {
		read_board(round, board);
	}
}

static void close_board(void *state)
{
	const struct board *board = state;
	for (size_t i = 0; i < COUNT_OF(board->samples); i++)
		if (board->samples[i])
			CALL("GpmSampleFree", AT(board->samples[i]));
	if (board->is_open)
		CALL("Shutdown", 0);
}

static void stop_counting(void *state)
{
	if (((const struct counting *)state)->is_started)
		CALL("Shutdown", 0);
}

/* The library is not unloaded, because it has threads of its own. */
void nvml_add(struct pollers *pollers)
{
	static const struct poll_source source = { "NVIDIA's library", count_boards,
						   sizeof(struct counting), SECOND,
						   .close = stop_counting };
	board_count = 0;
	void *opened = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_NODELETE);
	library = opened;
	if (opened)
		pollers_add(pollers, &source, NULL, 0);
}

void nvml_add_boards(struct pollers *pollers)
{
	static const struct poll_source source = { "an NVIDIA board", poll_board,
						   sizeof(struct board), NVML_PERIOD_NS,
						   .close = close_board };
	for (uint32_t index = 0; index < board_count; index++)
		if (pollers_is_new(pollers, FORMAT_PATH("nvidia%u", index)))
			pollers_add(pollers, &source, &index, sizeof(index));
}
