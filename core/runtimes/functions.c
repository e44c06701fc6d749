/* Interns managed functions, and converts their names to UTF-8. */
#include "runtimes/functions.h"

#include <iconv.h>
#include <pthread.h>

#include "base/map.h"

/* A program that generates functions without end must not use up the memory. */
#define MOST_BYTES (64 * MIB)
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"
#define LAST_ASCII 0x7f

struct managed_functions {
	pthread_mutex_t lock;
	GROUPS(struct managed_function *) list;
	size_t bytes;
};

struct managed_functions *managed_functions_new(void)
{
	return NEW(struct managed_functions, .lock = PTHREAD_MUTEX_INITIALIZER);
}

void managed_functions_free(struct managed_functions *functions)
{
	if (!functions)
		return;
	VEC_EACH(function, &functions->list)
		free(*function);
	GROUPS_FREE(&functions->list);
	free(functions);
}

static struct managed_function *add(struct managed_functions *functions, uint64_t key,
				    struct managed_function wanted)
{
	size_t size_bytes = sizeof(wanted) + strlen(wanted.name) + strlen(wanted.file) + 2;
	struct managed_function *function =
		functions->bytes + size_bytes < MOST_BYTES ? malloc(size_bytes) : NULL;
	if (!function)
		return NULL;
	char *name = (char *)(function + 1);
	char *file = stpcpy(name, wanted.name) + 1;
	stpcpy(file, wanted.file);
	*function = (struct managed_function){ (uint32_t)functions->list.count, name, file,
					       .is_runtime_own = wanted.is_runtime_own };
	if (!GROUP_FOR(&functions->list, key, function)) {
		free(function);
		return NULL;
	}
	functions->bytes += size_bytes;
	return function;
}

struct managed_function *managed_function_for(struct managed_functions *functions, const char *name,
					      const char *file, bool is_runtime_own)
{
	uint64_t key = hash_text(hash_text(is_runtime_own, name), file);
	pthread_mutex_lock(&functions->lock);
	size_t found = map_number(&functions->list.index, key);
	struct managed_function *function =
		found ? functions->list.items[found - 1]
		      : add(functions, key,
			    (struct managed_function){ 0, name, file,
						       .is_runtime_own = is_runtime_own });
	pthread_mutex_unlock(&functions->lock);
	return function;
}

const char *managed_function_name(struct managed_functions *functions, uint32_t id)
{
	pthread_mutex_lock(&functions->lock);
	const char *name = id < functions->list.count ? functions->list.items[id]->name : "";
	pthread_mutex_unlock(&functions->lock);
	return name;
}

/* This conversion is built into the C library, so it needs no files at run time. */
static void add_wide_character(struct buffer *out, uint32_t character)
{
	char encoded[8];
	char *from = (char *)&character;
	char *to = encoded;
	iconv_t converter = iconv_open("UTF-8", "UCS-4LE");
	bool is_open = (intptr_t)converter != -1;
	if (is_open && iconv(converter, &from, &(size_t){ sizeof(character) }, &to,
			     &(size_t){ sizeof(encoded) }) == 0)
		buffer_add(out, encoded, (size_t)(to - encoded));
	else
		buffer_add_text(out, REPLACEMENT_CHARACTER);
	if (is_open)
		iconv_close(converter);
}

void managed_name_add(struct buffer *out, const void *characters, size_t count, size_t width)
{
	for (size_t i = 0; i < count; i++) {
		uint32_t character = 0;
		memcpy(&character, (const char *)characters + i * width, width);
		if (character > LAST_ASCII)
			add_wide_character(out, character);
		else
			buffer_add(out, character ? (char[]){ (char)character } : " ", 1);
	}
}
