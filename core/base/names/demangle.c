/* Demangles C++ and Rust names with libiberty. */
#include "base/names/demangle.h"

#include <demangle.h>
#include <setjmp.h>

#include "base/text.h"

/* With back references, a short name can expand without limit, so long output is abandoned. */
#define LONGEST_BYTES (64 * KIB)
#define LONGEST_MANGLED_BYTES (4 * KIB)
#define MOST_SAVED_TEMPLATES 16384

/* Rust's older names end like this. libiberty takes no hash that has only a few different digits.
 */
#define RUST_HASH_START "17h"
#define HEXADECIMAL "0123456789abcdef"
#define RUST_HASH_DIGITS 16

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
 * libiberty refuses C++ names of over 1024 bytes, to protect the stack. It needs about 300 bytes of
 * that for each byte of the name, and up to 64 for each pair of a template and a reference.
 */
static bool fits_on_stack(const char *name)
{
	size_t templates = 0;
	size_t references = 0;
	for (const char *at = name; *at; at++) {
		templates += *at == 'I';
		references += *at == 'R' || *at == 'O';
	}
	return strlen(name) <= LONGEST_MANGLED_BYTES &&
	       templates * references <= MOST_SAVED_TEMPLATES;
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
	int options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP |
		      (fits_on_stack(name) ? DMGL_NO_RECURSE_LIMIT : 0);
	return cplus_demangle_v3_callback(name, options, add_piece, output);
}

/* If this is one of Rust's older names, gives it a hash that libiberty takes, and no suffix. */
static bool replace_rust_hash(char *name)
{
	for (char *at = name; (at = strstr(at, RUST_HASH_START));) {
		at += strlen(RUST_HASH_START);
		char *end = at + strspn(at, HEXADECIMAL);
		if (end - at == RUST_HASH_DIGITS && end[0] == 'E' && (!end[1] || end[1] == '.')) {
			memcpy(at, HEXADECIMAL "E", RUST_HASH_DIGITS + 2);
			return true;
		}
	}
	return false;
}

static void add_utf8(struct buffer *out, uint32_t character)
{
	int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
	uint8_t first = (uint8_t)((more ? 0xff80 >> more : 0) | character >> 6 * more);
	buffer_add(out, &first, 1);
	while (more--)
		buffer_add(out, &(uint8_t){ 0x80 | (character >> 6 * more & 0x3f) }, 1);
}

/* Appends what an escape such as "$LT$" or "$ue9$" stands for. Returns its length, or 0. */
static size_t add_rust_escape(struct buffer *out, const char *at)
{
	static const char *const escapes[][2] = {
		{ "..", "::" },  { "$C$", "," },  { "$SP$", "@" }, { "$BP$", "*" }, { "$RF$", "&" },
		{ "$LT$", "<" }, { "$GT$", ">" }, { "$LP$", "(" }, { "$RP$", ")" }
	};
	for (size_t i = 0; i < COUNT_OF(escapes); i++)
		if (text_starts_with(at, escapes[i][0])) {
			buffer_add_text(out, escapes[i][1]);
			return strlen(escapes[i][0]);
		}
	size_t digits = text_starts_with(at, "$u") ? strspn(at + 2, HEXADECIMAL) : 0;
	unsigned long character = digits && at[2 + digits] == '$' ? strtoul(at + 2, NULL, 16) : 0;
	if (character < ' ' || character > 0x10ffff)
		return 0;
	add_utf8(out, (uint32_t)character);
	return digits + strlen("$u$");
}

/* libiberty stops decoding a part of a name at the first letter that is not ASCII. */
static void add_rust_name(struct buffer *out, const char *name)
{
	size_t plain_bytes = strcspn(name, "$");
	buffer_add(out, name, plain_bytes);
	for (const char *at = name + plain_bytes; *at;) {
		size_t length = add_rust_escape(out, at);
		buffer_add(out, at, !length);
		at += MAX(length, 1);
	}
}

/* Appends one word, demangled if that is possible. Returns whether it was. */
static bool add_word(struct buffer *out, const char *word, size_t length)
{
	char *name = name_is_mangled(word) ? strndup(word, length) : NULL;
	struct output output = { 0 };
	bool has_escapes = name && name[1] == 'Z' && replace_rust_hash(name);
	bool is_expanded = name && out->size < LONGEST_BYTES && expand(name, &output);
	if (!is_expanded)
		buffer_add(out, word, length);
	else if (has_escapes)
		add_rust_name(out, buffer_text(&output.text));
	else
		buffer_add_text(out, buffer_text(&output.text));
	buffer_free(&output.text);
	free(name);
	return is_expanded;
}

char *demangle(const char *name)
{
	if (!name_is_mangled(name) && !strstr(name, " _"))
		return NULL;
	struct buffer out = { 0 };
	bool has_changed = false;
	for (size_t length; *name; name += length) {
		length = MAX(strcspn(name, " @]"), 1);
		has_changed |= add_word(&out, name, length);
	}
	if (!has_changed || out.failed)
		buffer_free(&out);
	return out.data;
}
