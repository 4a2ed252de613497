#include "util/perfdata/perf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "util/base/array.h"
#include "util/perf/sample.h"
#include "util/perfdata/bytes.h"

#define damaged(...) error__new(ERROR_DAMAGED, __VA_ARGS__)

enum {
	SECTION_LIMIT = 256 << 20,
	ID_LIMIT = 1 << 22,
};

void perf_file__free(struct perf_file *file)
{
	if (!file)
		return;
	record_stream__free(file->stream);
	fd__close(&file->fd);
	g_array_unref(file->events);
	g_hash_table_unref(file->event_of_id);
	g_hash_table_unref(file->build_ids);
	g_string_free(file->tracing_data, TRUE);
	arena__free(file->arena);
	g_free(file);
}

static struct error *perf_file__add_event(struct perf_file *file, struct bytes attr,
					  struct bytes ids)
{
	struct file_event event = { 0 };

	if (attr.left < PERF_ATTR_SIZE_VER0)
		return damaged("an event's attribute is too short.");
	memcpy(&event.attr, attr.at, MIN(attr.left, sizeof(event.attr)));
	g_array_append_val(file->events, event);
	if (g_hash_table_size(file->event_of_id) + ids.left / 8 > ID_LIMIT)
		return damaged("its events have more than %d IDs.", ID_LIMIT);
	while (ids.left >= 8)
		g_hash_table_insert(file->event_of_id, GSIZE_TO_POINTER(bytes__number(&ids, 8)),
				    GUINT_TO_POINTER(file->events->len));
	return NULL;
}

static void perf_file__name_events(struct perf_file *file, struct bytes names)
{
	const uint64_t count = bytes__number(&names, 4), attr_size = bytes__number(&names, 4);

	for (size_t i = 0; i < MIN(count, file->events->len) && bytes__take(&names, attr_size);
	     i++) {
		const uint64_t id_count = bytes__number(&names, 4), size = bytes__number(&names, 4);
		const char *name = bytes__take(&names, size);

		if (bytes__take(&names, id_count * 8))
			g_array_index(file->events, struct file_event, i).name =
				arena__adopt(file->arena, g_strndup(name, size));
	}
}

static void perf_file__list_build_ids(struct perf_file *file, struct bytes list)
{
	while (list.left > sizeof(struct build_id_record)) {
		struct perf_event_header header;
		struct build_id_record *entry;

		memcpy(&header, list.at, sizeof(header));
		if (header.size <= sizeof(*entry) || header.size > list.left)
			return;
		entry = arena__alloc(file->arena, 1, header.size + 1);
		memcpy(entry, bytes__take(&list, header.size), header.size);
		if (!(header.misc & MISC_BUILD_ID_SIZE) ||
		    entry->build_id_size > sizeof(entry->build_id))
			entry->build_id_size = sizeof(entry->build_id);
		g_hash_table_insert(file->build_ids, entry->path, entry);
	}
}

static void perf_file__take_feature(struct perf_file *file, uint64_t feature, struct bytes content)
{
	if (feature == FEATURE_TRACING_DATA)
		g_string_append_len(file->tracing_data, content.at, content.left);
	else if (feature == FEATURE_BUILD_ID)
		perf_file__list_build_ids(file, content);
	else if (feature == FEATURE_EVENT_NAMES)
		perf_file__name_events(file, content);
}

/* The result has overrun if the file ends before the section does. */
static struct bytes perf_file__section(struct perf_file *file, struct file_section section,
				       GString *buffer)
{
	struct stat status;

	if (section.size > SECTION_LIMIT || fstat(file->fd, &status) ||
	    section.offset > (uint64_t)status.st_size ||
	    section.size > status.st_size - section.offset)
		return (struct bytes){ .overran = true };
	g_string_set_size(buffer, section.size);
	return (struct bytes){ buffer->str, section.size,
			       pread(file->fd, buffer->str, section.size, section.offset) !=
				       (ssize_t)section.size };
}

static struct file_section take_section(struct bytes *bytes)
{
	const uint64_t offset = bytes__number(bytes, 8);

	return (struct file_section){ offset, bytes__number(bytes, 8) };
}

static struct error *perf_file__read_events(struct perf_file *file,
					    const struct file_header *header)
{
	g_autoptr(GString) table = g_string_new(NULL);
	g_autoptr(GString) id_buffer = g_string_new(NULL);
	struct bytes entries = perf_file__section(file, header->attrs, table);
	const uint64_t attr_size = header->attr_size - sizeof(struct file_section);
	uint64_t id_count = 0;

	if (entries.overran || header->attr_size <= sizeof(struct file_section))
		return damaged("its list of events is cut off.");
	while (entries.left >= header->attr_size) {
		const struct bytes attr = { bytes__take(&entries, attr_size), attr_size, false };
		const struct bytes ids =
			perf_file__section(file, take_section(&entries), id_buffer);

		id_count += ids.left / 8;
		if (ids.overran || id_count > ID_LIMIT)
			return damaged("the IDs of an event are cut off.");
		TRY(perf_file__add_event(file, attr, ids));
	}
	return NULL;
}

static void perf_file__read_features(struct perf_file *file, const struct file_header *header)
{
	g_autoptr(GString) buffer = g_string_new(NULL);
	struct file_section entry = { header->data.offset + header->data.size, sizeof(entry) };

	for (unsigned int feature = 0; feature <= FEATURE_EVENT_NAMES; feature++) {
		struct bytes content;

		if (!(header->features[0] >> feature & 1))
			continue;
		content = perf_file__section(file, entry, buffer);
		if (!content.overran)
			content = perf_file__section(file, take_section(&content), buffer);
		if (!content.overran)
			perf_file__take_feature(file, feature, content);
		entry.offset += sizeof(entry);
	}
}

static struct error *perf_file__read_file_header(struct perf_file *file, struct file_header *header)
{
	ssize_t size = pread(file->fd, header, sizeof(*header), 0);

	if (size < 0 && errno == ESPIPE)
		return error__new(ERROR_UNSUPPORTED,
				  "A perf.data file cannot be read through a pipe, unless "
				  "`perf record -o -` made it. Give its path.");
	if (size != sizeof(*header) || header->size < sizeof(*header))
		return damaged("its header is cut off.");
	if (header->features[0] >> FEATURE_DIRECTORY & 1)
		return error__new(ERROR_UNSUPPORTED,
				  "A recording of `perf record --threads` cannot be replayed. "
				  "Join its files first: perf inject -i FOLDER -o FILE");
	TRY(perf_file__read_events(file, header));
	file->is_unfinished = !header->data.size;
	if (!file->is_unfinished)
		perf_file__read_features(file, header);
	if (lseek(file->fd, header->data.offset, SEEK_SET) < 0)
		return damaged("its data lies outside it.");
	file->stream = record_stream__new(file->fd, header->data.size ?: UINT64_MAX);
	return NULL;
}

static struct error *perf_file__take_pipe_record(struct perf_file *file,
						 const struct perf_event_header *record)
{
	struct bytes body = record__body(record);
	struct bytes peek = body;
	const uint64_t first = bytes__number(&peek, record->type == RECORD_TRACING_DATA ? 4 : 8);

	if (record->type == RECORD_ATTR) {
		const size_t attr_size = first >> 32;
		const struct bytes attr = { bytes__take(&body, attr_size), attr_size, false };

		return attr.at ? perf_file__add_event(file, attr, body)
			       : damaged("an event's attribute is cut off.");
	}
	if (record->type == RECORD_FEATURE)
		perf_file__take_feature(file, first, peek);
	if (record->type != RECORD_TRACING_DATA)
		return NULL;
	if (file->tracing_data->len + first > SECTION_LIMIT)
		return damaged("its event formats are too large.");
	return record_stream__take(file->stream, first, file->tracing_data);
}

/* In a pipe, records at the start stand in for the header. */
static struct error *perf_file__read_pipe_header(struct perf_file *file)
{
	const struct perf_event_header *record;

	file->stream = record_stream__new(file->fd, UINT64_MAX);
	for (;;) {
		TRY(record_stream__next(file->stream, &record));
		if (!record || record->type < RECORD_FIRST_OF_PERF)
			break;
		TRY(perf_file__take_pipe_record(file, record));
	}
	record_stream__repeat(file->stream);
	return NULL;
}

/* A pipe may bring them in pieces. */
static ssize_t read_first_bytes(int fd, char *bytes)
{
	ssize_t size = 0, part;

	while ((part = read(fd, bytes + size, PIPE_HEADER_SIZE - size)) > 0 &&
	       (size += part) < PIPE_HEADER_SIZE)
		continue;
	return part < 0 ? part : size;
}

static struct error *perf_file__read_header(struct perf_file *file, const char *path)
{
	struct file_header header = { 0 };
	const ssize_t size = read_first_bytes(file->fd, (char *)&header);

	if (size < 0)
		return error__system(errno, "Cannot read %s", path);
	if (!memcmp(header.magic, "2ELIFREP", sizeof(header.magic)))
		return error__new(ERROR_UNSUPPORTED,
				  "%s is from a big-endian machine, which probe does not support.",
				  path);
	if (memcmp(header.magic, PERF_FILE_MAGIC, sizeof(header.magic)) != 0)
		return damaged(size ? "it does not start as a perf.data file does."
				    : "it is empty.");
	TRY(header.size == PIPE_HEADER_SIZE ? perf_file__read_pipe_header(file)
					    : perf_file__read_file_header(file, &header));
	return file->events->len ? NULL : damaged("it lists no events.");
}

struct error *perf_file__open(const char *path, struct perf_file **ret)
{
	autofree(perf_file) file = g_new0(struct perf_file, 1);
	g_autofree char *in_folder = g_build_filename(path, "data", NULL);

	file->arena = arena__new();
	file->events = array__new(struct file_event);
	file->event_of_id = g_hash_table_new(NULL, NULL);
	file->build_ids = g_hash_table_new(g_str_hash, g_str_equal);
	file->tracing_data = g_string_new(NULL);
	/* `perf record --kcore` makes a folder. */
	if (g_file_test(in_folder, G_FILE_TEST_IS_REGULAR))
		path = in_folder;
	file->fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	if (file->fd < 0)
		return error__system(errno, "Cannot open %s", path);
	TRY(perf_file__read_header(file, path));
	*ret = g_steal_pointer(&file);
	return NULL;
}

struct error *perf_file__next(struct perf_file *file, const struct perf_event_header **ret)
{
	TRY(record_stream__next(file->stream, ret));
	while (*ret && (*ret)->type == RECORD_AUXTRACE) {
		struct bytes body = record__body(*ret);

		TRY(record_stream__take(file->stream, bytes__number(&body, 8), NULL));
		TRY(record_stream__next(file->stream, ret));
	}
	if (!*ret)
		file->is_unfinished |= record_stream__was_cut(file->stream);
	return NULL;
}

int perf_file__event_of(const struct perf_file *file, const struct perf_event_header *record)
{
	const uint64_t id =
		file->events->len > 1 ? record__id(&perf_file__event(file, 0)->attr, record) : 0;

	/* The records that perf makes up have ID 0, and the first event's layout. */
	return id ? GPOINTER_TO_INT(g_hash_table_lookup(file->event_of_id, GSIZE_TO_POINTER(id))) -
			       1
		  : 0;
}

struct error *perf_file__blame(const char *path, struct error *err)
{
	if (err && err->kind == ERROR_DAMAGED)
		return error__prefix(err, "The recording %s is damaged: ", path);
	return err;
}
