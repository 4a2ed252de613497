/*
 * A file has a header that points to its attributes and feature sections. A pipe brings the same as
 * records at its start. Either way the rest is read once, in order, and no size in it is trusted.
 */
#include "util/perfdata/perf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

#include "util/base/array.h"
#include "util/perf/sample.h"

#define damaged(...) error__new(ERROR_DAMAGED, __VA_ARGS__)

enum {
	SECTION_LIMIT = 256 << 20,
	ID_LIMIT = 1 << 22,
	BUFFER_SIZE = 256 << 10, /* small enough to stay in the CPU's cache */
};

struct read_buffer {
	size_t start, end;
	uint64_t words[BUFFER_SIZE / 8];
};

/* The records in file order, unpacked where perf compressed them. */
struct record_stream {
	int fd;
	uint64_t unread; /* UINT64_MAX if the stream just runs to its end */
	const struct perf_event_header *last;
	bool repeats, was_cut;
	struct read_buffer file;

	/* All compressed records form one stream, and a record inside it may straddle two. */
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	bool is_unpacking;
	struct read_buffer unpacked;

	uint64_t aligned[(UINT16_MAX + 1) / 8];
};

static char *read_buffer__first(struct read_buffer *buffer)
{
	return (char *)buffer->words + buffer->start;
}

static void read_buffer__rewind(struct read_buffer *buffer)
{
	buffer->end -= buffer->start;
	memmove(buffer->words, read_buffer__first(buffer), buffer->end);
	buffer->start = 0;
}

/* Leaves *@ret NULL if the buffer holds no whole record. */
static inline struct error *record_stream__take_record(struct record_stream *stream,
						       struct read_buffer *buffer,
						       const struct perf_event_header **ret)
{
	const char *first = read_buffer__first(buffer);
	struct perf_event_header header;

	*ret = NULL;
	if (buffer->end - buffer->start < sizeof(header))
		return NULL;
	memcpy(&header, first, sizeof(header));
	if (header.size < sizeof(header))
		return damaged("a record has a size of %u bytes.", header.size);
	if (buffer->end - buffer->start < header.size)
		return NULL;
	*ret = buffer->start % 8 ? memcpy(stream->aligned, first, header.size) : first;
	buffer->start += header.size;
	return NULL;
}

static struct error *record_stream__fill(struct record_stream *stream, bool *has_ended)
{
	struct read_buffer *buffer = &stream->file;
	ssize_t size;

	read_buffer__rewind(buffer);
	size = TEMP_FAILURE_RETRY(read(stream->fd, (char *)buffer->words + buffer->end,
				       MIN(BUFFER_SIZE - buffer->end, stream->unread)));
	if (size < 0)
		return error__system(errno, "Cannot read the recording");
	buffer->end += size;
	if (stream->unread != UINT64_MAX)
		stream->unread -= size;
	*has_ended = !size;
	stream->was_cut |=
		!size && (buffer->end || (stream->unread && stream->unread != UINT64_MAX));
	return NULL;
}

static struct error *record_stream__unpack(struct record_stream *stream)
{
	struct read_buffer *buffer = &stream->unpacked;
	ZSTD_outBuffer out = { buffer->words, BUFFER_SIZE, buffer->end - buffer->start };
	size_t status;

	read_buffer__rewind(buffer);
	status = ZSTD_decompressStream(stream->zstd, &out, &stream->packed);
	if (ZSTD_isError(status))
		return damaged("its compressed data cannot be unpacked (%s).",
			       ZSTD_getErrorName(status));
	buffer->end = out.pos;
	stream->is_unpacking = stream->packed.pos < stream->packed.size || out.pos == out.size;
	return NULL;
}

static void record_stream__start_unpacking(struct record_stream *stream,
					   const struct perf_event_header *record)
{
	struct cursor body = record__body(record);
	uint64_t size =
		record->type == RECORD_COMPRESSED2 ? cursor__number(&body, 8) : cursor__left(&body);

	stream->zstd = stream->zstd ?: ZSTD_createDStream();
	/* The buffer of the file stays as it is until this is used up, but not @aligned. */
	stream->packed = (ZSTD_inBuffer){ read_buffer__first(&stream->file) - cursor__left(&body),
					  MIN(size, cursor__left(&body)), 0 };
	stream->is_unpacking = true;
}

static struct error *record_stream__read(struct record_stream *stream,
					 const struct perf_event_header **ret)
{
	for (bool has_ended = false; !has_ended;) {
		TRY(record_stream__take_record(stream, &stream->unpacked, ret));
		if (*ret)
			break;
		if (stream->is_unpacking) {
			TRY(record_stream__unpack(stream));
			continue;
		}
		TRY(record_stream__take_record(stream, &stream->file, ret));
		if (!*ret)
			TRY(record_stream__fill(stream, &has_ended));
		else if ((*ret)->type == RECORD_COMPRESSED || (*ret)->type == RECORD_COMPRESSED2)
			record_stream__start_unpacking(stream, *ret);
		else
			break;
	}
	return NULL;
}

static struct error *record_stream__next(struct record_stream *stream,
					 const struct perf_event_header **ret)
{
	if (!stream->repeats)
		TRY(record_stream__read(stream, &stream->last));
	stream->repeats = false;
	*ret = stream->last;
	return NULL;
}

/* Takes @size bytes that follow the last record, and appends them to @out unless that is NULL. */
static struct error *record_stream__take(struct record_stream *stream, uint64_t size, GString *out)
{
	struct read_buffer *buffer = &stream->file;

	if (stream->is_unpacking)
		return damaged("its compressed data holds a record with a tail.");
	for (bool has_ended = false; size && !has_ended;) {
		size_t part = MIN(size, buffer->end - buffer->start);

		if (out)
			g_string_append_len(out, read_buffer__first(buffer), part);
		buffer->start += part;
		size -= part;
		if (size)
			TRY(record_stream__fill(stream, &has_ended));
	}
	stream->was_cut |= size > 0;
	return NULL;
}

static struct error *perf_file__add_event(struct perf_file *file, struct cursor attr,
					  struct cursor ids)
{
	struct file_event event = { 0 };

	if (cursor__left(&attr) < PERF_ATTR_SIZE_VER0)
		return damaged("an event's attribute is too short.");
	memcpy(&event.attr, attr.at, MIN(cursor__left(&attr), sizeof(event.attr)));
	g_array_append_val(file->events, event);
	if (g_hash_table_size(file->event_of_id) + cursor__left(&ids) / 8 > ID_LIMIT)
		return damaged("its events have more than %d IDs.", ID_LIMIT);
	while (cursor__left(&ids) >= 8)
		g_hash_table_insert(file->event_of_id, GSIZE_TO_POINTER(cursor__number(&ids, 8)),
				    GUINT_TO_POINTER(file->events->len));
	return NULL;
}

static void perf_file__name_events(struct perf_file *file, struct cursor names)
{
	const uint64_t count = cursor__number(&names, 4), attr_size = cursor__number(&names, 4);

	for (size_t i = 0; i < MIN(count, file->events->len) && cursor__take(&names, attr_size);
	     i++) {
		const uint64_t id_count = cursor__number(&names, 4),
			       size = cursor__number(&names, 4);
		const char *name = cursor__take(&names, size);

		if (cursor__take(&names, id_count * 8))
			g_array_index(file->events, struct file_event, i).name =
				arena__adopt(file->arena, g_strndup(name, size));
	}
}

static void perf_file__list_build_ids(struct perf_file *file, struct cursor list)
{
	while (cursor__left(&list) > sizeof(struct build_id_record)) {
		struct perf_event_header header;
		struct build_id_record *entry;

		memcpy(&header, list.at, sizeof(header));
		if (header.size <= sizeof(*entry) || header.size > cursor__left(&list))
			return;
		entry = arena__alloc(file->arena, 1, header.size + 1);
		memcpy(entry, cursor__take(&list, header.size), header.size);
		if (!(header.misc & MISC_BUILD_ID_SIZE) ||
		    entry->build_id_size > sizeof(entry->build_id))
			entry->build_id_size = sizeof(entry->build_id);
		g_hash_table_insert(file->build_ids, entry->path, entry);
	}
}

static void perf_file__take_feature(struct perf_file *file, uint64_t feature, struct cursor content)
{
	if (feature == FEATURE_TRACING_DATA)
		g_string_append_len(file->tracing_data, (const char *)content.at,
				    cursor__left(&content));
	else if (feature == FEATURE_BUILD_ID)
		perf_file__list_build_ids(file, content);
	else if (feature == FEATURE_EVENT_NAMES)
		perf_file__name_events(file, content);
}

/* The result has overrun if the file ends before the section does. */
static struct cursor perf_file__section(struct perf_file *file, struct file_section section,
					GString *buffer)
{
	struct stat status;

	if (section.size > SECTION_LIMIT || fstat(file->stream->fd, &status) ||
	    section.offset > (uint64_t)status.st_size ||
	    section.size > status.st_size - section.offset)
		return (struct cursor){ .overran = true };
	g_string_set_size(buffer, section.size);
	if (pread(file->stream->fd, buffer->str, section.size, section.offset) !=
	    (ssize_t)section.size)
		return (struct cursor){ .overran = true };
	return cursor__over(buffer->str, section.size);
}

static struct file_section take_section(struct cursor *in)
{
	const uint64_t offset = cursor__number(in, 8);

	return (struct file_section){ offset, cursor__number(in, 8) };
}

static struct error *perf_file__read_events(struct perf_file *file,
					    const struct file_header *header)
{
	g_autoptr(GString) table = g_string_new(NULL);
	g_autoptr(GString) id_buffer = g_string_new(NULL);
	struct cursor entries = perf_file__section(file, header->attrs, table);
	const uint64_t attr_size = header->attr_size - sizeof(struct file_section);
	uint64_t id_count = 0;

	if (entries.overran || header->attr_size <= sizeof(struct file_section))
		return damaged("its list of events is cut off.");
	while (cursor__left(&entries) >= header->attr_size) {
		const struct cursor attr =
			cursor__over(cursor__take(&entries, attr_size), attr_size);
		const struct cursor ids =
			perf_file__section(file, take_section(&entries), id_buffer);

		id_count += cursor__left(&ids) / 8;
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
		struct cursor content;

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
	ssize_t size = pread(file->stream->fd, header, sizeof(*header), 0);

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
	if (lseek(file->stream->fd, header->data.offset, SEEK_SET) < 0)
		return damaged("its data lies outside it.");
	file->stream->unread = header->data.size ?: UINT64_MAX;
	return NULL;
}

static struct error *perf_file__take_pipe_record(struct perf_file *file,
						 const struct perf_event_header *record)
{
	struct cursor body = record__body(record);
	struct cursor peek = body;
	const uint64_t first = cursor__number(&peek, record->type == RECORD_TRACING_DATA ? 4 : 8);

	if (record->type == RECORD_ATTR) {
		const size_t attr_size = first >> 32;
		const struct cursor attr = cursor__over(cursor__take(&body, attr_size), attr_size);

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

	file->stream->unread = UINT64_MAX;
	for (;;) {
		TRY(record_stream__next(file->stream, &record));
		if (!record || record->type < RECORD_FIRST_OF_PERF)
			break;
		TRY(perf_file__take_pipe_record(file, record));
	}
	perf_file__repeat(file);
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
	const ssize_t size = read_first_bytes(file->stream->fd, (char *)&header);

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

static void free_string(GString *text)
{
	g_string_free(text, TRUE);
}

static void record_stream__exit(struct record_stream *stream)
{
	ZSTD_freeDStream(stream->zstd);
	fd__close(&stream->fd);
}

struct error *perf_file__open(struct arena *arena, const char *path, struct perf_file **ret)
{
	struct perf_file *file = arena__struct(arena, perf_file, arena);
	g_autofree char *in_folder = g_build_filename(path, "data", NULL);

	file->stream =
		arena__own(arena, record_stream__exit, arena__make(arena, struct record_stream, 1));
	file->events = arena__array(arena, struct file_event);
	file->event_of_id = arena__table(arena);
	file->build_ids = arena__text_table(arena);
	file->tracing_data = arena__own(arena, free_string, g_string_new(NULL));
	/* `perf record --kcore` makes a folder. */
	if (g_file_test(in_folder, G_FILE_TEST_IS_REGULAR))
		path = in_folder;
	file->stream->fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	if (file->stream->fd < 0)
		return error__system(errno, "Cannot open %s", path);
	TRY(perf_file__read_header(file, path));
	*ret = file;
	return NULL;
}

struct error *perf_file__next(struct perf_file *file, const struct perf_event_header **ret)
{
	TRY(record_stream__next(file->stream, ret));
	while (*ret && (*ret)->type == RECORD_AUXTRACE) {
		struct cursor body = record__body(*ret);

		TRY(record_stream__take(file->stream, cursor__number(&body, 8), NULL));
		TRY(record_stream__next(file->stream, ret));
	}
	if (!*ret)
		file->is_unfinished |= file->stream->was_cut ||
				       file->stream->unpacked.end > file->stream->unpacked.start;
	return NULL;
}

void perf_file__repeat(struct perf_file *file)
{
	file->stream->repeats = true;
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
