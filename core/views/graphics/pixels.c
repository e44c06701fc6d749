#include "views/graphics/pixels.h"

#include "base/text.h"

#define LONGEST_SIDE (2 * UINT16_MAX)
#define LAYOUT_IN_1_0 "r8n,g8n,b8n,a8n"

size_t picture_after_draw(const struct snapshot *snapshot, int64_t draw)
{
	SNAPSHOT_EACH(index, snapshot, "picture")
		if (part_number(snapshot->parts.items[index], "draw") == draw &&
		    part_number(snapshot->parts.items[index], "target") >= 0)
			return index;
	return snapshot->parts.count;
}

size_t picture_of_texture(const struct snapshot *snapshot, int64_t texture, int64_t level,
			  int64_t draw)
{
	size_t found = snapshot->parts.count;
	SNAPSHOT_EACH(index, snapshot, "picture") {
		const char *part = snapshot->parts.items[index];
		if (part_number(part, "texture") == texture &&
		    part_number(part, "level") == level &&
		    (found == snapshot->parts.count || part_number(part, "draw") <= draw))
			found = index;
	}
	/* Version 1.0 kept the top level as the content of the texture's own part. */
	SNAPSHOT_EACH(index, snapshot, "texture")
		if (!level && part_number(snapshot->parts.items[index], "texture") == texture &&
		    snapshot_has_content(snapshot, index))
			return index;
	return found;
}

static bool read_layout(const char *layout, struct pixels *pixels)
{
	unsigned bits = 0;
	for (char item[16]; text_split(&layout, ",", item, sizeof(item));) {
		char *letter;
		struct channel channel = { item[0], .first_bit = bits,
					   (unsigned)strtoul(item + 1, &letter, 10) };
		channel.letter = *letter;
		bool is_float = channel.bits == 10 || channel.bits == 11 || channel.bits == 16 ||
				channel.bits == 32 || channel.bits == 64;
		if (pixels->channel_count == MOST_CHANNELS || !channel.bits ||
		    channel.bits > 64 - bits % 8 || !*letter ||
		    !strchr(is_float ? "nsuif" : "nsui", *letter))
			return false;
		pixels->channels[pixels->channel_count++] = channel;
		bits += channel.bits;
	}
	pixels->pixel_bytes = bits / 8;
	return bits && bits % 8 == 0;
}

/* Each run is the number of pixels to skip, the number that follow, and those pixels. */
static bool apply_changes(struct pixels *pixels, const struct buffer *runs)
{
	uint32_t counts[2];
	size_t to = 0;
	for (size_t at = 0; at < runs->size;) {
		if (runs->size - at < sizeof(counts))
			return false;
		memcpy(counts, runs->data + at, sizeof(counts));
		at += sizeof(counts);
		to += counts[0] * pixels->pixel_bytes;
		size_t size_bytes = counts[1] * pixels->pixel_bytes;
		if (size_bytes > runs->size - at || to + size_bytes > pixels->bytes.size)
			return false;
		memcpy(pixels->bytes.data + to, runs->data + at, size_bytes);
		at += size_bytes;
		to += size_bytes;
	}
	return !runs->failed;
}

static bool read_part(const struct snapshot *snapshot, size_t index, struct pixels *pixels)
{
	const char *part = snapshot->parts.items[index];
	if (part_number(part, "changes") > 0) {
		SCOPED(buffer_free) struct buffer runs = { 0 };
		snapshot_content(snapshot, index, &runs);
		return pixels->width && apply_changes(pixels, &runs);
	}
	int64_t width = part_number(part, "width");
	int64_t height = part_number(part, "height");
	struct field_text layout = part_text(part, "layout");
	pixels_free(pixels);
	if (width <= 0 || height <= 0 || MAX(width, height) > LONGEST_SIDE ||
	    !read_layout(*layout.text ? layout.text : LAYOUT_IN_1_0, pixels))
		return false;
	pixels->width = (int)width;
	pixels->height = (int)height;
	pixels->is_top_first = part_number(part, "top_first") > 0;
	snapshot_content(snapshot, index, &pixels->bytes);
	return pixels->bytes.size == (size_t)(width * height) * pixels->pixel_bytes;
}

bool pixels_read_next(const struct snapshot *snapshot, size_t index, struct pixels *pixels)
{
	if (index >= snapshot->parts.count || !read_part(snapshot, index, pixels))
		pixels_free(pixels);
	return pixels->width;
}

bool pixels_read(const struct snapshot *snapshot, size_t index, struct pixels *pixels)
{
	const char *part = index < snapshot->parts.count ? snapshot->parts.items[index] : "";
	pixels_free(pixels);
	if (part_number(part, "changes") > 0)
		SNAPSHOT_EACH(earlier, snapshot, "picture")
			if (earlier < index && part_number(snapshot->parts.items[earlier],
							   "target") == part_number(part, "target"))
				pixels_read_next(snapshot, earlier, pixels);
	return pixels_read_next(snapshot, index, pixels);
}

void pixels_free(struct pixels *pixels)
{
	buffer_free(&pixels->bytes);
	*pixels = (struct pixels){ 0 };
}

/* The floats of 16, 11 and 10 bits all have an exponent of 5 bits, and only the first has a sign.
 */
static double float_value(uint64_t stored, unsigned bits)
{
	union {
		uint64_t stored;
		float single;
		double twice;
	} number = { stored };
	if (bits >= 32)
		return bits == 32 ? number.single : number.twice;
	int fraction_bits = bits == 16 ? 10 : (int)bits - 5;
	int exponent = (int)(stored >> fraction_bits & 31);
	double fraction = ldexp((double)(stored & ((1U << fraction_bits) - 1)), -fraction_bits);
	double size = exponent == 31 ? (fraction ? NAN : INFINITY)
		      : exponent     ? ldexp(1 + fraction, exponent - 15)
				     : ldexp(fraction, -14);
	return stored >> 15 ? -size : size;
}

double channel_value(struct channel channel, const void *bytes)
{
	uint64_t stored = 0;
	unsigned spare = 64 - channel.bits;
	memcpy(&stored, (const char *)bytes + channel.first_bit / 8,
	       howmany(channel.first_bit % 8 + channel.bits, 8));
	stored = stored >> channel.first_bit % 8 << spare;
	if (channel.letter == 's' || channel.letter == 'i')
		return (double)((int64_t)stored >> spare);
	return channel.letter == 'f' ? float_value(stored >> spare, channel.bits)
				     : (double)(stored >> spare);
}

static const uint8_t *pixel_at(const struct pixels *pixels, int x, int y)
{
	return (const uint8_t *)pixels->bytes.data +
	       ((size_t)y * (size_t)pixels->width + (size_t)x) * pixels->pixel_bytes;
}

static uint8_t brightness(struct channel channel, const uint8_t *pixel)
{
	if (channel.bits == 8 && channel.letter == 'n' && channel.first_bit % 8 == 0)
		return pixel[channel.first_bit / 8];
	double full = channel.letter == 'f' ? 1
		      : channel.letter == 'u' || channel.letter == 'i'
			      ? UINT8_MAX
			      : ldexp(1, (int)channel.bits - (channel.letter == 's')) - 1;
	return (uint8_t)lround(fmin(fmax(channel_value(channel, pixel) / full, 0), 1) * UINT8_MAX);
}

void pixels_colour(const struct pixels *pixels, int x, int y, uint8_t colour[4])
{
	static const char order[] = "rgba";
	memcpy(colour, (const uint8_t[]){ 0, 0, 0, UINT8_MAX }, 4);
	for (const struct channel *channel = pixels->channels;
	     channel < pixels->channels + pixels->channel_count; channel++) {
		uint8_t value = brightness(*channel, pixel_at(pixels, x, y));
		for (size_t i = 0; i < 4; i++)
			if (channel->name == order[i] || (channel->name == 'd' && i < 3))
				colour[i] = value;
	}
}

void pixels_describe(const struct pixels *pixels, int x, int y, struct buffer *out)
{
	static const char *const names[] = { "red", "green", "blue", "alpha", "depth" };
	const char *separator = "";
	for (size_t i = 0; i < COUNT_OF(names); i++)
		for (const struct channel *channel = pixels->channels;
		     channel < pixels->channels + pixels->channel_count; channel++)
			if (channel->name == names[i][0]) {
				buffer_printf(out, "%s%s %.*g", separator, names[i],
					      channel->letter == 'f' ? 6 : 20,
					      channel_value(*channel, pixel_at(pixels, x, y)));
				separator = ", ";
			}
}
