/* The records of a perf.data stream in file order, unpacked where perf compressed them. */
#pragma once

#include "util/base/error.h"
#include "util/base/scope.h"
#include "util/perfdata/layout.h"

struct input;

/* Reads up to @size bytes of records from where @fd stands. @fd must outlive the result. */
struct input *input__new(int fd, uint64_t size);
void input__free(struct input *input);

/* Gives an aligned record that lasts until the next read, or NULL at the end. */
must_check struct error *input__next(struct input *input, const struct perf_event_header **ret);
/* Makes the next read give the last record again. */
void input__repeat(struct input *input);
/* Takes @size bytes that follow the last record, and appends them to @out unless that is NULL. */
must_check struct error *input__take(struct input *input, uint64_t size, GString *out);

/* At the end: whether it came inside a record, or before the promised size. */
bool input__was_cut(const struct input *input);
