/* Decodes descriptors, as section 4.3 of the JVM's specification defines them. */
#include "binary/jitdump/java_name.h"

#include "base/buffer.h"

/* Appends the type that starts at *at, and advances past it. Returns false if none starts there. */
static bool add_type(struct buffer *out, const char **at)
{
	static const char letters[] = "BCDFIJSZV";
	static const char *const names[] = { "byte", "char",  "double",  "float", "int",
					     "long", "short", "boolean", "void" };
	size_t dimensions = strspn(*at, "[");
	const char *type = *at + dimensions;
	const char *end = *type == 'L' ? strchr(type, ';') : type;
	const char *letter = *type ? strchr(letters, *type) : NULL;
	if (*type == 'L' ? !end : !letter)
		return false;
	buffer_add_text(out, letter ? names[letter - letters] : "");
	for (const char *each = type + 1; each < end; each++)
		buffer_add(out, *each == '/' ? "." : each, 1);
	while (dimensions--)
		buffer_add_text(out, "[]");
	*at = end + 1;
	return true;
}

char *java_name_of(const char *name)
{
	if (*name != 'L')
		return NULL;
	struct buffer out = { 0 };
	bool is_valid = add_type(&out, &name) && strchr(name, '(');
	if (is_valid) {
		int length = (int)strcspn(name, "(") + 1;
		buffer_printf(&out, ".%.*s", length, name);
		name += length;
	}
	for (const char *first = name; is_valid && *name != ')';) {
		buffer_add_text(&out, name == first ? "" : ", ");
		is_valid = add_type(&out, &name);
	}
	/* The type of the result must end the name, and is left out, as it is for C++. */
	size_t size_bytes = out.size;
	name += is_valid;
	is_valid = is_valid && add_type(&out, &name) && !*name;
	buffer_truncate(&out, size_bytes);
	buffer_add_text(&out, ")");
	if (!is_valid || out.failed)
		buffer_free(&out);
	return out.data;
}
