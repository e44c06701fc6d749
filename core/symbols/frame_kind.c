/*
 * The one list of the files and functions of system libraries and language runtimes. A module's
 * path decides where it can. The names matter for code that is linked or inlined into the program.
 */
#include "symbols/frame_kind.h"

#include "base/names/demangle.h"
#include "base/names/name_parts.h"
#include "base/text.h"
#include "binary/pattern.h"

/*
 * The functions of glibc and musl that start or synchronise threads. C reserves the names that
 * start with two underscores, so those can be matched by their start. The rest are spelled out.
 */
#define C_LIBRARY_INTERNALS                                                                        \
	"__libc_* __GI_* __pthread_* ___pthread_* __lll_* __futex_* __sem_* __new_sem_* "          \
	"__syscall_c* __internal_syscall_cancel __timedwait* __wait __cp_begin __cp_end __clone* " \
	"_start _start_c libc_start_main_stage2"
#define C_LIBRARY_FUNCTIONS                                                                        \
	"syscall sched_yield pthread_create pthread_exit pthread_once pthread_yield pthread_join " \
	"pthread_*join_np pthread_mutex_*lock pthread_rwlock_*lock pthread_spin_*lock "            \
	"pthread_cond_*wait pthread_cond_signal pthread_cond_broadcast pthread_barrier_wait "      \
	"sem_wait sem_trywait sem_timedwait sem_clockwait sem_post futex_wait futex_wake "         \
	"do_futex_wait"
#define START_UP \
	"_start _start_c __libc_start* libc_start_main_stage2 start_thread clone clone3 __clone*"

#define CXX_RUNTIME "std::* __gnu_cxx::* __cxxabiv1::* absl::* __gthread_* __glibcxx_* __libcpp_*"
#define RUST_RUNTIME "std::* core::* alloc::* parking_lot::* parking_lot_core::*"
#define GO_RUNTIME "runtime.* runtime/* sync.* sync/* syscall.* internal/*"
#define MANAGED_LIBRARIES                                                                    \
	"java/* jdk/* sun/* kotlin/* kotlinx/* android/* androidx/* com/android/internal/* " \
	"dalvik/* libcore/* */lib*/python3.*/* <frozen* node:* [*]"
#define RUNTIME_SOURCES "*/include/c++/* */c++/#/bits/* /rustc/*"

/* What follows the first dot when a C compiler has made a copy of a function, as in sync.part.0. */
#define CLONE_SUFFIXES \
	".# .cold .cold.* .part.* .isra.* .constprop.* .lto_priv.* .llvm.* .__uniq.* .localalias*"
/* How the JVM, V8 and CPython name interpreted code in a perf map. */
#define INTERPRETED_IN_PERF_MAP "Interpreter JS:~* LazyCompile:~* InterpretedFunction:* py::*"

/*
 * These are matched without their leading underscores, and only in code that is not the program's.
 */
#define LOCK_FUNCTIONS                                                                  \
	"pthread_yield pthread_spin_* pthread_mutex_*lock* pthread_rwlock_* lll_lock* " \
	"lll_mutex_* std::mutex::* std::shared_mutex::* std::atomic_flag::test* "       \
	"std::this_thread::yield runtime.procyield* runtime.osyield* sync.(?Mutex)* "   \
	"internal/sync.(?Mutex)* osq_lock mutex_spin_on_owner "                         \
	"gomp_*barrier_wait* do_spin do_wait"
#define PAUSE_FUNCTIONS "sched_yield mm_pause cpu_relax kmp_x86_pause kmp_wait* kmp_flag*::wait"

#define ANONYMOUS "(anonymous namespace)"

void plain_name_of(const char *readable, struct plain_name *name)
{
	const char *start = readable + (*readable == '<');
	const char *at = start;
	while (*at && *at != '<' && !(*at == ' ' && text_starts_with(at, NAME_SHARED))) {
		if (*at == '(' && text_starts_with(at, ANONYMOUS))
			at += strlen(ANONYMOUS);
		/* A bracket after a dot is part of a Go method's name: package.(*Type).Name. */
		else if (*at == '(' && (at == start || at[-1] != '.'))
			break;
		else if (*at++ == ' ' && *readable != '<')
			start = at;
	}
	size_t size_bytes = at > start ? (size_t)(at - start) + 1 : SIZE_MAX;
	text_copy(name->text, MIN(size_bytes, sizeof(name->text)), at > start ? start : readable);
}

/* Removes what the compiler or the linker has added to a C function's name. */
static void drop_suffixes(char *name)
{
	name[strcspn(name, "@")] = '\0';
	char *dot = strchr(name, '.');
	if (dot && pattern_matches(dot, CLONE_SUFFIXES))
		*dot = '\0';
}

/* In "<Type as Trait>::method", the code is the program's if either of the two is the program's. */
static bool is_rust_runtime(const char *readable, const char *name)
{
	int depth = *readable == '<';
	for (const char *at = readable + 1; depth > 0 && *at; at++) {
		depth += (*at == '<') - (*at == '>' && at[-1] != '-');
		if (depth == 1 && text_starts_with(at, " as ") &&
		    !pattern_matches(at + strlen(" as "), RUST_RUNTIME))
			return false;
	}
	return pattern_matches(name, RUST_RUNTIME);
}

static enum frame_kind kind_in_program(const struct frame_evidence *evidence, const char *readable,
				       const char *name)
{
	if (evidence->source_file && pattern_matches(evidence->source_file, RUNTIME_SOURCES))
		return FRAME_LANGUAGE_RUNTIME;
	if (pattern_matches(evidence->name, RUST_MANGLING))
		return is_rust_runtime(readable, name) ? FRAME_LANGUAGE_RUNTIME : FRAME_PROGRAM;
	if (pattern_matches(name, CXX_RUNTIME " " GO_RUNTIME))
		return FRAME_LANGUAGE_RUNTIME;
	bool is_c_library = pattern_matches(name, C_LIBRARY_INTERNALS " " C_LIBRARY_FUNCTIONS);
	return is_c_library ? FRAME_SYSTEM_LIBRARY : FRAME_PROGRAM;
}

/* Finds "spin_lock", "SpinLock::lock" and "spin_wait". A plain "spin" may be real work. */
static bool is_spin_lock(const char *name)
{
	for (const char *at = name; (at = strcasestr(at, "spin")); at++) {
		if (at > name && isalpha((unsigned char)at[-1]) && *at != 'S')
			continue;
		const char *word = at + strlen("spin") + (at[strlen("spin")] == '_');
		const char *end = word + strspn(word, "LMWabcdefghijklmnopqrstuvwxyz");
		if (pattern_matches(word, "lock* Lock* wait* Wait* mutex* Mutex* trylock*") &&
		    (!*end || pattern_matches(end, "::* .* _irq* _bh* _slow* _acq* _lock*")))
			return true;
	}
	return false;
}

/* The C library has several names for one function, such as __GI___pthread_mutex_lock. */
static bool is_overhead(const char *name, bool is_own_code)
{
	const char *bare = name + strspn(name, "_");
	if (text_starts_with(bare, "GI_"))
		bare += strlen("GI") + strspn(bare + strlen("GI"), "_");
	return is_spin_lock(name) || pattern_matches(bare, PAUSE_FUNCTIONS) ||
	       (!is_own_code && pattern_matches(bare, LOCK_FUNCTIONS));
}

static bool is_unnamed(const char *module_path, const char *name)
{
	const char *file = text_base_name(module_path);
	return !*name || strcmp(name, NAME_UNKNOWN) == 0 ||
	       (text_starts_with(name, file) && pattern_matches(name + strlen(file), "+0x*"));
}

/* The whole file name must match, so "linkerd" is not Android's "linker". */
static enum frame_kind kind_of_module(const char *path, const char *file_name)
{
	/* A Python wheel has its own copies of libraries, with names such as libgomp-a34b.so.1. */
	static const char *const file_names[] = {
		[FRAME_SYSTEM_LIBRARY] = C_LIBRARY_FILES " [vdso] ld-linux*.so.# ld-#.so",
		[FRAME_LANGUAGE_RUNTIME] = "libstdc++.so libstdc++.so.# libc++.so libc++.so.# "
					   "libc++_shared.so libc++abi.so.# libgcc_s.so.# "
					   "libgcc_s-*.so.# libgomp.so.# libgomp-*.so.# "
					   "libstd-%.so libart.so",
		[FRAME_KERNEL] = "[kernel] *.ko *.ko.gz *.ko.xz *.ko.zst",
		[FRAME_JIT] = "[jit]",
		[FRAME_INTERPRETED] = "*.dex *.vdex *.jar *.apk *.apk]", /* Android's bytecode */
	};
	for (size_t kind = FRAME_SYSTEM_LIBRARY; kind < COUNT_OF(file_names); kind++)
		if (pattern_matches(file_name, file_names[kind]))
			return kind;
	/* Android's loader has an ordinary word as its name, so the folder must fit too. */
	bool is_loader = pattern_matches(file_name, "linker linker64") &&
			 pattern_matches(path, "*/system/bin/* */apex/com.android.runtime*");
	return is_loader ? FRAME_SYSTEM_LIBRARY : FRAME_PROGRAM;
}

/* A language's standard library counts as that of C++ does where it is part of the program. */
static struct frame_traits classify_managed(const char *path)
{
	bool is_library = pattern_matches(path, MANAGED_LIBRARIES) &&
			  !pattern_matches(path, "*/site-packages/* */dist-packages/*");
	return (struct frame_traits){ is_library ? FRAME_LANGUAGE_RUNTIME : FRAME_INTERPRETED,
				      .is_linked_in = is_library, .is_managed = true };
}

struct frame_traits frame_classify(const struct frame_evidence *evidence)
{
	if (evidence->module_role == MODULE_ROLE_SOURCE)
		return classify_managed(evidence->module_path);
	char file_name[NAME_MAX + 1];
	text_copy(file_name, sizeof(file_name), text_base_name(evidence->module_path));
	char *deleted = strstr(file_name, " (deleted)");
	if (deleted)
		*deleted = '\0';
	enum frame_kind module_kind = kind_of_module(evidence->module_path, file_name);
	struct frame_traits traits = { module_kind, .is_inlined = evidence->is_inlined,
				       .is_runtime_own =
					       evidence->module_role == MODULE_ROLE_RUNTIME };
	if (module_kind == FRAME_SYSTEM_LIBRARY)
		traits.may_be_start_up = pattern_matches(file_name, C_LIBRARY_FILES);
	traits.is_unnamed = is_unnamed(evidence->module_path, evidence->name);
	if (traits.is_unnamed)
		return traits;

	traits.has_shared_name = strstr(evidence->name, NAME_SHARED) != NULL;
	SCOPED_FREE char *demangled = evidence->readable ? NULL : demangle(evidence->name);
	const char *readable = demangled ? demangled : evidence->readable;
	readable = readable ? readable : evidence->name;
	struct plain_name name;
	plain_name_of(readable, &name);
	drop_suffixes(name.text);
	if (module_kind == FRAME_PROGRAM)
		traits.kind = kind_in_program(evidence, readable, name.text);
	else if (module_kind == FRAME_JIT && pattern_matches(readable, INTERPRETED_IN_PERF_MAP))
		traits.kind = FRAME_INTERPRETED;
	/* With `python -X perf`, each Python frame also has a piece of generated code. */
	traits.is_runtime_own |= module_kind == FRAME_JIT && traits.kind == FRAME_INTERPRETED;
	traits.is_linked_in = module_kind == FRAME_PROGRAM && traits.kind != FRAME_PROGRAM;
	traits.may_be_start_up |= pattern_matches(name.text, START_UP);
	traits.is_overhead = is_overhead(name.text, frame_is_own_code(traits));
	return traits;
}
