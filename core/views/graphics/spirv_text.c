#include "views/graphics/spirv_text.h"

#include <pthread.h>

#include "base/map.h"
#include "base/process/spawn.h"
#include "base/system.h"
#include "base/text.h"

static char *translate(const void *code, size_t size_bytes)
{
	SCOPED(file_close) int fd = file_open_scratch();
	if (fd < 0 || file_write_all(fd, code, size_bytes) != 0)
		return NULL;
	const char *path = FORMAT_PATH("/proc/%d/fd/%d", getpid(), fd);
	const char *const commands[][4] = { { "spirv-cross", "--vulkan-semantics", path },
					    { "spirv-dis", "--no-color", path } };
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		struct buffer text = { 0 };
		if (spawn_ask(commands[i], &text) == 0)
			return text.data;
		buffer_free(&text);
	}
	return NULL;
}

/* The screen asks for the same shaders again and again. */
const char *spirv_text(const void *code, size_t size_bytes)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct map known;
	uint64_t key = hash_bytes(0, code, size_bytes);
	pthread_mutex_lock(&lock);
	struct map_slot *slot = map_find(&known, key);
	if (!slot && (slot = map_insert(&known, key)))
		slot->pointer = translate(code, size_bytes);
	const char *text = slot ? slot->pointer : NULL;
	pthread_mutex_unlock(&lock);
	return text;
}
