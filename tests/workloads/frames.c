/*
 * frames MODE SECONDS [PATH...]: works in one kind of stack frame, always below the function
 * `through`.
 */
#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "work.h"

static double seconds;
static char **paths;
static volatile sig_atomic_t handled;

static KEEP void leaf(void)
{
	burn(seconds);
}

static KEEP void in_clock(void)
{
	for (double end = seconds_on(CLOCK_MONOTONIC) + seconds; seconds_on(CLOCK_MONOTONIC) < end;)
		sink++;
}

static KEEP void on_alarm(int signal)
{
	leaf();
	handled = signal;
}

static KEEP void in_signal(void)
{
	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 1000 }, NULL);
	while (!handled)
		sink++;
}

/* Some CPUs are rarely interrupted in a PLT stub, unless they must wait for the stub's code. */
static KEEP void in_plt(void)
{
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < seconds)
		for (int i = 0; i < 10000; i++) {
#ifdef __x86_64__
			__asm__ volatile("clflush sched_getcpu@PLT(%rip); mfence");
#endif
			sink += (unsigned)sched_getcpu();
		}
}

/* Most of the buffer is never touched. The kernel's copy of the stack ends at such a page. */
static KEEP void in_large_frame(void)
{
	volatile char *buffer = __builtin_alloca(45000 + sink % 16);
	buffer[0] = 1;
	leaf();
	sink += (unsigned)buffer[0];
}

/* Three instructions and a return, so most samples are in a prologue or an epilogue. */
static KEEP void tiny(void)
{
	__asm__ volatile("" ::: "rbx", "r12");
}

static KEEP void in_prologue(void)
{
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < seconds)
		for (int i = 0; i < 1000000; i++)
			tiny();
}

/* Assembly with no unwind entry and no frame. */
void bare_loop(long count);
__asm__(".text\n.type bare_loop, @function\nbare_loop: dec %rdi\njnz bare_loop\nret\n.size "
	"bare_loop, . - bare_loop");

static KEEP void in_assembly(void)
{
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < seconds)
		bare_loop(1000000);
}

/* The JIT map is written only after the code has run, and one of its lines is malformed. */
static KEEP void in_jit(void)
{
	static const char code[] =
		"\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3"; /* the same loop, in a frame */
	char *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(memory, code, sizeof(code));
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < seconds)
		((void (*)(long))memory)(1000000);
	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = paths[0] ? fopen(path, "w") : NULL;
	if (!map)
		return;
	fprintf(map, "rubbish\n%p -5 wrong\n%lx %zx %s\n", (void *)memory, (unsigned long)memory,
		sizeof(code), paths[0]);
	fclose(map);
	puts(path);
}

/* Each library is unloaded before the next, which then gets its address. */
static KEEP void in_libraries(void)
{
	for (char **path = paths; *path; path++) {
		void *library = dlopen(*path, RTLD_NOW);
		((void (*)(double))dlsym(library, "enter"))(seconds);
		dlclose(library);
	}
}

static KEEP void in_loader(void)
{
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < seconds)
		dlclose(dlopen("libm.so.6", RTLD_NOW));
}

static KEEP void in_orphan(void)
{
	if (fork() != 0)
		_exit(0);
	usleep(50000);
	leaf();
	sink++;
}

static void *work_on(void *unused)
{
	leaf();
	return unused;
}

static KEEP void without_leader(void)
{
	pthread_create(&(pthread_t){ 0 }, NULL, work_on, NULL);
	pthread_exit(NULL);
}

static KEEP void through(void (*mode)(void))
{
	mode();
	sink++;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = { { "leaf", leaf },
		      { "clock", in_clock },
		      { "signal", in_signal },
		      { "plt", in_plt },
		      { "large", in_large_frame },
		      { "prologue", in_prologue },
		      { "assembly", in_assembly },
		      { "jit", in_jit },
		      { "libraries", in_libraries },
		      { "loader", in_loader },
		      { "orphan", in_orphan },
		      { "leaderless", without_leader } };
	seconds = argument(argc, argv, 2, 0.3);
	paths = argv + (argc < 3 ? argc : 3);
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(modes[0]); i++)
		if (strcmp(argv[1], modes[i].name) == 0)
			through(modes[i].run);
	return 0;
}
