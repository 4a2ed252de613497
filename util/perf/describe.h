/* Perf records and attributes in words, for --dump, --bpf-event and -vv. */
#pragma once

#include "util/hit/hit.h"

/* Returns "PERF_RECORD_MMAP" and the like, or NULL for a type that is newer than this program. */
const char *record__type_name(uint32_t type);

/* Appends the name of the type, and the content of a record that sideband__parse() passed. */
void sideband__describe(const struct sideband *sideband, GString *out);

/* Appends a line for each field that is set. */
void attr__describe(const struct perf_event_attr *attr, GString *out);
