/*
 * Says whose code a stack frame runs: the program's, the system's or a language runtime's. A stack
 * frame is classified once, when it is named, and everything else reads the result. [any thread]
 */
#pragma once

#include "base/module_role.h"

#define NAME_UNKNOWN "[unknown]"
/* Rust's newer mangling starts with _R. Its older one is that of C++, with a hash at the end. */
#define RUST_MANGLING "_R* _ZN*17h%E*"

enum frame_kind {
	FRAME_PROGRAM,          /* the program, and every library that is none of the next two */
	FRAME_SYSTEM_LIBRARY,   /* the C library, the loader and the vDSO */
	FRAME_LANGUAGE_RUNTIME, /* the libraries of C++, Rust, Go, OpenMP and Android's Java */
	FRAME_KERNEL,
	FRAME_JIT,         /* machine code that was generated while the program ran */
	FRAME_INTERPRETED, /* a function that an interpreter runs */
};

/* A plain value of two bytes. Zero means a named function of the program. */
struct frame_traits {
	uint8_t kind : 3; /* an enum frame_kind */
	/* An inlined function keeps its own kind: std::mutex::lock is still the runtime's code. */
	bool is_inlined : 1;
	/* The code is the system's or a runtime's, but lies in one of the program's own modules. */
	bool is_linked_in : 1;
	/*
	 * The function is start-up code, such as _start or start_thread, if all its callers have
	 * this flag too. Further into a stack the flag means nothing: every function of the C
	 * library has it, since a stripped library does not name the ones that start a thread.
	 */
	bool may_be_start_up : 1;
	/* The function spends its time spinning, yielding, or taking and releasing a lock. */
	bool is_overhead : 1;
	/* The name is empty, "[unknown]", or only a place such as "libz.so.1+0x4a20". */
	bool is_unnamed : 1;
	/* The function is Java, Python or JavaScript, and its module is its source file. */
	bool is_managed : 1;
	/* The code is that of a managed runtime itself. Stacks that have managed frames hide it. */
	bool is_runtime_own : 1;
	/* The name lists several functions that share their code. */
	bool has_shared_name : 1;
};

/* What is known about a stack frame. The members after `name` are optional. */
struct frame_evidence {
	const char *module_path;
	const char *name; /* as the symbol table or the debug information has it: still mangled */
	const char *readable; /* the demangled name, if the caller has it; this only saves time */
	const char *source_file;
	bool is_inlined;
	enum module_role module_role;
};

/* The part of a demangled name by which a function is classified: its scopes and its own name. */
struct plain_name {
	char text[512];
};

/*
 * Leaves out the return type, and everything from the first template or call arguments on. "void
 * ns::run<int>(int)" gives "ns::run", and Rust's "<a::Type>::run" gives "a::Type>::run".
 */
void plain_name_of(const char *readable, struct plain_name *name);

/* A pure function. It takes about a microsecond, and longer if it has to demangle the name. */
struct frame_traits frame_classify(const struct frame_evidence *evidence);

/* Whether the code is what the program's authors wrote or chose, in whatever language. */
static inline bool frame_is_own_code(struct frame_traits traits)
{
	return traits.kind == FRAME_PROGRAM || traits.kind == FRAME_JIT ||
	       traits.kind == FRAME_INTERPRETED;
}
