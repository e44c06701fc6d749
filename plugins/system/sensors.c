/* Finds the machine's sensors in sysfs, and reads them. */
#include "sensors.h"

#include "base/text.h"
#include "common/sysfs.h"

#define MOST_WATTS 5000
#define MOST_ZONES 32

/* The previous readings of RAPL's energy counters. */
struct sensors {
	double joules[MOST_ZONES];
	int64_t read_ns;
};

static const struct counter temperature = { "System/Temperature", "C", .limit = 200 };

static void read_zone(struct round *round, const char *folder)
{
	char type[40];
	sysfs_text(NULL, type, sizeof(type), "%s/type", folder);
	round_put(round, temperature, sysfs_number(round, "%s/temp", folder) / 1000, "%s %s", type,
		  text_base_name(folder) + strlen("thermal_"));
}

/*
 * A desktop's CPU has no thermal zone, so its temperature comes from hwmon. Other hwmon chips are
 * not read, because a read can wake a disk or a GPU.
 */
static void read_chip(struct round *round, const char *folder)
{
	char name[40];
	sysfs_text(NULL, name, sizeof(name), "%s/name", folder);
	if (strcmp(name, "coretemp") == 0 || strcmp(name, "k10temp") == 0)
		round_put(round, temperature, sysfs_number(round, "%s/temp1_input", folder) / 1000,
			  "%s %s", name, text_base_name(folder));
}

/* Drivers disagree on the current's sign, so the direction is taken from the status. */
static void read_battery(struct round *round, const char *folder)
{
	char text[32];
	if (!sysfs_text(NULL, text, sizeof(text), "%s/type", folder) ||
	    strcmp(text, "Battery") != 0)
		return;
	/*
	 * Skip the battery of a mouse or a headset. It does not power the machine, and reading it
	 * can need a radio request.
	 */
	sysfs_text(NULL, text, sizeof(text), "%s/scope", folder);
	if (strcmp(text, "Device") == 0)
		return;
	double watts = sysfs_number(NULL, "%s/power_now", folder) / 1e6;
	if (isnan(watts))
		watts = sysfs_number(round, "%s/voltage_now", folder) *
			sysfs_number(round, "%s/current_now", folder) / 1e12;
	sysfs_text(NULL, text, sizeof(text), "%s/status", folder);
	const char *name = text_base_name(folder);
	round_put(round, (struct counter){ "System/Power", "W", .limit = MOST_WATTS },
		  fabs(watts) * (strcmp(text, "Charging") == 0 ? -1 : 1), "%s drain", name);
	round_put(round, (struct counter){ "System/Power", "%", .limit = 100 },
		  sysfs_number(round, "%s/capacity", folder), "%s charge", name);
	round_put(round, temperature, sysfs_number(NULL, "%s/temp", folder) / 10, "%s temperature",
		  name);
}

/*
 * RAPL's energy total wraps around. A reset of the total looks like a wrap with an impossible
 * power, and therefore becomes a gap.
 */
static void read_rapl(struct round *round, struct sensors *sensors, const char *folder,
		      size_t index)
{
	char name[40];
	if (index >= MOST_ZONES || !sysfs_text(NULL, name, sizeof(name), "%s/name", folder))
		return;
	double joules = sysfs_number(round, "%s/energy_uj", folder) / 1e6;
	double used = sensors->read_ns ? joules - sensors->joules[index] : NAN;
	if (used < 0)
		used += sysfs_number(round, "%s/max_energy_range_uj", folder) / 1e6;
	sensors->joules[index] = joules;
	round_put(
		round,
		(struct counter){ "System/Power", "W", .is_backdated = true, .limit = MOST_WATTS },
		used * (double)SECOND / (double)(round->time_ns - sensors->read_ns), "%s power %s",
		name, strchr(text_base_name(folder), ':') + 1);
}

static void read_coprocessor(struct round *round, const char *folder)
{
	char name[40];
	char state[32];
	sysfs_text(NULL, name, sizeof(name), "%s/name", folder);
	if (sysfs_text(round, state, sizeof(state), "%s/state", folder) && state[0])
		round_put(round, (struct counter){ "System/DSP and NPU", .unit = "" },
			  strcmp(state, "running") == 0 || strcmp(state, "attached") == 0,
			  "%s running", name[0] ? name : text_base_name(folder));
}

static void read_clock(struct round *round, const char *folder)
{
	round_put(round, (struct counter){ "System/DSP and NPU", .unit = "Hz" },
		  sysfs_number(round, "%s/cur_freq", folder), "%s clock", text_base_name(folder));
}

static void read_accelerator(struct round *round, const char *folder)
{
	round_put(round, (struct counter){ "System/DSP and NPU", "ns", .is_total = true },
		  1000 * sysfs_number(round, "%s/device/npu_busy_time_us", folder), "%s busy",
		  text_base_name(folder));
}

static void read_sensors(struct round *round, void *state)
{
	static const struct {
		const char *pattern;
		void (*read)(struct round *round, const char *folder);
	} kinds[] = {
		{ "class/thermal/thermal_zone*", read_zone },
		{ "class/hwmon/hwmon*", read_chip },
		{ "class/power_supply/*", read_battery },
		{ "class/remoteproc/*", read_coprocessor },
		{ "class/devfreq/*{dsp,npu}*", read_clock },
		{ "class/accel/accel*", read_accelerator },
	};
	struct sensors *sensors = state;
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		SCOPED(globfree) glob_t found = sysfs_find(round->sysfs, kinds[i].pattern);
		for (size_t at = 0; at < found.gl_pathc; at++)
			kinds[i].read(round, found.gl_pathv[at]);
	}
	SCOPED(globfree)
	glob_t found = sysfs_find(round->sysfs, "class/powercap/intel-rapl:*");
	for (size_t at = 0; at < found.gl_pathc; at++)
		read_rapl(round, sensors, found.gl_pathv[at], at);
	sensors->read_ns = round->time_ns;
}

/* The sensors of batteries and chips are slow to answer, and their values change slowly. */
const struct poll_source sensors_source = { "a temperature or power sensor", read_sensors,
					    sizeof(struct sensors), .period_ns = SECOND };
