/*
 * Writes the text of a snapshot's parts. This library cannot use base/buffer.c, because it runs
 * with whichever C library the program has, and may call only functions that all of them provide.
 */
#include "parts.h"

#include "base/text.h"

#define PIECE_BYTES ((size_t)3 << 15)
/* The rest of a snapshot is reserved for the lines that describe the draws. */
#define MOST_CONTENT_BYTES (LARGEST_SNAPSHOT_BYTES / 6 * 5)

static char *extend(struct text *text, size_t more_bytes)
{
	if (!text->failed && text->size_bytes + more_bytes >= text->capacity) {
		size_t capacity = 2 * text->capacity + more_bytes + 1;
		char *bytes = realloc(text->bytes, capacity);
		text->failed = !bytes;
		text->bytes = bytes ? bytes : text->bytes;
		text->capacity = capacity;
	}
	if (text->failed)
		return NULL;
	text->size_bytes += more_bytes;
	text->bytes[text->size_bytes] = '\0';
	return text->bytes + text->size_bytes - more_bytes;
}

void text_add(struct text *text, const char *format, ...)
{
	char line[2048] = "";
	FORMAT_ARGUMENTS(line, format);
	char *room = extend(text, strlen(line));
	if (room)
		memcpy(room, line, strlen(line) + 1);
}

bool parts_have_room(struct snapshot *snapshot, uint64_t size_bytes)
{
	bool fits = size_bytes < MOST_CONTENT_BYTES &&
		    snapshot->parts.size_bytes + size_bytes / 3 * 4 < MOST_CONTENT_BYTES;
	snapshot->omitted_contents += !fits;
	return fits;
}

bool parts_is_new(struct snapshot *snapshot, char kind, GLint name)
{
	uint64_t key = (uint64_t)kind << 32 | (GLuint)name;
	for (size_t i = 0; i < snapshot->named_count; i++)
		if (snapshot->named[i] == key)
			return false;
	snapshot->omitted_contents += snapshot->named_count == MOST_NAMED;
	if (snapshot->named_count == MOST_NAMED)
		return false;
	snapshot->named[snapshot->named_count++] = key;
	return true;
}

static void add_base64(struct text *text, const unsigned char *bytes, size_t size_bytes)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	char *out = extend(text, (size_bytes + 2) / 3 * 4);
	for (size_t at = 0; out && at < size_bytes; at += 3) {
		uint32_t group = 0;
		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (at + i < size_bytes ? bytes[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			*out++ = (char)(at + i <= size_bytes ? digits[group >> (18 - 6 * i) & 63]
							     : '=');
	}
}

static void end_part(struct text *text)
{
	char *end = extend(text, 1);
	if (end)
		*end = '\0';
}

void parts_end(struct snapshot *snapshot, const void *content, size_t size_bytes)
{
	end_part(&snapshot->parts);
	for (size_t at = 0; content && at < size_bytes; at += PIECE_BYTES) {
		text_add(&snapshot->parts, "bytes\t");
		add_base64(&snapshot->parts, (const unsigned char *)content + at,
			   MIN(size_bytes - at, PIECE_BYTES));
		end_part(&snapshot->parts);
	}
}

void parts_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	free(snapshot->parts.bytes);
	free(snapshot->line.bytes);
	free(snapshot);
}

#define NAMED(name)              \
	{                        \
		GL_##name, #name \
	}

const char *name_of_constant(GLenum constant, char room[16])
{
	// clang-format off
	static const struct {
		GLenum constant;
		const char *name;
	} names[] = {
		NAMED(BYTE), NAMED(UNSIGNED_BYTE), NAMED(SHORT), NAMED(UNSIGNED_SHORT), NAMED(INT),
		NAMED(UNSIGNED_INT), NAMED(FLOAT), NAMED(HALF_FLOAT), NAMED(DOUBLE), NAMED(FIXED),
		NAMED(INT_2_10_10_10_REV), NAMED(UNSIGNED_INT_2_10_10_10_REV),
		NAMED(RED), NAMED(RG), NAMED(RGB), NAMED(RGBA), NAMED(ALPHA), NAMED(BGRA),
		{ 0x1909, "LUMINANCE" }, { 0x190a, "LUMINANCE_ALPHA" }, NAMED(R8), NAMED(RG8), NAMED(RGB8),
		NAMED(RGBA8), NAMED(SRGB8), NAMED(SRGB8_ALPHA8), NAMED(RGB565), NAMED(RGBA4), NAMED(RGB5_A1),
		NAMED(RGB10_A2), NAMED(R16), NAMED(RGBA16), NAMED(R16F), NAMED(RG16F), NAMED(RGB16F),
		NAMED(RGBA16F), NAMED(R32F), NAMED(RG32F), NAMED(RGB32F), NAMED(RGBA32F),
		NAMED(R11F_G11F_B10F), NAMED(DEPTH_COMPONENT), NAMED(DEPTH_COMPONENT16),
		NAMED(DEPTH_COMPONENT24), NAMED(DEPTH_COMPONENT32), NAMED(DEPTH_COMPONENT32F),
		NAMED(DEPTH24_STENCIL8), NAMED(COMPRESSED_RGB8_ETC2), NAMED(COMPRESSED_RGBA8_ETC2_EAC),
		NAMED(COMPRESSED_RGBA_BPTC_UNORM), NAMED(COMPRESSED_RGB_S3TC_DXT1_EXT),
		NAMED(COMPRESSED_RGBA_S3TC_DXT1_EXT), NAMED(COMPRESSED_RGBA_S3TC_DXT5_EXT),
		NAMED(COMPRESSED_RGBA_ASTC_4x4_KHR), NAMED(TEXTURE_1D), NAMED(TEXTURE_2D), NAMED(TEXTURE_3D),
		NAMED(TEXTURE_CUBE_MAP), NAMED(TEXTURE_2D_ARRAY), NAMED(TEXTURE_RECTANGLE),
	};
	// clang-format on
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (names[i].constant == constant)
			return names[i].name;
	snprintf(room, 16, "0x%x", constant);
	return room;
}
