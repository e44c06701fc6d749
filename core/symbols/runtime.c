#include "symbols/runtime.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"

#define ANONYMOUS "(anonymous namespace)"

struct word runtime_plain_name(const char *function)
{
	const char *start = function + (*function == '<');
	const char *at = start;
	while (*at && *at != '<') {
		/* Go writes a method as package.(*Type).Name. */
		if (strncmp(at, ANONYMOUS, strlen(ANONYMOUS)) == 0)
			at += strlen(ANONYMOUS);
		else if (*at == '(' && (at == start || at[-1] != '.'))
			break;
		else if (*at++ == ' ' && *function != '<')
			start = at;
	}
	return at > start ? (struct word){ start, (size_t)(at - start) }
			  : (struct word){ function, strlen(function) };
}

/* The list's items are separated by blanks. */
static bool starts_with_any(const char *text, const char *list)
{
	for (size_t length; (length = strcspn(list, " ")); list += length + (list[length] == ' '))
		if (strncmp(text, list, length) == 0)
			return true;
	return false;
}

bool runtime_has_module(const char *path)
{
	return starts_with_any(text_base_name(path),
			       "libc.so libc-2 libpthread ld-linux ld-musl libstdc++ libc++ "
			       "libgomp libgcc_s libstd- linker libart.so [kernel] [vdso]");
}

/* The C library has several names for one function, such as __GI___pthread_mutex_lock. */
static const char *without_aliasing(const char *function)
{
	const char *name = runtime_plain_name(function).text;
	name += strspn(name, "_");
	return starts_with_any(name, "GI_") ? name + 2 + strspn(name + 2, "_") : name;
}

bool runtime_has_function(const char *function)
{
	return strcmp(function, "syscall") == 0 ||
	       starts_with_any(without_aliasing(function),
			       "std:: gnu_cxx:: core:: absl:: parking_lot runtime. sync. syscall. "
			       "syscall_cancel gthread_ glibcxx_ libcpp_ "
			       "pthread_ libc_ lll_ futex_ sem_ new_sem_ do_futex_wait");
}

/* "spin_lock", "SpinLock::lock" or "spin_wait"; a function that is only called "spin" may be work.
 */
static bool is_spin_lock(struct word name)
{
	for (const char *at = name.text; at + strlen("spin") < name.text + name.length; at++) {
		if (strncasecmp(at, "spin", strlen("spin")) != 0 ||
		    (at > name.text && isalpha((unsigned char)at[-1]) && *at != 'S'))
			continue;
		const char *rest = at + strlen("spin") + (at[strlen("spin")] == '_');
		const char *end = rest + strspn(rest, "LMWabcdefghijklmnopqrstuvwxyz");
		if (starts_with_any(rest, "lock Lock wait Wait mutex Mutex trylock") &&
		    (end >= name.text + name.length ||
		     starts_with_any(end, ":: . @ _irq _bh _slow _acq _lock")))
			return true;
	}
	return false;
}

bool runtime_is_overhead(const char *function)
{
	return is_spin_lock(runtime_plain_name(function)) ||
	       starts_with_any(without_aliasing(function),
			       "sched_yield pthread_yield pthread_spin_ pthread_mutex_lock "
			       "pthread_mutex_unlock pthread_mutex_trylock "
			       "pthread_mutex_timedlock pthread_mutex_clocklock "
			       "pthread_mutex_cond_lock pthread_rwlock_ lll_lock lll_mutex_ "
			       "std::mutex:: std::shared_mutex:: std::atomic_flag::test "
			       "std::this_thread::yield "
			       "runtime.procyield runtime.osyield sync.(*Mutex) osq_lock "
			       "mutex_spin_on_owner mm_pause cpu_relax");
}
