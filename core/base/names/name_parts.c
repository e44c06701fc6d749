/* Reads a name from left to right: a scope, its arguments, a separator, and so on. */
#include "base/names/name_parts.h"

#include "base/names/demangle.h"
#include "base/text.h"

#define DIGITS "0123456789"

static bool is_word_character(char character)
{
	return isalnum((unsigned char)character) || character & 0x80 || character == '_' ||
	       character == '$';
}

static const char *skip_word(const char *at)
{
	while (is_word_character(*at))
		at++;
	return at;
}

/* Moves *at past the first of the texts that it starts with. The list ends with NULL. */
static bool take_any(const char **at, const char *const *texts)
{
	for (; *texts; texts++)
		if (**at == **texts && text_starts_with(*at, *texts)) {
			*at += strlen(*texts);
			return true;
		}
	return false;
}

#define TAKE(at, ...) take_any(at, (const char *const[]){ __VA_ARGS__, NULL })

/* Moves *at past a name such as "operator<<", whose brackets do not come in pairs. */
static bool take_operator(const char **at)
{
	const char *end = *at;
	if (!TAKE(&end, "operator"))
		return false;
	if (TAKE(&end, "\"\" ", "\"\""))
		end = skip_word(end);
	else if (!TAKE(&end, "()", "[]", "<=>", "<<=", "<<", "<=", "<", " new[]", " delete[]",
		       " new", " delete"))
		end += strspn(end, "+-*/%^&|~!=,>");
	if (end == *at + strlen("operator") || is_word_character(*end))
		return false;
	*at = end;
	return true;
}

/*
 * Returns the end of the brackets that open at `at`, or NULL if they are not closed. Inside any
 * other brackets '<' and '>' do not count, because they may be the operators of an expression.
 */
static const char *skip_brackets(const char *at)
{
	size_t angles = 0;
	size_t others = 0;
	char previous = '\0';
	do {
		if (!*at)
			return NULL;
		if (!others && is_word_character(*at)) {
			at = take_operator(&at) ? at : skip_word(at);
			previous = '\0';
			continue;
		}
		if (*at == '(' || *at == '[' || *at == '{')
			others++;
		else if (others)
			others -= *at == ')' || *at == ']' || *at == '}';
		else if (*at == '<' && previous == ')')
			at += at[1] == '<';
		else
			angles += (*at == '<') - (*at == '>' && previous != '-');
		previous = *at++;
	} while (angles || others);
	return at;
}

/* Appends text without the brackets of the kinds that `openers` lists, and what is in them. */
static void add_without(struct buffer *out, const char *at, const char *end, const char *openers)
{
	while (at && at < end)
		if (strchr(openers, *at))
			at = skip_brackets(at);
		else
			buffer_add(out, at++, 1);
}

/* Starts a scope. One that has no name of its own is a part of the scope before it. */
static void begin_scope(struct name_parts *parts, const char *separator, bool has_name)
{
	buffer_add_text(&parts->path, parts->count ? separator : "");
	if (!has_name && parts->count)
		return;
	if (parts->count == MOST_SCOPES)
		memmove(parts->starts, parts->starts + 1,
			--parts->count * sizeof(parts->starts[0]));
	parts->starts[parts->count++] = parts->path.size;
}

/* Finds "Vec" in "&mut alloc::vec::Vec<T>". A slice, a tuple and a parameter such as T have none.
 */
static size_t find_type_name(const char **at)
{
	while (TAKE(at, "&", "mut ", "*const ", "*mut ", "dyn ", "<"))
		continue;
	const char *end = skip_word(*at);
	while (TAKE(&end, "::") && is_word_character(*end))
		end = skip_word(*at = end);
	size_t length = (size_t)(skip_word(*at) - *at);
	return length > 1 ? length : 0;
}

/*
 * Rust writes the scope of a method as "<Type>", "<Type as Trait>", "<impl Type>" or "<impl Trait
 * for Type>". The type names that scope if it can, and otherwise the trait does.
 */
static void add_implementation(struct name_parts *parts, const char *at, const char *end)
{
	const char *choices[2] = { ++at, NULL };
	TAKE(&choices[0], "impl ");
	while (at && at < end && !choices[1]) {
		if (TAKE(&at, " as ")) {
			choices[1] = at;
		} else if (TAKE(&at, " for ")) {
			choices[1] = choices[0];
			choices[0] = at;
		} else {
			at = strchr("<([{", *at) ? skip_brackets(at) : at + 1;
		}
	}
	for (size_t i = 0; i < COUNT_OF(choices) && choices[i]; i++) {
		size_t length = find_type_name(&choices[i]);
		if (length) {
			begin_scope(parts, "::", true);
			buffer_add(&parts->path, choices[i], length);
			return;
		}
	}
}

/* A conversion, such as "operator std::vector<int>()", has no parameters. Finds their brackets. */
static const char *skip_conversion(const char *at)
{
	while (at && *at && !text_starts_with(at, "()"))
		at = strchr("<([{", *at) ? skip_brackets(at) : at + 1;
	return at;
}

/* Go numbers its closures as in "run.func1.2", and clang names them as in "run()::$_0". */
static bool is_numbered_closure(const char *at, const char *separator)
{
	if (*separator == '.')
		TAKE(&at, "func", "gowrap", "deferwrap", "abi");
	else if (!TAKE(&at, "$_"))
		return false;
	return isdigit((unsigned char)*at) && !is_word_character(at[strspn(at, DIGITS)]);
}

struct reader {
	struct name_parts *parts;
	const char *separator; /* the one before the current scope, or "" */
	bool follows_closure;
};

/* The brackets at `at` are themselves the scope. */
static const char *read_bracketed_scope(struct reader *reader, const char *at)
{
	struct name_parts *parts = reader->parts;
	const char *end = skip_brackets(at);
	bool follows_dot = *reader->separator == '.';
	if (!end || text_starts_with(at, "(anonymous namespace)"))
		return end;
	if (*at == '{' || follows_dot) {
		/* A closure, Go's receiver "(*List[T])", or Java's "<init>". */
		begin_scope(parts, reader->separator, *at == '<');
		buffer_add(&parts->path, at, 1);
		add_without(&parts->path, at + 1, end, "<([");
		reader->follows_closure = text_starts_with(at, "{lambda");
	} else if (*at == '<' && (!*reader->separator || text_starts_with(at, "<impl "))) {
		add_implementation(parts, at, end);
	}
	return *at == '(' && !follows_dot ? NULL : end;
}

/* Reads a scope or the function's own name. Returns its end, or NULL if there is none. */
static const char *read_scope(struct reader *reader, const char *at)
{
	struct name_parts *parts = reader->parts;
	bool follows_closure = reader->follows_closure;
	reader->follows_closure = false;
	const char *end = at;
	/* Python puts "<locals>" between a function and one that is defined inside it. */
	if ((follows_closure && TAKE(&end, "operator()")) || TAKE(&end, "<locals>"))
		return end;
	if (*at && strchr("<({", *at))
		return read_bracketed_scope(reader, at);
	if (text_starts_with(at, "operator ") && !take_operator(&end)) {
		end = skip_conversion(at);
		begin_scope(parts, reader->separator, true);
		add_without(&parts->path, at, end ? end : at, "<[");
		return end;
	}
	if (end == at && !take_operator(&end))
		end = skip_word(at + (*at == '~'));
	/* A Go package may have these in its name, and a method value ends in "-fm". */
	while (end > at && is_word_character(end[-1]) && (*end == '-' || *end == '%') &&
	       is_word_character(end[1]))
		end = skip_word(end + 1);
	/* The JVM names the class of a lambda as in "Shop$$Lambda$7/0x0000000801001000". */
	const char *name_end = end;
	if (text_starts_with(end, "/0x"))
		end = skip_word(end + 1);
	reader->follows_closure = is_numbered_closure(at, reader->separator);
	begin_scope(parts, reader->separator, !reader->follows_closure && end > at);
	buffer_add(&parts->path, at, (size_t)(name_end - at));
	return end > at || *at == '.' ? end : NULL;
}

/* Skips template arguments, ABI tags, parameters and qualifiers. Finds where the parameters are. */
static const char *skip_arguments(const char *at, const char **parameters)
{
	*parameters = NULL;
	at += text_starts_with(at, " <");
	while (at && *at && strchr("<([{", *at)) {
		*parameters = *at == '(' && !*parameters ? at : *parameters;
		at = skip_brackets(at);
	}
	while (at && *parameters && TAKE(&at, " const", " volatile", " restrict", " &&", " &"))
		continue;
	return at;
}

/* A compiler adds these to the name of a copy of a function, as in "sort.isra.0". */
static bool take_copy_suffix(const char **at)
{
	const char *end = *at;
	if (!TAKE(&end, ".localalias") &&
	    !(TAKE(&end, ".isra.", ".part.", ".constprop.", ".lto_priv.", ".llvm.", ".__uniq.",
		   ".specialized.") &&
	      isdigit((unsigned char)*end)))
		return false;
	end += strspn(end, DIGITS);
	*at = is_word_character(*end) ? *at : end;
	return *at == end;
}

/* Reads the suffixes of a C name, or one that the demangler has written as " [clone .cold]". */
static bool take_suffix(const char **at, struct buffer *marks)
{
	const char *end = *at;
	if (take_copy_suffix(at))
		return true;
	if (TAKE(&end, ".cold") && !is_word_character(*end)) {
		buffer_add_text(marks, ".cold");
		*at = end + (*end == '.' && isdigit((unsigned char)end[1])
				     ? 1 + strspn(end + 1, DIGITS)
				     : 0);
		return true;
	}
	const char *suffix = *at;
	if (!TAKE(&suffix, " [clone ") || !(end = strchr(suffix, ']')))
		return false;
	if (!take_copy_suffix(&suffix))
		buffer_add(marks, suffix, (size_t)(end - suffix));
	*at = end + 1;
	return true;
}

/* Moves *at past the marks that may end a name, and returns whether it does end there. */
static bool read_marks(const char **at, struct buffer *marks)
{
	while (take_suffix(at, marks))
		continue;
	if (TAKE(at, "@plt"))
		buffer_add_text(marks, "@plt");
	return !**at || text_starts_with(*at, NAME_SHARED);
}

/* A Go name starts with the path of its package, as in "net/http.Get". */
static const char *skip_import_path(const char *name)
{
	const char *start = name;
	for (const char *at = name; is_word_character(*at) || (*at && strchr("./-~%", *at)); at++)
		start = *at == '/' && at[1] != '0' ? at + 1 : start;
	return *name != '/' && start[strcspn(start, ". ")] == '.' ? start : name;
}

/* Some words before a name say that the compiler has made this code for the named function. */
static const char *take_prefix(const char **at)
{
	if (TAKE(at, "non-virtual thunk to ", "virtual thunk to ", "covariant return thunk to "))
		return " [thunk]";
	if (TAKE(at, "TLS init function for ", "TLS wrapper function for "))
		return " [TLS]";
	return TAKE(at, "transaction clone for ", "non-transaction clone for ") ? " [clone]" : "";
}

bool name_parts_read(const char *name, struct name_parts *parts)
{
	if (name_is_mangled(name))
		return false;
	struct reader reader = { parts, .separator = "" };
	const char *at = name;
	const char *prefix_mark = take_prefix(&at);
	parts->start = (size_t)(at - name);
	bool has_return_type = false;
	for (at = skip_import_path(at); (at = read_scope(&reader, at));) {
		const char *parameters;
		if (!(at = skip_arguments(at, &parameters)))
			break;
		parts->end = (size_t)((parameters ? parameters : at) - name);
		if (TAKE(&at, "::")) {
			reader.separator = "::";
		} else if (read_marks(&at, &parts->marks)) {
			buffer_add_text(&parts->marks, prefix_mark);
			buffer_add_text(&parts->marks, *at ? NAME_SHARED "]" : "");
			return parts->path.size && !parts->path.failed &&
			       (parameters || !has_return_type);
		} else if (TAKE(&at, ".")) {
			reader.separator = ".";
		} else if (at[strspn(at, "*&")] == ' ') {
			at += strspn(at, "*&") + 1;
			has_return_type = true;
			reader.separator = "";
			parts->start = (size_t)(at - name);
			parts->count = 0;
			buffer_truncate(&parts->path, 0);
		} else {
			break;
		}
	}
	return false;
}

void name_parts_free(struct name_parts *parts)
{
	buffer_free(&parts->path);
	buffer_free(&parts->marks);
}
