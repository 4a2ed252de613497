#include "util/perfdata/record_stream.h"

#include <errno.h>
#include <zstd.h>

#include "util/perfdata/bytes.h"

enum {
	BUFFER_SIZE = 256 << 10 /* small enough to stay in the CPU's cache */
};

struct read_buffer {
	size_t start, end;
	uint64_t words[BUFFER_SIZE / 8];
};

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

struct record_stream *record_stream__new(int fd, uint64_t size)
{
	struct record_stream *stream = g_new0(struct record_stream, 1);

	stream->fd = fd;
	stream->unread = size;
	return stream;
}

void record_stream__free(struct record_stream *stream)
{
	if (stream)
		ZSTD_freeDStream(stream->zstd);
	g_free(stream);
}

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
static inline struct error *record_stream__cut_record(struct record_stream *stream,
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
		return error__new(ERROR_DAMAGED, "a record has a size of %u bytes.", header.size);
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
		return error__new(ERROR_DAMAGED, "its compressed data cannot be unpacked (%s).",
				  ZSTD_getErrorName(status));
	buffer->end = out.pos;
	stream->is_unpacking = stream->packed.pos < stream->packed.size || out.pos == out.size;
	return NULL;
}

static void record_stream__start_unpacking(struct record_stream *stream,
					   const struct perf_event_header *record)
{
	struct bytes body = record__body(record);
	uint64_t size = record->type == RECORD_COMPRESSED2 ? bytes__number(&body, 8) : body.left;

	stream->zstd = stream->zstd ?: ZSTD_createDStream();
	/* The buffer of the file stays as it is until this is used up, but not @aligned. */
	stream->packed = (ZSTD_inBuffer){ read_buffer__first(&stream->file) - body.left,
					  MIN(size, body.left), 0 };
	stream->is_unpacking = true;
}

static struct error *record_stream__read(struct record_stream *stream,
					 const struct perf_event_header **ret)
{
	for (bool has_ended = false; !has_ended;) {
		TRY(record_stream__cut_record(stream, &stream->unpacked, ret));
		if (*ret)
			break;
		if (stream->is_unpacking) {
			TRY(record_stream__unpack(stream));
			continue;
		}
		TRY(record_stream__cut_record(stream, &stream->file, ret));
		if (!*ret)
			TRY(record_stream__fill(stream, &has_ended));
		else if ((*ret)->type == RECORD_COMPRESSED || (*ret)->type == RECORD_COMPRESSED2)
			record_stream__start_unpacking(stream, *ret);
		else
			break;
	}
	return NULL;
}

struct error *record_stream__next(struct record_stream *stream,
				  const struct perf_event_header **ret)
{
	if (!stream->repeats)
		TRY(record_stream__read(stream, &stream->last));
	stream->repeats = false;
	*ret = stream->last;
	return NULL;
}

void record_stream__repeat(struct record_stream *stream)
{
	stream->repeats = true;
}

struct error *record_stream__take(struct record_stream *stream, uint64_t size, GString *out)
{
	struct read_buffer *buffer = &stream->file;

	if (stream->is_unpacking)
		return error__new(ERROR_DAMAGED, "its compressed data holds a record with a tail.");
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

bool record_stream__was_cut(const struct record_stream *stream)
{
	return stream->was_cut || stream->unpacked.end > stream->unpacked.start;
}
