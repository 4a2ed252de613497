/* The records of a perf.data stream in file order, unpacked where perf compressed them. */
#pragma once

#include "util/base/error.h"
#include "util/base/scope.h"
#include "util/perfdata/file_format.h"

struct record_stream;

/* Reads up to @size bytes of records from where @fd stands. @fd must outlive the result. */
struct record_stream *record_stream__new(int fd, uint64_t size);
void record_stream__free(struct record_stream *stream);

/* Gives an aligned record that lasts until the next read, or NULL at the end. */
must_check struct error *record_stream__next(struct record_stream *stream,
					     const struct perf_event_header **ret);
/* Makes the next read give the last record again. */
void record_stream__repeat(struct record_stream *stream);
/* Takes @size bytes that follow the last record, and appends them to @out unless that is NULL. */
must_check struct error *record_stream__take(struct record_stream *stream, uint64_t size,
					     GString *out);

/* At the end: whether it came inside a record, or before the promised size. */
bool record_stream__was_cut(const struct record_stream *stream);
