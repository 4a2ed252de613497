/* A perf.data file or pipe, open for reading: what its header says, and its records. */
#pragma once

#include "util/base/arena.h"
#include "util/base/error.h"
#include "util/perfdata/file_format.h"

struct file_event {
	struct perf_event_attr attr;
	const char *name; /* or NULL */
};

struct perf_file {
	struct arena *arena;
	struct record_stream *stream;
	GArray *events; /* of struct file_event; never empty */
	GHashTable *event_of_id; /* to its index, plus 1 */
	GHashTable *build_ids; /* from a path to its struct build_id_record */
	GString *tracing_data; /* empty if there is none */
	bool is_unfinished; /* its writer was killed, or the end was cut off */
};

/*
 * The file is open as long as @arena lasts. @path may be "-". Here and in all of util/perfdata, the
 * text of an ERROR_DAMAGED is a clause, which perf_file__blame() completes.
 */
must_check struct error *perf_file__open(struct arena *arena, const char *path,
					 struct perf_file **ret);

/* Gives an aligned record that lasts until the next read, or NULL at the end. */
must_check struct error *perf_file__next(struct perf_file *file,
					 const struct perf_event_header **ret);
/* Makes the next read give the last record again. */
void perf_file__repeat(struct perf_file *file);

/* Returns the index of the event that wrote a record of the kernel's, or -1. */
int perf_file__event_of(const struct perf_file *file, const struct perf_event_header *record);

static inline const struct file_event *perf_file__event(const struct perf_file *file, size_t index)
{
	return &g_array_index(file->events, struct file_event, index);
}

/* Returns @err, which may be NULL, with the name of the file if that is damaged. */
must_check struct error *perf_file__blame(const char *path, struct error *err);
