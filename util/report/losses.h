/* Hits that never arrived, by reason. */
#pragma once

#include "util/report/report.h"

struct loss {
	const char *reason;
	uint64_t count;
};

/* Adds to @losses, an array of struct loss. */
void losses__add(GArray *losses, uint64_t count, const char *reason);
/* Logs them unless the report shows them in the same place, or as JSON. */
void losses__warn(const GArray *losses, const struct report_options *options);

/* Appends a line. */
void loss__print(const struct loss *loss, const struct report_options *options, GString *out);
