#include "import/refused.h"

#define MAGIC(text) text, sizeof(text) - 1
#define PERF_SCRIPT "the output of `perf script`; open the perf.data instead"
#define UNPACK "; unpack it first"
#define OLD_PPROF "a profile in one of pprof's old formats; convert it with `pprof -proto`"

static const struct {
	const char *magic;
	size_t length;
	const char *name;
} formats[] = {
	{ MAGIC("\x1f\x8b"), "a gzip file inside another" UNPACK },
	{ MAGIC("PK\x03\x04"), "a zip archive" UNPACK },
	{ MAGIC("\xfd"
		"7zXZ"),
	  "an xz file" UNPACK },
	{ MAGIC("\x28\xb5\x2f\xfd"), "a zstd file" UNPACK },
	{ MAGIC("BZh91AY"), "a bzip2 file" UNPACK },
	{ MAGIC("2ELIFREP"), "a perf.data of a big-endian machine; read it with perf" },
	{ MAGIC("PERFFILE"),
	  "a perf.data of the first format, from before Linux 3.4; read it with perf" },
	{ MAGIC("SIMPLEPE"),
	  "a report of Simpleperf's for Android Studio; name the perf.data that it was made from" },
	{ MAGIC("\x17\x08\x44tracing"),
	  "a trace.dat of trace-cmd; open the output of `trace-cmd report` instead" },
	{ MAGIC("TRACE:\nx"), "a compressed trace of atrace; record without -z, or convert it with "
			      "`traceconv systrace`" },
	{ MAGIC("*version\n"),
	  "a method trace of ART; record with Perfetto or Simpleperf instead" },
	{ MAGIC("SLOW"), "a method trace of ART; record with Perfetto or Simpleperf instead" },
	{ MAGIC("OHOSPROF"),
	  "an htrace file of HarmonyOS; record with hiperf, or with `hitrace --text`" },
	{ MAGIC("\x49\xdf"), "a raw trace of hitrace; record with `hitrace --text`" },
	{ MAGIC("\x10\x00\x04\x46\x78\x54\x16\x00"),
	  "a trace of Fuchsia; convert it with `trace2json`" },
	{ MAGIC("FLR\0"), "a Java Flight Recording; convert it to folded stacks with `jfrconv`" },
	{ MAGIC("JAVA PROFILE "), "a Java heap dump, which has no times and no samples" },
	{ MAGIC("Nettrace"),
	  "a .NET trace; convert it with `dotnet-trace convert --format Chromium`" },
	{ MAGIC("v8-version,"), "a log of V8; record with `node --cpu-prof` instead" },
	{ MAGIC("# callgrind format"), "a profile of Callgrind; open it with KCachegrind" },
	{ MAGIC("# ========\n# captured on"), PERF_SCRIPT },
	{ MAGIC("gmon\x01\0\0\0"), "a profile of gprof; read it with gprof" },
	{ MAGIC("heap profile: "), OLD_PPROF },
	{ MAGIC("--- contention"), OLD_PPROF },
	{ MAGIC("--- heapz"), OLD_PPROF },
	{ MAGIC("\0\0\0\0\0\0\0\0\x03\0\0\0\0\0\0\0"), OLD_PPROF },
	{ MAGIC("\0\0\0\0\x03\0\0\0\0\0\0\0"), OLD_PPROF },
};

/* A sample has a line "COMM TID SECONDS: PERIOD EVENT:", and then an indented line for each
 * address. */
static bool is_perf_script(const char *text)
{
	const char *second = strchrnul(text, '\n');
	const char *colon = strchr(text, ':');
	size_t blanks = *second && second[1] == '\t' ? strspn(second + 1, " \t") : 0;
	return blanks && colon && colon > text && colon < second &&
	       isdigit((unsigned char)colon[-1]) && isxdigit((unsigned char)second[1 + blanks]);
}

const char *refused_format(struct bytes head)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (head.left >= formats[i].length &&
		    memcmp(head.at, formats[i].magic, formats[i].length) == 0)
			return formats[i].name;
	return is_perf_script(head.at) ? PERF_SCRIPT : NULL;
}
