#include "util/perfdata/input.h"

#include <errno.h>
#include <zstd.h>

#include "util/perfdata/bytes.h"

enum {
	WINDOW_SIZE = 256 << 10 /* small enough to stay in the CPU's cache */
};

struct window {
	size_t start, end;
	uint64_t words[WINDOW_SIZE / 8];
};

struct input {
	int fd;
	uint64_t unread; /* UINT64_MAX if the stream just runs to its end */
	const struct perf_event_header *last;
	bool repeats, was_cut;
	struct window file;

	/* All compressed records form one stream, and a record inside it may straddle two. */
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	bool is_unpacking;
	struct window unpacked;

	uint64_t aligned[(UINT16_MAX + 1) / 8];
};

struct input *input__new(int fd, uint64_t size)
{
	struct input *input = g_new0(struct input, 1);

	input->fd = fd;
	input->unread = size;
	return input;
}

void input__free(struct input *input)
{
	if (input)
		ZSTD_freeDStream(input->zstd);
	g_free(input);
}

static char *window__first(struct window *window)
{
	return (char *)window->words + window->start;
}

static void window__rewind(struct window *window)
{
	window->end -= window->start;
	memmove(window->words, window__first(window), window->end);
	window->start = 0;
}

/* Leaves *@ret NULL if the window holds no whole record. */
static inline struct error *input__cut_record(struct input *input, struct window *window,
					      const struct perf_event_header **ret)
{
	const char *first = window__first(window);
	struct perf_event_header header;

	*ret = NULL;
	if (window->end - window->start < sizeof(header))
		return NULL;
	memcpy(&header, first, sizeof(header));
	if (header.size < sizeof(header))
		return error__new(ERROR_DAMAGED, "a record has a size of %u bytes.", header.size);
	if (window->end - window->start < header.size)
		return NULL;
	*ret = window->start % 8 ? memcpy(input->aligned, first, header.size) : first;
	window->start += header.size;
	return NULL;
}

static struct error *input__fill(struct input *input, bool *has_ended)
{
	struct window *window = &input->file;
	ssize_t size;

	window__rewind(window);
	size = TEMP_FAILURE_RETRY(read(input->fd, (char *)window->words + window->end,
				       MIN(WINDOW_SIZE - window->end, input->unread)));
	if (size < 0)
		return error__system(errno, "Cannot read the recording");
	window->end += size;
	if (input->unread != UINT64_MAX)
		input->unread -= size;
	*has_ended = !size;
	input->was_cut |= !size && (window->end || (input->unread && input->unread != UINT64_MAX));
	return NULL;
}

static struct error *input__unpack(struct input *input)
{
	struct window *window = &input->unpacked;
	ZSTD_outBuffer out = { window->words, WINDOW_SIZE, window->end - window->start };
	size_t status;

	window__rewind(window);
	status = ZSTD_decompressStream(input->zstd, &out, &input->packed);
	if (ZSTD_isError(status))
		return error__new(ERROR_DAMAGED, "its compressed data cannot be unpacked (%s).",
				  ZSTD_getErrorName(status));
	window->end = out.pos;
	input->is_unpacking = input->packed.pos < input->packed.size || out.pos == out.size;
	return NULL;
}

static void input__start_unpacking(struct input *input, const struct perf_event_header *record)
{
	struct bytes body = record__body(record);
	uint64_t size = record->type == RECORD_COMPRESSED2 ? bytes__number(&body, 8) : body.left;

	input->zstd = input->zstd ?: ZSTD_createDStream();
	/* The window of the file stays as it is until this is used up, but not @aligned. */
	input->packed =
		(ZSTD_inBuffer){ window__first(&input->file) - body.left, MIN(size, body.left), 0 };
	input->is_unpacking = true;
}

static struct error *input__read(struct input *input, const struct perf_event_header **ret)
{
	for (bool has_ended = false; !has_ended;) {
		TRY(input__cut_record(input, &input->unpacked, ret));
		if (*ret)
			break;
		if (input->is_unpacking) {
			TRY(input__unpack(input));
			continue;
		}
		TRY(input__cut_record(input, &input->file, ret));
		if (!*ret)
			TRY(input__fill(input, &has_ended));
		else if ((*ret)->type == RECORD_COMPRESSED || (*ret)->type == RECORD_COMPRESSED2)
			input__start_unpacking(input, *ret);
		else
			break;
	}
	return NULL;
}

struct error *input__next(struct input *input, const struct perf_event_header **ret)
{
	if (!input->repeats)
		TRY(input__read(input, &input->last));
	input->repeats = false;
	*ret = input->last;
	return NULL;
}

void input__repeat(struct input *input)
{
	input->repeats = true;
}

struct error *input__take(struct input *input, uint64_t size, GString *out)
{
	struct window *window = &input->file;

	if (input->is_unpacking)
		return error__new(ERROR_DAMAGED, "its compressed data holds a record with a tail.");
	for (bool has_ended = false; size && !has_ended;) {
		size_t part = MIN(size, window->end - window->start);

		if (out)
			g_string_append_len(out, window__first(window), part);
		window->start += part;
		size -= part;
		if (size)
			TRY(input__fill(input, &has_ended));
	}
	input->was_cut |= size > 0;
	return NULL;
}

bool input__was_cut(const struct input *input)
{
	return input->was_cut || input->unpacked.end > input->unpacked.start;
}
