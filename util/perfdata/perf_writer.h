/*
 * A perf.data file being written. All that describes it goes before the records, and each flush
 * leaves it complete, so that it can be read however the writer ends.
 */
#pragma once

#include "util/base/error.h"
#include "util/base/scope.h"
#include "util/perfdata/file_format.h"

struct perf_writer;

struct perf_writer_header {
	const GArray *attrs; /* of struct perf_event_attr; each has its index plus 1 as its ID */
	const GPtrArray *names; /* of char: one per attribute */
	const GString *tracing_data;
};

/* Creates @path with mode 0600, and keeps what was there as PATH.old. */
must_check struct error *perf_writer__create(const char *path,
					     const struct perf_writer_header *header,
					     struct perf_writer **ret);
/* If the run never began, or nothing was flushed, the file is removed and the old ones are back. */
void perf_writer__free(struct perf_writer *writer);
void perf_writer__begin(struct perf_writer *writer);

/* Room for the next record, of up to RECORD_SIZE_LIMIT bytes. */
void *perf_writer__room(struct perf_writer *writer);
/* Takes the record that was put there. After an error, the file holds all that fitted. */
must_check struct error *perf_writer__commit(struct perf_writer *writer);
/* Writes a record that only probe reads. @size leaves room for a header in RECORD_SIZE_LIMIT. */
must_check struct error *perf_writer__put_own(struct perf_writer *writer, enum own_record_kind kind,
					      const void *body, size_t size);
must_check struct error *perf_writer__flush(struct perf_writer *writer);

uint64_t perf_writer__size(const struct perf_writer *writer);
uint64_t perf_writer__sample_count(const struct perf_writer *writer);
