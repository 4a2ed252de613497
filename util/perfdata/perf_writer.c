/*
 * The feature sections come before the data, and only their table follows it. Each flush appends
 * records, moves the table past them, and then updates the header.
 */
#include "util/perfdata/perf_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>

enum {
	FLUSH_SIZE = 256 << 10,
	/* perf 6.1 refuses a longer attribute. */
	ATTR_SIZE = MIN(sizeof(struct perf_event_attr), 128),
	FEATURE_COUNT = 6,
	TABLE_SIZE = FEATURE_COUNT * sizeof(struct file_section),
};

struct perf_writer {
	char *path, *old_path; /* the second if there was a file to keep */
	char *older_path; /* holds what was at @old_path, until the new file is sure to stay */
	int fd;
	bool is_regular;
	bool has_begun;
	struct file_header header;
	struct file_section table[FEATURE_COUNT]; /* it follows the data, and moves with its end */
	size_t feature_count;
	uint64_t sample_count;
	size_t used;
	uint64_t buffer[(FLUSH_SIZE + RECORD_SIZE_LIMIT + TABLE_SIZE) / 8 + 1];
};

static void put_padded_string(GString *out, const char *text)
{
	const size_t length = strlen(text), size = round_to_word(length + 1);

	bytes__put(out, size, 4);
	g_string_append(out, text);
	bytes__put(out, 0, size - length);
}

static void put_attr(GString *out, const GArray *attrs, size_t index)
{
	struct perf_event_attr attr = g_array_index(attrs, struct perf_event_attr, index);

	attr.size = ATTR_SIZE;
	g_string_append_len(out, (const char *)&attr, ATTR_SIZE);
}

static void perf_writer__put_events(struct perf_writer *writer, const GArray *attrs, GString *out)
{
	const size_t ids = out->len;

	for (size_t i = 0; i < attrs->len; i++)
		bytes__put(out, i + 1, 8);
	writer->header.attr_size = ATTR_SIZE + sizeof(struct file_section);
	writer->header.attrs =
		(struct file_section){ out->len, attrs->len * writer->header.attr_size };
	for (size_t i = 0; i < attrs->len; i++) {
		put_attr(out, attrs, i);
		bytes__put(out, ids + i * 8, 8);
		bytes__put(out, 8, 8);
	}
}

static void put_event_names(const struct perf_writer_header *header, GString *out)
{
	bytes__put(out, header->attrs->len, 4);
	bytes__put(out, ATTR_SIZE, 4);
	for (size_t i = 0; i < header->attrs->len; i++) {
		put_attr(out, header->attrs, i);
		bytes__put(out, 1, 4);
		put_padded_string(out, header->names->pdata[i]);
		bytes__put(out, i + 1, 8);
	}
}

/* Makes a section of what @out gained since *@start. Features go in ascending order. */
static void perf_writer__end_feature(struct perf_writer *writer, enum file_feature feature,
				     const GString *out, size_t *start)
{
	writer->header.features[0] |= 1ULL << feature;
	writer->table[writer->feature_count++] = (struct file_section){ *start, out->len - *start };
	*start = out->len;
}

static void perf_writer__put_features(struct perf_writer *writer,
				      const struct perf_writer_header *header, GString *out)
{
	size_t start = out->len;
	struct utsname machine;

	uname(&machine);
	g_string_append_len(out, header->tracing_data->str, header->tracing_data->len);
	perf_writer__end_feature(writer, FEATURE_TRACING_DATA, out, &start);
	put_padded_string(out, machine.nodename);
	perf_writer__end_feature(writer, FEATURE_HOSTNAME, out, &start);
	put_padded_string(out, machine.release);
	perf_writer__end_feature(writer, FEATURE_OS_RELEASE, out, &start);
	put_padded_string(out, machine.machine);
	perf_writer__end_feature(writer, FEATURE_ARCH, out, &start);
	bytes__put(out, sysconf(_SC_NPROCESSORS_CONF), 4);
	bytes__put(out, sysconf(_SC_NPROCESSORS_ONLN), 4);
	perf_writer__end_feature(writer, FEATURE_CPU_COUNT, out, &start);
	put_event_names(header, out);
	perf_writer__end_feature(writer, FEATURE_EVENT_NAMES, out, &start);
}

/* Returns how much was written; if that is less than @size, errno says why. */
static size_t perf_writer__write(const struct perf_writer *writer, const void *data, size_t size,
				 uint64_t offset)
{
	size_t done = 0;

	for (ssize_t part = 1; done < size && part > 0; done += MAX(part, 0))
		part = TEMP_FAILURE_RETRY(
			pwrite(writer->fd, (const char *)data + done, size - done, offset + done));
	return done;
}

static struct error *perf_writer__write_head(struct perf_writer *writer,
					     const struct perf_writer_header *header)
{
	g_autoptr(GString) head = g_string_new(NULL);

	writer->header = (struct file_header){ .size = sizeof(writer->header) };
	memcpy(writer->header.magic, PERF_FILE_MAGIC, sizeof(writer->header.magic));
	g_string_set_size(head, sizeof(writer->header));
	perf_writer__put_events(writer, header->attrs, head);
	perf_writer__put_features(writer, header, head);
	bytes__put(head, 0, round_to_word(head->len) - head->len);
	writer->header.data.offset = head->len;
	memcpy(head->str, &writer->header, sizeof(writer->header));
	if (perf_writer__write(writer, head->str, head->len, 0) < head->len)
		return error__system(errno, "Cannot write %s", writer->path);
	return NULL;
}

/* A link is kept as the old file and not followed: root may be writing to a shared folder. */
static struct error *perf_writer__open(struct perf_writer *writer)
{
	g_autofree char *old_path = g_strconcat(writer->path, ".old", NULL);
	struct stat status;
	const bool exists = !lstat(writer->path, &status);

	writer->is_regular = !exists || S_ISREG(status.st_mode) ||
			     (S_ISLNK(status.st_mode) && !g_str_has_prefix(writer->path, "/dev/"));
	if (!strcmp(writer->path, "-") || (!writer->is_regular && !S_ISCHR(status.st_mode)))
		return error__new(ERROR_USAGE, "--record needs a regular file, and %s is not one.",
				  writer->path);
	if (exists && writer->is_regular) {
		writer->older_path = g_strdup_printf("%s.%d", old_path, getpid());
		if (link(old_path, writer->older_path))
			g_clear_pointer(&writer->older_path, g_free);
		if (rename(writer->path, old_path))
			return error__system(errno, "Cannot keep %s as %s", writer->path, old_path);
		writer->old_path = g_steal_pointer(&old_path);
	}
	writer->fd = open(writer->path,
			  O_WRONLY | O_CLOEXEC | (writer->is_regular ? O_CREAT | O_EXCL : 0), 0600);
	return writer->fd < 0 ? error__system(errno, "Cannot create %s", writer->path) : NULL;
}

struct error *perf_writer__create(const char *path, const struct perf_writer_header *header,
				  struct perf_writer **ret)
{
	struct perf_writer *writer = g_new0(struct perf_writer, 1);
	struct error *err;

	writer->path = g_strdup(path);
	writer->fd = -1;
	err = perf_writer__open(writer) ?: perf_writer__write_head(writer, header);
	if (err)
		perf_writer__free(writer);
	else
		*ret = writer;
	return err;
}

static bool perf_writer__is_kept(const struct perf_writer *writer)
{
	return writer->header.data.size && (writer->has_begun || writer->sample_count);
}

static void perf_writer__drop_older(struct perf_writer *writer)
{
	if (writer->older_path)
		unlink(writer->older_path);
	g_clear_pointer(&writer->older_path, g_free);
}

static void perf_writer__undo(const struct perf_writer *writer)
{
	if (!writer->old_path) {
		if (writer->fd >= 0 && writer->is_regular)
			unlink(writer->path);
	} else if (!rename(writer->old_path, writer->path) && writer->older_path) {
		rename(writer->older_path, writer->old_path);
	}
}

void perf_writer__free(struct perf_writer *writer)
{
	if (!writer)
		return;
	if (!perf_writer__is_kept(writer))
		perf_writer__undo(writer);
	perf_writer__drop_older(writer);
	fd__close(&writer->fd);
	g_free(writer->path);
	g_free(writer->old_path);
	g_free(writer);
}

void perf_writer__begin(struct perf_writer *writer)
{
	writer->has_begun = true;
}

void *perf_writer__room(struct perf_writer *writer)
{
	return (char *)writer->buffer + writer->used;
}

struct error *perf_writer__commit(struct perf_writer *writer)
{
	writer->used += ((const struct perf_event_header *)perf_writer__room(writer))->size;
	return writer->used < FLUSH_SIZE ? NULL : perf_writer__flush(writer);
}

struct error *perf_writer__put_own(struct perf_writer *writer, enum own_record_kind kind,
				   const void *body, size_t size)
{
	struct perf_event_header *record = perf_writer__room(writer);

	*record = (struct perf_event_header){ RECORD_EVENT_TYPE, kind,
					      sizeof(*record) + round_to_word(size) };
	memset(record + 1, 0, round_to_word(size));
	if (size)
		memcpy(record + 1, body, size);
	return perf_writer__commit(writer);
}

/* Keeps the buffer's whole records within @limit, and returns their size. */
static size_t perf_writer__count_records(struct perf_writer *writer, size_t limit)
{
	size_t size = 0;

	while (size < writer->used) {
		const struct perf_event_header *record = (void *)&writer->buffer[size / 8];

		if (size + record->size > limit)
			break;
		size += record->size;
		writer->sample_count += record->type == PERF_RECORD_SAMPLE;
	}
	return size;
}

/* Puts the start of the buffer where the table was, and has the header take in @size more bytes. */
static bool perf_writer__extend(struct perf_writer *writer, size_t size)
{
	struct file_header header = writer->header;

	header.data.size += size;
	if (perf_writer__write(writer, writer->buffer, TABLE_SIZE,
			       header.data.offset + writer->header.data.size) != TABLE_SIZE ||
	    perf_writer__write(writer, &header, sizeof(header), 0) != sizeof(header))
		return false;
	writer->header = header;
	return true;
}

/*
 * The records overwrite the table, so what goes there is written last, and the header right after.
 * Between those two calls only perf would trip: a replay does not need the table.
 */
struct error *perf_writer__flush(struct perf_writer *writer)
{
	const struct perf_event_header round = { RECORD_FINISHED_ROUND, 0, sizeof(round) };
	const uint64_t end = writer->header.data.offset + writer->header.data.size;
	char *buffer = (char *)writer->buffer;
	size_t written, kept;
	int errnum;

	if (!writer->used)
		return NULL;
	memcpy(buffer + writer->used, &round, sizeof(round));
	writer->used += sizeof(round);
	memcpy(buffer + writer->used, writer->table, TABLE_SIZE);
	written = perf_writer__write(writer, buffer + TABLE_SIZE, writer->used, end + TABLE_SIZE);
	errnum = written < writer->used ? errno : 0;
	kept = perf_writer__count_records(writer, written);
	writer->used = 0;
	if (errnum && kept) {
		memcpy(buffer + kept, writer->table, TABLE_SIZE);
		perf_writer__write(writer, writer->table, TABLE_SIZE, end + kept);
	}
	if (kept && !perf_writer__extend(writer, kept))
		errnum = errnum ?: errno;
	if (perf_writer__is_kept(writer))
		perf_writer__drop_older(writer);
	if (errnum && ftruncate(writer->fd, perf_writer__size(writer)))
		errnum = writer->is_regular ? errno : errnum;
	return errnum ? error__system(errnum, "Cannot write %s", writer->path) : NULL;
}

uint64_t perf_writer__size(const struct perf_writer *writer)
{
	return writer->header.data.offset + writer->header.data.size + TABLE_SIZE;
}

uint64_t perf_writer__sample_count(const struct perf_writer *writer)
{
	return writer->sample_count;
}
