/* Demangles C++ and Rust names with libiberty. */
#include "base/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/buffer.h"

/* With back references, a short name can expand without limit, so long output is abandoned. */
#define LONGEST_BYTES (16 * KIB)

struct output {
	struct buffer text;
	jmp_buf too_long;
};

static void add_piece(const char *piece, size_t size_bytes, void *user)
{
	struct output *output = user;
	buffer_add(&output->text, piece, size_bytes);
	if (output->text.size > LONGEST_BYTES || output->text.failed)
		longjmp(output->too_long, 1);
}

/*
 * libiberty's callback functions keep their state on the stack, so a jump out of them leaks
 * nothing.
 */
static bool expand(const char *name, struct output *output)
{
	if (setjmp(output->too_long))
		return false;
	/* Rust is tried first. Its older names are also valid C++ names, but read badly as C++. */
	if (rust_demangle_callback(name, DMGL_PARAMS, add_piece, output))
		return true;
	buffer_truncate(&output->text, 0);
	return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, add_piece,
					  output);
}

char *demangle(const char *name)
{
	if (strncmp(name, "_Z", 2) != 0 && strncmp(name, "_R", 2) != 0)
		return NULL;
	struct output output = { 0 };
	if (!expand(name, &output))
		buffer_free(&output.text);
	return output.text.data;
}
