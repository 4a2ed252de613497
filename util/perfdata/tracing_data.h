/* The section of a perf.data file that holds the formats of its trace events. */
#pragma once

#include "util/base/error.h"

struct format_text {
	const char *group;
	const char *text;
	size_t size;
};

/* Appends to @formats a struct format_text for each event, which points into @data. */
must_check struct error *tracing_data__read(const GString *data, GArray *formats);

void tracing_data__write(const GArray *formats, GString *out);
