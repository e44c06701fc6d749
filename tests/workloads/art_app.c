/*
 * art_app FOLDER SECONDS [SWITCH NTERP]: runs "Java" as an app on ART does, from the files that
 * tests/e2e/art_app.py has made. No package has ART's compiler or its class library, so this
 * program does what they would. On x86-64 it is linked to Debian's libart, whose real
 * interpreters are at the offsets SWITCH and NTERP. On arm64 it has mocks of them.
 *
 * Game.onCreate is interpreted, and calls the compiled Game.onDraw. That calls four things in turn,
 * for SECONDS each. If that is negative, the first of them is left out.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "work.h"

#define CODE_AT ((char *)0x48000000)
#define CODE_BYTES 0x3000

struct entry {
	struct entry *next, *previous;
	const char *file;
	uint64_t file_bytes, time_ns;
	uint32_t lock;
};

struct descriptor {
	uint32_t version, action;
	struct entry *changed, *first;
	char magic[8];
	uint32_t flags, descriptor_bytes, entry_bytes;
	_Atomic uint32_t lock;
	uint64_t time_ns;
};

typedef void compiled_method(void (*)(void));
static void (*run_switch)(void *, void (*)(void), const char *bytecode);
static struct descriptor *jit_list;
static const char *folder, *dex;
static uint32_t code_items[2]; /* the offsets of Game.onCreate and Physics$Body.step */
static double seconds;

static char *load(const char *name, uint64_t *size_bytes)
{
	char path[4096];
	struct stat file;
	snprintf(path, sizeof(path), "%s/%s", folder, name);
	int fd = open(path, O_RDONLY);
	if (fstat(fd, &file) != 0)
		exit(3);
	*size_bytes = (uint64_t)file.st_size;
	return mmap(NULL, *size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
}

static struct entry *add_entry(struct descriptor *list, const char *file, uint64_t file_bytes)
{
	struct entry *entry = malloc(sizeof(*entry));
	*entry = (struct entry){ list->first,
				 NULL,
				 file,
				 file_bytes,
				 (uint64_t)(seconds_on(CLOCK_MONOTONIC) * 1e9),
				 2 };
	list->lock++;
	list->first = entry;
	list->time_ns = entry->time_ns;
	list->lock++;
	return entry;
}

static void remove_entry(struct entry *entry)
{
	struct entry **link = &jit_list->first;
	while (*link != entry)
		link = &(*link)->next;
	jit_list->lock++;
	*link = entry->next;
	jit_list->time_ns = (uint64_t)(seconds_on(CLOCK_MONOTONIC) * 1e9);
	jit_list->lock++;
	entry->lock++;
	memset((char *)entry->file, 0, entry->file_bytes);
}

static struct entry *announce(const char *name)
{
	uint64_t size_bytes;
	const char *file = load(name, &size_bytes);
	return add_entry(jit_list, file, size_bytes);
}

static compiled_method *put_code(const char *name, size_t page)
{
	uint64_t size_bytes;
	const char *code = load(name, &size_bytes);
	char *at = memcpy(CODE_AT + page * 0x1000, code, size_bytes);
	__builtin___clear_cache(at, at + size_bytes);
	return (compiled_method *)at;
}

#ifdef __x86_64__
#include <asm/prctl.h>

static void (*run_nterp)(void *method);
/* These have only the members of Android 11's objects that are read here. */
static struct {
	const char *unused, *begin;
	uint64_t size_bytes;
	const char *data, *more[7], *strings, *types, *fields, *methods, *prototypes;
} dex_file;

static const char *table_at(size_t offset)
{
	return dex + *(const uint32_t *)(dex + offset);
}

static void start_art(char **argv, uint64_t dex_bytes)
{
	static char thread[8192];
	Dl_info library;
	jit_list = dlsym(RTLD_DEFAULT, "__jit_debug_descriptor");
	dladdr(jit_list, &library);
	run_switch = (void *)((char *)library.dli_fbase + strtoul(argv[3], NULL, 0));
	run_nterp = (void *)((char *)library.dli_fbase + strtoul(argv[4], NULL, 0));
	dex_file = (__typeof__(dex_file)){ NULL,
					   dex,
					   dex_bytes,
					   dex,
					   .strings = table_at(60),
					   .methods = table_at(92),
					   .prototypes = table_at(76) };
	((void (*)(void *, void *))dlsym(
		RTLD_DEFAULT, "_ZN3art24AddNativeDebugInfoForDexEPNS_6ThreadEPKNS_7DexFileE"))(
		NULL, &dex_file);
	syscall(SYS_arch_prctl, ARCH_SET_GS, thread);
}

static void interpret_step(void)
{
	static const void *dex_cache[3] = { [2] = &dex_file };
	static uint32_t class[32];
	class[4] = (uint32_t)(uintptr_t)dex_cache;
	uint32_t method[8] = { (uint32_t)(uintptr_t) class, 8, code_items[1], 1 };
	run_nterp(method);
}
#else
/* The first is the one that Android 9 and 10 have. */
struct descriptor __jit_debug_descriptor = { 1, .magic = "Android1", 0, 56, 40 };
struct descriptor __dex_debug_descriptor = { 1, .magic = "Android2", 0, 56, 48 };

void mock_switch(void *, void (*)(void), const char *bytecode);
void mock_nterp(const char *bytecode, void (*)(void));
/* nterp's frame has no fixed size, and x29 is not its frame pointer. */
__asm__(".macro bytecode_in reg\n"
	".cfi_escape 0x16, 0, 9, 0x0c, 0x44, 0x45, 0x58, 0x31, 0x13, 0x92, \\reg, 0\n.endm\n"
	"mock_switch: .cfi_startproc\n"
	"stp x19, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 19, -16; .cfi_offset 30, "
	"-8\n"
	"mov x19, x2; bytecode_in 19\n"
	"blr x1; ldp x19, x30, [sp], 16; ret; .cfi_endproc\n"
	"mock_nterp: .cfi_startproc\n"
	"stp x22, x25, [sp, -32]!; .cfi_def_cfa_offset 32; .cfi_offset 22, -32; .cfi_offset 25, "
	"-24\n"
	"stp x29, x30, [sp, 16]; .cfi_offset 29, -16; .cfi_offset 30, -8\n"
	"mov x9, sp; sub x25, x9, 40; mov x22, x0; mov x29, x25; .cfi_def_cfa 9, 32\n"
	"sub sp, sp, 64; stur x9, [x25, -8]; .cfi_escape 0x0f, 6, 0x92, 25, 0x78, 0x06, 0x23, 32\n"
	"bytecode_in 22\n"
	"blr x1; add sp, sp, 64; .cfi_def_cfa 31, 32\n"
	"ldp x29, x30, [sp, 16]; ldp x22, x25, [sp], 32; ret; .cfi_endproc\n");

static void start_art(char **argv, uint64_t dex_bytes)
{
	(void)argv;
	jit_list = &__jit_debug_descriptor;
	run_switch = mock_switch;
	add_entry(&__dex_debug_descriptor, dex, dex_bytes);
}

static KEEP void helper(void)
{
	/* The interpreter's registers are found only where this function has saved them. */
	__asm__ volatile("mov x22, 0; mov x25, 0" ::: "x22", "x25");
	burn(0.005);
}

static void interpret_step(void)
{
	mock_nterp(dex + code_items[1] + 18, helper);
}
#endif

static KEEP void interpreted(void)
{
	for (double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
	     seconds_on(CLOCK_THREAD_CPUTIME_ID) < until;)
		interpret_step();
}

static KEEP void native_work(void)
{
	burn(seconds < 0 ? -seconds : seconds);
}

/* The last two methods have one address. Neither lasts long before its entry is merged. */
static KEEP void draw(void)
{
	interpreted();
	struct entry *step = announce("step.elf");
	put_code("step.code", 1)(native_work);
	const char *const names[][3] = { { "load.elf", "load.packed", "load.code" },
					 { "save.elf", "save.packed", "save.code" } };
	for (int i = 0; i < 2; i++) {
		struct entry *single = announce(names[i][0]);
		struct entry *merged = announce(names[i][1]);
		remove_entry(single);
		put_code(names[i][2], 2)(native_work);
		if (i == 0)
			remove_entry(merged);
	}
	remove_entry(step);
	usleep(300000);
}

static KEEP void on_create(void)
{
	announce("draw.elf");
	put_code("draw.code", 0)(draw);
	sink++;
}

int main(int argc, char **argv)
{
	uint64_t size_bytes;
	folder = argv[1];
	seconds = argument(argc, argv, 2, 1);
	memcpy(code_items, load("code_items", &size_bytes), sizeof(code_items));
	dex = load("classes.dex", &size_bytes);
	start_art(argv, size_bytes);
	int fd = memfd_create("jit-cache", 0);
	if (ftruncate(fd, CODE_BYTES) != 0 ||
	    mmap(CODE_AT, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_SHARED | MAP_FIXED_NOREPLACE, fd, 0) != CODE_AT)
		return 1;
	run_switch(NULL, on_create, dex + code_items[0] + (dex[0] == 'c' ? 4 : 16));
	return 0;
}
