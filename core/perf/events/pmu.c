/* Reads the PMUs in sysfs, and encodes events by their formats. */
#include "perf/events/pmu.h"

#include "base/system.h"
#include "base/text.h"
#include "base/units.h"
#include "perf/events/attributes.h"

#define DEVICES "/sys/bus/event_source/devices"
#define TEXT_BYTES 256

static bool read_file(const struct pmu *pmu, const char *folder, const char *name,
		      const char *suffix, char *text)
{
	SCOPED(buffer_free) struct buffer contents = { 0 };
	const char *path = FORMAT_PATH(DEVICES "/%s/%s/%s%s", pmu->name, folder, name, suffix);
	bool found = !strchr(name, '/') && file_read(AT_FDCWD, path, 64 * KIB, &contents) == 0;
	text_copy_until(text, TEXT_BYTES, buffer_text(&contents), "\n");
	return found;
}

static int by_kind(const void *left, const void *right)
{
	const struct pmu *a = left;
	const struct pmu *b = right;
	return a->is_core != b->is_core ? ORDER(b->is_core, a->is_core) : ORDER(a->type, b->type);
}

static void add_listed(pmu_list *all)
{
	SCOPED(folder_close) DIR *folder = opendir(DEVICES);
	for (const struct dirent *file; folder && (file = readdir(folder));) {
		struct pmu pmu = { 0 };
		char text[TEXT_BYTES];
		text_copy(pmu.name, sizeof(pmu.name), file->d_name);
		if (!read_file(&pmu, ".", "type", "", text))
			continue;
		pmu.type = (uint32_t)strtoul(text, NULL, 10);
		bool has_cpus = read_file(&pmu, ".", "cpus", "", text);
		pmu.is_core = has_cpus || strcmp(pmu.name, "cpu") == 0;
		pmu.is_shared = !pmu.is_core && read_file(&pmu, ".", "cpumask", "", text);
		if (has_cpus || pmu.is_shared)
			cpus_parse(text, &pmu.cpus);
		else
			cpus_present(&pmu.cpus);
		if (!VEC_PUSH(all, pmu))
			break;
	}
	VEC_SORT(all, by_kind);
}

/*
 * Retail phones hide the list, so it is not known which cores are of one kind. Each CPU that counts
 * cycles is taken to have a PMU of its own. Every event is then tried, and opened, on each CPU.
 */
static void add_one_for_each_cpu(pmu_list *all)
{
	cpu_set_t present;
	cpus_present(&present);
	struct perf_event_attr cycles = { PERF_TYPE_HARDWARE, sizeof(cycles),
					  PERF_COUNT_HW_CPU_CYCLES, .disabled = 1,
					  .exclude_kernel = 1 };
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!cpus_has(&present, cpu) || attr_try(&cycles, 0, cpu) != 0)
			continue;
		struct pmu pmu = { .type = PERF_TYPE_RAW, .is_core = true };
		snprintf(pmu.name, sizeof(pmu.name), "cpu%d", cpu);
		CPU_SET((size_t)cpu, &pmu.cpus);
		(void)VEC_PUSH(all, pmu);
	}
}

const pmu_list *pmus(void)
{
	static pmu_list all;
	static bool is_known;
	if (is_known)
		return &all;
	is_known = true;
	add_listed(&all);
	/* A list that can be read has at least the kernel's own software PMU. */
	if (!all.count)
		add_one_for_each_cpu(&all);
	return &all;
}

size_t pmus_of_cores(void)
{
	size_t count = 0;
	VEC_EACH(pmu, pmus())
		count += pmu->is_core;
	return count;
}

struct field {
	uint64_t *config;
	uint64_t value; /* the bits that have yet to be placed */
};

static bool place_bits(void *user, int64_t first, int64_t last)
{
	struct field *field = user;
	for (int64_t bit = first; bit >= 0 && bit <= last && bit < 64; bit++, field->value >>= 1)
		*field->config = (*field->config & ~(UINT64_C(1) << bit)) | (field->value & 1)
										    << bit;
	return last < 64;
}

/* A field's format says which bits hold it, as in "config:0-7,32-35". */
static int set_field(struct encoding *encoding, const char *name, const char *value,
		     struct error *error)
{
	char format[TEXT_BYTES];
	char *end = "";
	if (text_list_has("config,config1,config2", ",", name))
		snprintf(format, sizeof(format), "%.7s:0-63", name);
	else if (!read_file(encoding->pmu, "format", name, "", format))
		return -ENOENT;
	char digit = format[strlen("config")];
	size_t index = digit == ':' ? 0 : (size_t)(digit - '0');
	struct field field = { &encoding->config[MIN(index, 2)],
			       value ? strtoull(value, &end, 0) : 1 };
	if (*end || end == value || index > 2 || !strchr(format, ':') ||
	    !parse_ranges(strchr(format, ':') + 1, place_bits, &field) || field.value)
		return error_set(
			error, -EUSAGE,
			"'%s' does not fit the field %s of %s; give a number for the bits %s",
			value ? value : "1", name, encoding->pmu->name, format);
	return 0;
}

static int set_terms(struct encoding *encoding, const char *terms, bool may_name,
		     struct error *error);

static int set_event(struct encoding *encoding, const char *name, struct error *error)
{
	char text[TEXT_BYTES];
	const struct pmu *pmu = encoding->pmu;
	if (read_file(pmu, "events", name, "", text)) {
		int err = set_terms(encoding, text, false, error);
		if (read_file(pmu, "events", name, ".scale", text))
			encoding->scale = strtod(text, NULL);
		if (read_file(pmu, "events", name, ".unit", text))
			text_copy(encoding->unit, sizeof(encoding->unit), text);
		return err;
	}
	/*
	 * Intel has an event for slots. Arm only says how many slots a cycle has, which differs
	 * between cores, so there cycles are counted and scaled.
	 */
	if (strcmp(name, "slots") != 0 || !read_file(pmu, "caps", name, "", text) ||
	    !strtoul(text, NULL, 0))
		return -ENOENT;
	encoding->scale = (double)strtoul(text, NULL, 0);
	return set_event(encoding, "cpu_cycles", error);
}

static int set_terms(struct encoding *encoding, const char *terms, bool may_name,
		     struct error *error)
{
	int err = 0;
	char term[TEXT_BYTES];
	while (!err && text_split(&terms, ",", term, sizeof(term))) {
		char *value = strchr(term, '=');
		if (value)
			*value++ = '\0';
		err = may_name && !value ? set_event(encoding, term, error) : -ENOENT;
		/* The value "?" marks a field that the user is meant to give. */
		if (err == -ENOENT)
			err = set_field(encoding, term, value && *value == '?' ? "0" : value,
					error);
	}
	return err;
}

int pmu_encode(const struct pmu *pmu, const char *terms, struct encoding *encoding,
	       struct error *error)
{
	*encoding = (struct encoding){ pmu, pmu->type, .scale = 1 };
	return *terms ? set_terms(encoding, terms, true, error) : -ENOENT;
}

void pmu_list_events(const struct pmu *pmu,
		     void (*visit)(void *user, const char *name, const char *terms), void *user)
{
	char text[TEXT_BYTES];
	SCOPED_FREE struct dirent **files = NULL;
	int count = scandir(FORMAT_PATH(DEVICES "/%s/events", pmu->name), &files, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		if (!strchr(files[i]->d_name, '.') &&
		    read_file(pmu, "events", files[i]->d_name, "", text))
			visit(user, files[i]->d_name, text);
		free(files[i]);
	}
}
