/* The handler for crashes, and the list of plugins that it searches for the code at fault. */
#include "base/process/crash.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/system.h"
#include "base/text.h"

#define MOST_PLUGINS 64
#define MOST_STACK_FRAMES 64
#define SPARE_STACK_BYTES (128 * KIB)

struct code {
	uintptr_t start, end;
	char name[64];
};

/* This state is global because the signal handler reads it. */
static struct {
	void (*_Atomic undo)(void);
	struct code plugins[MOST_PLUGINS];
	atomic_size_t count;
} crash;

/*
 * Returns the innermost plugin on the stack, or NULL. The fault itself may be in the C library or
 * in lanetop, if the plugin passed a bad pointer.
 */
static const char *find_plugin(void)
{
	void *addresses[MOST_STACK_FRAMES];
	int count = unw_backtrace(addresses, MOST_STACK_FRAMES);
	for (int depth = 0; depth < count; depth++)
		for (size_t i = 0; i < crash.count; i++)
			if ((uintptr_t)addresses[depth] >= crash.plugins[i].start &&
			    (uintptr_t)addresses[depth] < crash.plugins[i].end)
				return crash.plugins[i].name;
	return NULL;
}

static void say(const char *text)
{
	file_write_all(STDERR_FILENO, text, strlen(text));
}

static void on_fault(int signal)
{
	void (*undo)(void) = atomic_exchange(&crash.undo, NULL);
	if (undo)
		undo();
	const char *plugin = find_plugin();
	say(plugin ? "lanetop: the plugin " : "lanetop: lanetop itself");
	say(plugin ? plugin : "");
	say(" crashed (");
	say(strsignal(signal));
	say(plugin ? "); run without it, by --plugins -" : "); please report this");
	say(plugin ? plugin : "");
	say(". A recording keeps all but its last second.\n");
	raise(signal);
}

void crash_watch(void)
{
	static const int faults[] = { FAULT_SIGNALS };
	struct sigaction ours = { .sa_handler = on_fault,
				  .sa_flags = (int)SA_RESETHAND | SA_ONSTACK };
	struct sigaction before;
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		if (sigaction(faults[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
			sigaction(faults[i], &ours, NULL);
}

void *crash_run_thread(void *(*run)(void *), void *argument)
{
	stack_t spare = { .ss_sp = malloc(SPARE_STACK_BYTES), .ss_size = SPARE_STACK_BYTES };
	stack_t before;
	sigaltstack(spare.ss_sp ? &spare : NULL, &before);
	void *result = run(argument);
	sigaltstack(&before, NULL);
	free(spare.ss_sp);
	return result;
}

void crash_set_undo(void (*undo)(void))
{
	crash.undo = undo;
}

/* Finds the address range of the loaded object that contains the address in `code->start`. */
static int find_bounds(struct dl_phdr_info *object, size_t size_bytes, void *user)
{
	struct code *code = user;
	uintptr_t end = 0;
	(void)size_bytes;
	for (size_t i = 0; i < object->dlpi_phnum; i++)
		if (object->dlpi_phdr[i].p_type == PT_LOAD)
			end = MAX(end, object->dlpi_phdr[i].p_vaddr + object->dlpi_phdr[i].p_memsz);
	if (code->start - object->dlpi_addr >= end)
		return 0;
	code->start = object->dlpi_addr;
	code->end = object->dlpi_addr + end;
	return 1;
}

void crash_add_plugin(const char *name, const void *address)
{
	struct code code = { (uintptr_t)address, 0, "" };
	text_copy(code.name, sizeof(code.name), name);
	if (crash.count < MOST_PLUGINS && dl_iterate_phdr(find_bounds, &code)) {
		crash.plugins[crash.count] = code;
		crash.count++;
	}
}
