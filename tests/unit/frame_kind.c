/* The classification of stack frames: whose code a frame runs, and its other traits. */
#include <stdlib.h>

#include "base/names/demangle.h"
#include "symbols/frame_kind.h"
#include "tests/unit/unit.h"

#define PROGRAM "/opt/app/server"
#define LIBC "/usr/lib/x86_64-linux-gnu/libc.so.6"
#define HASH "17h0123456789abcdefE"

struct example {
	const char *text;
	enum frame_kind kind;
};

/* Also checks that passing the demangled name does not change the answer. */
static struct frame_traits classify(const char *path, const char *name)
{
	char *readable = demangle(name);
	struct frame_traits traits = frame_classify(&(struct frame_evidence){ path, .name = name });
	struct frame_traits again =
		frame_classify(&(struct frame_evidence){ path, name, .readable = readable });
	free(readable);
	assert_memory_equal(&traits, &again, sizeof(traits));
	return traits;
}

TEST(a_module_is_recognised_only_by_its_whole_file_name)
{
	static const struct example modules[] = {
		{ LIBC, FRAME_SYSTEM_LIBRARY },
		{ LIBC " (deleted)", FRAME_SYSTEM_LIBRARY },
		{ "/lib64/libc-2.17.so", FRAME_SYSTEM_LIBRARY },
		{ "/lib64/libpthread-2.17.so", FRAME_SYSTEM_LIBRARY },
		{ "/lib64/ld-linux-x86-64.so.2", FRAME_SYSTEM_LIBRARY },
		{ "/lib/ld-musl-aarch64.so.1", FRAME_SYSTEM_LIBRARY },
		{ "/apex/com.android.runtime/lib64/bionic/libc.so", FRAME_SYSTEM_LIBRARY },
		{ "/apex/com.android.runtime/bin/linker64", FRAME_SYSTEM_LIBRARY },
		{ "/system/bin/linker", FRAME_SYSTEM_LIBRARY },
		{ "[vdso]", FRAME_SYSTEM_LIBRARY },
		{ "/usr/lib/libstdc++.so.6.0.30", FRAME_LANGUAGE_RUNTIME },
		{ "/data/app/a/base.apk!/lib/arm64-v8a/libc++_shared.so", FRAME_LANGUAGE_RUNTIME },
		{ "/site-packages/torch/lib/libgomp-a34b3233.so.1", FRAME_LANGUAGE_RUNTIME },
		{ "/rust/lib/libstd-0123456789abcdef.so", FRAME_LANGUAGE_RUNTIME },
		{ "/apex/com.android.art/lib64/libart.so", FRAME_LANGUAGE_RUNTIME },
		{ "[kernel]", FRAME_KERNEL },
		{ "/lib/modules/6.1.0/kernel/fs/xfs/xfs.ko.xz", FRAME_KERNEL },
		{ "[jit]", FRAME_JIT },
		{ "/data/app/a/oat/arm64/base.vdex", FRAME_INTERPRETED },
		{ "/apex/com.android.art/javalib/core-oj.jar", FRAME_INTERPRETED },
		{ "/data/app/a/base.apk!/classes2.dex", FRAME_INTERPRETED },
		{ "/data/app/a/base.apk!/lib/arm64-v8a/libgame.so", FRAME_PROGRAM },
		{ "/usr/bin/linkerd", FRAME_PROGRAM },
		{ "/home/me/compiler/bin/linker", FRAME_PROGRAM },
		{ "/system/bin/linkerconfig", FRAME_PROGRAM },
		{ "/opt/libc.sort", FRAME_PROGRAM },
		{ "/opt/libc.so.6/server", FRAME_PROGRAM },
		{ "/opt/libc-2fa.so", FRAME_PROGRAM },
		{ "/opt/libstd-foo.so", FRAME_PROGRAM },
		{ "/opt/libpthreadpool.so", FRAME_PROGRAM },
		{ "/opt/libc++filt.so", FRAME_PROGRAM },
		{ "/opt/libgomphrena.so.1", FRAME_PROGRAM },
		{ "/opt/ld-linux-tool", FRAME_PROGRAM },
		{ "", FRAME_PROGRAM },
	};
	for (size_t i = 0; i < COUNT_OF(modules); i++) {
		struct frame_traits traits = classify(modules[i].text, "work");
		if (traits.kind != modules[i].kind || traits.is_linked_in)
			fail_msg("%s has kind %d", modules[i].text, traits.kind);
	}
}

TEST(a_function_in_the_program_is_recognised_by_its_language_and_its_whole_name)
{
	static const struct example functions[] = {
		{ "_ZNSt5mutex4lockEv", FRAME_LANGUAGE_RUNTIME },
		{ "_ZSt4sortIPiEvT_S1_", FRAME_LANGUAGE_RUNTIME },
		{ "_ZL20__gthread_mutex_lockP15pthread_mutex_t", FRAME_LANGUAGE_RUNTIME },
		{ "_ZN4core4tickEv", FRAME_PROGRAM },
		{ "_ZN5alloc4growEv", FRAME_PROGRAM },
		{ "_ZN11parking_lot5enterEv", FRAME_PROGRAM },
		{ "_ZN7gnu_cxx3runEv", FRAME_PROGRAM },
		{ "_Z4takeRSt5mutex", FRAME_PROGRAM },
		{ "_ZN4core3ptr4read" HASH, FRAME_LANGUAGE_RUNTIME },
		{ "_RNvNtCs1234_4core3fmt5write", FRAME_LANGUAGE_RUNTIME },
		{ "_ZN4game4core4tick" HASH, FRAME_PROGRAM },
		{ "_ZN15parking_lot_app4main" HASH, FRAME_PROGRAM },
		{ "_ZN47_$LT$std..fs..File$u20$as$u20$std..io..Read$GT$4read" HASH,
		  FRAME_LANGUAGE_RUNTIME },
		{ "runtime.futex.abi0", FRAME_LANGUAGE_RUNTIME },
		{ "runtime.init.0", FRAME_LANGUAGE_RUNTIME },
		{ "sync.(*Mutex).Lock", FRAME_LANGUAGE_RUNTIME },
		{ "runtime/internal/syscall.Syscall6", FRAME_LANGUAGE_RUNTIME },
		{ "example.com/app/internal/sync.Run", FRAME_PROGRAM },
		{ "sync.part.0", FRAME_PROGRAM },
		{ "runtime.cold", FRAME_PROGRAM },
		{ "runtime.constprop.0.isra.0", FRAME_PROGRAM },
		{ "sync.llvm.4711", FRAME_PROGRAM },
		{ "___pthread_mutex_lock", FRAME_SYSTEM_LIBRARY },
		{ "pthread_cond_timedwait", FRAME_SYSTEM_LIBRARY },
		{ "pthread_mutex_lock@plt", FRAME_SYSTEM_LIBRARY },
		{ "do_futex_wait.constprop.0", FRAME_SYSTEM_LIBRARY },
		{ "__timedwait_cp", FRAME_SYSTEM_LIBRARY },
		{ "syscall", FRAME_SYSTEM_LIBRARY },
		{ "_start", FRAME_SYSTEM_LIBRARY },
		{ "sem_open_table", FRAME_PROGRAM },
		{ "futex_demo", FRAME_PROGRAM },
		{ "pthread_worker", FRAME_PROGRAM },
		{ "pthread_mutex_demo", FRAME_PROGRAM },
		{ "libc_version_check", FRAME_PROGRAM },
		{ "lll_reduce", FRAME_PROGRAM },
		{ "start_thread", FRAME_PROGRAM },
	};
	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		struct frame_traits traits = classify(PROGRAM, functions[i].text);
		if (traits.kind != functions[i].kind ||
		    traits.is_linked_in != (traits.kind != FRAME_PROGRAM))
			fail_msg("%s has kind %d", functions[i].text, traits.kind);
	}
	/* An unnamed place carries the name of its file, which must not be read as a function's. */
	assert_int_equal(classify("/opt/runtime.bin", "runtime.bin+0x40").kind, FRAME_PROGRAM);
}

static enum frame_kind kind_of_rust(const char *readable)
{
	return frame_classify(&(struct frame_evidence){ PROGRAM, "_RNv", .readable = readable })
		.kind;
}

TEST(a_rust_method_is_the_programs_if_its_type_or_its_trait_is)
{
	assert_int_equal(kind_of_rust("<std::fs::File as std::io::Read>::read"),
			 FRAME_LANGUAGE_RUNTIME);
	assert_int_equal(kind_of_rust("<std::sync::Once>::call::<<a::B as a::C>::D>"),
			 FRAME_LANGUAGE_RUNTIME);
	assert_int_equal(kind_of_rust("<std::fs::File as game::Save>::save"), FRAME_PROGRAM);
	assert_int_equal(kind_of_rust("<alloc::vec::Vec<fn() -> u8> as game::Run>::run"),
			 FRAME_PROGRAM);
	assert_int_equal(kind_of_rust("<game::World as core::ops::Drop>::drop"), FRAME_PROGRAM);
}

TEST(an_inlined_function_without_a_linkage_name_is_told_by_its_source_file)
{
	static const struct example files[] = {
		{ "/usr/include/c++/12/bits/invoke.h", FRAME_LANGUAGE_RUNTIME },
		{ "/usr/include/x86_64-linux-gnu/c++/12/bits/gthr-default.h",
		  FRAME_LANGUAGE_RUNTIME },
		{ "/rustc/59807616e/library/core/src/ptr/mod.rs", FRAME_LANGUAGE_RUNTIME },
		{ "/home/me/c++/game/core/tick.h", FRAME_PROGRAM },
		{ "/home/me/rustc/library/main.rs", FRAME_PROGRAM },
	};
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		struct frame_traits traits = frame_classify(&(struct frame_evidence){
			PROGRAM, "call", NULL, files[i].text, .is_inlined = true });
		if (traits.kind != files[i].kind || !traits.is_inlined)
			fail_msg("%s has kind %d", files[i].text, traits.kind);
	}
}

TEST(a_perf_map_tells_interpreted_from_compiled_code)
{
	assert_int_equal(classify("[jit]", "JS:~run /app/a.js:1:9").kind, FRAME_INTERPRETED);
	assert_int_equal(classify("[jit]", "py::run:/app/a.py").kind, FRAME_INTERPRETED);
	assert_int_equal(classify("[jit]", "JS:*run /app/a.js:1:9").kind, FRAME_JIT);
	assert_int_equal(classify("[jit]", "runtime.Engine.run").kind, FRAME_JIT);
}

TEST(overhead_is_spinning_yielding_and_lock_calls)
{
	assert_true(classify(LIBC, "__GI___pthread_mutex_unlock_usercnt").is_overhead);
	assert_true(classify(LIBC, "__sched_yield").is_overhead);
	assert_true(classify("[kernel]", "native_queued_spin_lock_slowpath").is_overhead);
	assert_true(classify("[kernel]", "osq_lock").is_overhead);
	assert_true(classify(PROGRAM, "pthread_mutex_lock@plt").is_overhead);
	assert_true(classify(PROGRAM, "_ZNSt5mutex4lockEv").is_overhead);
	assert_true(classify(PROGRAM, "sync.(*Mutex).lockSlow").is_overhead);
	assert_true(classify(PROGRAM, "_ZN8SpinLock4lockEv").is_overhead);
	assert_true(classify(PROGRAM, "spin_wait.part.0").is_overhead);
	assert_true(classify(PROGRAM, "_mm_pause").is_overhead);
	assert_false(classify(LIBC, "pthread_cond_wait").is_overhead);
	assert_false(classify(PROGRAM, "sync.(*WaitGroup).Wait").is_overhead);
	assert_false(classify(PROGRAM, "sync.(*RWMutex).Lock").is_overhead);
	assert_false(classify(PROGRAM, "spin").is_overhead);
	assert_false(classify(PROGRAM, "_Z4workR8SpinLock").is_overhead);
	assert_false(classify(PROGRAM, "pthread_mutex_lock_benchmark").is_overhead);
	assert_false(classify(PROGRAM, "sched_yield_statistics").is_overhead);
}

TEST(start_up_code_and_unnamed_code_are_marked)
{
	assert_true(classify(PROGRAM, "_start").may_be_start_up);
	assert_true(classify(PROGRAM, "__libc_start_call_main").may_be_start_up);
	assert_true(classify(PROGRAM, "clone3").may_be_start_up);
	assert_true(classify(LIBC, "libc.so.6+0x89100").may_be_start_up);
	assert_false(classify(PROGRAM, "main").may_be_start_up);
	assert_false(classify("/opt/libc.sort", "main").may_be_start_up);

	assert_true(classify(PROGRAM, "").is_unnamed);
	assert_true(classify(PROGRAM, NAME_UNKNOWN).is_unnamed);
	assert_true(classify(PROGRAM, "server+0x4a20").is_unnamed);
	assert_false(classify(PROGRAM, "server").is_unnamed);
	assert_int_equal(sizeof(struct frame_traits), 2);
}

GROUP(frame_kind, cmocka_unit_test(a_module_is_recognised_only_by_its_whole_file_name),
      cmocka_unit_test(a_function_in_the_program_is_recognised_by_its_language_and_its_whole_name),
      cmocka_unit_test(a_rust_method_is_the_programs_if_its_type_or_its_trait_is),
      cmocka_unit_test(an_inlined_function_without_a_linkage_name_is_told_by_its_source_file),
      cmocka_unit_test(a_perf_map_tells_interpreted_from_compiled_code),
      cmocka_unit_test(overhead_is_spinning_yielding_and_lock_calls),
      cmocka_unit_test(start_up_code_and_unnamed_code_are_marked));
