/*
 * Writes a snapshot as a folder. File names are made of numbers and fixed words, and never of the
 * program's text.
 */

#include "base/frames/spirv.h"
#include "base/system.h"
#include "base/text.h"
#include "export/export.h"
#include "export/mesh.h"
#include "export/png.h"
#include "query/run.h"
#include "views/graphics/spirv_text.h"
#include "views/views.h"

struct folder {
	int fd;
	int err;
};

static FILE *begin_file(struct folder *folder, const char *name)
{
	int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
	int fd = folder->err ? -1 : openat(folder->fd, name, flags, 0666);
	FILE *out = fd >= 0 ? fdopen(fd, "a") : NULL;
	if (!out && !folder->err)
		folder->err = error_code();
	if (!out)
		file_close(&fd);
	return out;
}

static void end_file(struct folder *folder, FILE *out, int err)
{
	if (!err && ferror(out))
		err = error_code();
	if (fclose(out) != 0 && !err)
		err = error_code();
	folder->err = err;
}

static void write_view(struct folder *folder, struct store *store, const struct query *query,
		       const struct view *view)
{
	FILE *out = begin_file(folder, FORMAT_PATH("%s.csv", view->name));
	SCOPED(printer_free) struct printer printer = { &format_csv, .out = out };
	SCOPED(table_free) struct table table = { 0 };
	if (!printer.out)
		return;
	int err = printer_run(&printer, store, view, query, &table);
	end_file(folder, printer.out, err ? err : printer_print(&printer, &table));
}

/* Appends to a file, unless there is nothing to append. */
static void write_bytes(struct folder *folder, const char *name, const struct buffer *content)
{
	FILE *out = content->size || content->failed ? begin_file(folder, name) : NULL;
	if (!out)
		return;
	fwrite(buffer_text(content), 1, content->size, out);
	end_file(folder, out, content->failed ? -ENOMEM : 0);
}

static void write_shader(struct folder *folder, const struct snapshot *snapshot, size_t index)
{
	const char *part = snapshot->parts.items[index];
	struct field_text stage = part_text(part, "stage");
	bool is_known = text_list_has("vert,frag,geom,comp,tesc,tese,task,mesh", ",", stage.text);
	const char *name = FORMAT_PATH("program-%" PRId64 ".%s", part_number(part, "program"),
				       is_known ? stage.text : "glsl");
	SCOPED(buffer_free) struct buffer code = { 0 };
	snapshot_content(snapshot, index, &code);
	if (spirv_open(code.data, code.size).count) {
		write_bytes(folder, FORMAT_PATH("%s.spv", name), &code);
		const char *text = spirv_text(code.data, code.size);
		buffer_truncate(&code, 0);
		buffer_add_text(&code, text_or_empty(text));
	}
	write_bytes(folder, name, &code);
}

static void write_geometry(struct folder *folder, const struct snapshot *snapshot)
{
	SCOPED(map_free_pointers) struct map meshes = { 0 };
	SNAPSHOT_EACH(index, snapshot, "array") {
		const char *part = snapshot->parts.items[index];
		SCOPED(buffer_free) struct buffer content = { 0 };
		snapshot_content(snapshot, index, &content);
		write_bytes(folder,
			    FORMAT_PATH("draw-%" PRId64 "-array-%" PRId64 ".bin",
					part_number(part, "draw"), part_number(part, "array")),
			    &content);
		struct mesh *mesh = map_find_or_allocate(
			&meshes, (uint64_t)part_number(part, "draw"), sizeof(*mesh));
		if (mesh)
			mesh_add_array(mesh, snapshot, index);
	}
	SNAPSHOT_EACH(index, snapshot, "draw") {
		const char *part = snapshot->parts.items[index];
		const struct mesh *mesh = map_pointer(&meshes, (uint64_t)part_number(part, "draw"));
		FILE *out = mesh && mesh->positions
				    ? begin_file(folder, FORMAT_PATH("draw-%" PRId64 ".obj",
								     part_number(part, "draw")))
				    : NULL;
		if (out) {
			mesh_write(out, snapshot, mesh, part_text(part, "mode").text);
			end_file(folder, out, 0);
		}
	}
}

static void write_picture(struct folder *folder, const char *name, const struct pixels *pixels,
			  bool is_opaque)
{
	FILE *out = pixels->width ? begin_file(folder, name) : NULL;
	if (out)
		end_file(folder, out, png_write(out, pixels, is_opaque));
}

static void write_textures(struct folder *folder, const struct snapshot *snapshot)
{
	SCOPED(pixels_free) struct pixels pixels = { 0 };
	SNAPSHOT_EACH(index, snapshot, "texture") {
		int64_t texture = part_number(snapshot->parts.items[index], "texture");
		pixels_read(snapshot, picture_of_texture(snapshot, texture, 0, 0), &pixels);
		write_picture(folder, FORMAT_PATH("texture-%" PRId64 ".png", texture), &pixels,
			      false);
	}
}

/* A window shows its pixels whatever their alpha is, so its pictures are opaque. */
static void write_targets(struct folder *folder, const struct snapshot *snapshot)
{
	SCOPED(map_free_pointers) struct map targets = { 0 };
	SNAPSHOT_EACH(index, snapshot, "picture") {
		const char *part = snapshot->parts.items[index];
		int64_t target = part_number(part, "target");
		struct pixels *pixels =
			target >= 0
				? map_find_or_allocate(&targets, (uint64_t)target, sizeof(*pixels))
				: NULL;
		if (pixels && pixels_read_next(snapshot, index, pixels))
			write_picture(
				folder,
				FORMAT_PATH("draw-%" PRId64 ".png", part_number(part, "draw")),
				pixels, !target);
	}
	MAP_EACH_POINTER(struct pixels, pixels, &targets)
		pixels_free(pixels);
}

static void remove_folder(const char *path)
{
	SCOPED(folder_close) DIR *folder = opendir(path);
	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		unlinkat(dirfd(folder), entry->d_name, 0);
	rmdir(path);
}

/* The folder is written under a temporary name, and renamed once it is complete. */
static int write_whole(const char *path, struct store *store, const struct query *query,
		       const struct snapshot *snapshot)
{
	static const struct view *const listed[] = { &view_draws, &view_textures, &view_arrays,
						     &view_resources };
	size_t length = strlen(path);
	while (length > 1 && path[length - 1] == '/')
		length--;
	const char *temporary = FORMAT_PATH("%.*s.%d", (int)length, path, getpid());
	if (mkdir(temporary, 0777) != 0)
		return error_code();
	struct folder folder = { open(temporary, O_PATH | O_CLOEXEC), 0 };
	if (folder.fd < 0)
		folder.err = error_code();
	for (size_t i = 0; i < COUNT_OF(listed); i++)
		write_view(&folder, store, query, listed[i]);
	SNAPSHOT_EACH(index, snapshot, "shader")
		write_shader(&folder, snapshot, index);
	write_geometry(&folder, snapshot);
	write_textures(&folder, snapshot);
	write_targets(&folder, snapshot);
	file_close(&folder.fd);
	if (!folder.err && rename(temporary, path) != 0)
		folder.err = error_code();
	if (folder.err)
		remove_folder(temporary);
	return folder.err;
}

/* The parts are copied to the table, so that the files can be written without the lock. */
static void copy_snapshot(void *user, const struct store *store, const struct query *query,
			  struct table *table)
{
	struct snapshot *snapshot = user;
	table->failed |= !snapshot_find(store, query, snapshot, table);
	VEC_EACH(part, &snapshot->parts)
		*part = arena_copy_text(&table->memory, *part);
}

static int write_folder(const char *path, struct store *store, const struct query *query,
			struct error *error)
{
	SCOPED_VEC struct snapshot snapshot = { 0 };
	SCOPED(table_free) struct table notes = { 0 };
	struct query all_rows = *query;
	all_rows.limit = 0;
	all_rows.filter.marker = NULL;
	int err = query_do(store, &view_draws, &all_rows, copy_snapshot, &snapshot, &notes);
	if (!err && !snapshot.parts.count)
		err = error_set(error, -ENOENT, "%s",
				notes.notes.count ? *VEC_LAST(&notes.notes) : "");
	else if (err || (err = write_whole(path, store, &all_rows, &snapshot)))
		error_format(error,
			     "cannot write the folder %s: %s; name a new one, where there is room",
			     path, strerror(-err));
	return err;
}

const struct format format_snapshot = { .name = "snapshot",
					.endings = ".snapshot",
					.one_view = true,
					.only_view = &view_draws,
					.write_folder = write_folder };
