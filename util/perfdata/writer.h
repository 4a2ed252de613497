/*
 * A perf.data file being written. All that describes it goes before the records, and each flush
 * leaves it complete, so that it can be read however the writer ends.
 */
#pragma once

#include "util/base/error.h"
#include "util/base/scope.h"
#include "util/perfdata/layout.h"

struct writer;

struct writer_header {
	const GArray *attrs; /* of struct perf_event_attr; each has its index plus 1 as its ID */
	const GPtrArray *names; /* of char: one per attribute */
	const GString *tracing_data;
};

/* Creates @path with mode 0600, and keeps what was there as PATH.old. */
must_check struct error *writer__create(const char *path, const struct writer_header *header,
					struct writer **ret);
/* If the run never began, or nothing was flushed, the file is removed and the old ones are back. */
void writer__free(struct writer *writer);
void writer__begin(struct writer *writer);

/* Room for the next record, of up to RECORD_SIZE_LIMIT bytes. */
void *writer__room(struct writer *writer);
/* Takes the record that was put there. After an error, the file holds all that fitted. */
must_check struct error *writer__commit(struct writer *writer);
/* Writes a record that only probe reads. @size leaves room for a header in RECORD_SIZE_LIMIT. */
must_check struct error *writer__put_own(struct writer *writer, enum own_record_kind kind,
					 const void *body, size_t size);
must_check struct error *writer__flush(struct writer *writer);

uint64_t writer__size(const struct writer *writer);
uint64_t writer__sample_count(const struct writer *writer);
