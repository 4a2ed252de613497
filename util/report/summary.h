/* What --count and --latency share: a table that is filled, shown while it grows, and printed. */
#pragma once

#include "util/report/tally.h"

/* What one of them makes of a row. */
struct summary_view {
	const char *type; /* in JSON */
	bool with_latency;
	const char *headings; /* of the columns that follow the count */
	/* Any of these may be NULL. A row without hits has no latency. */
	void (*print_columns)(const struct row *row, GString *out);
	void (*print_json)(const struct row *row, GString *out);
	/* What follows the table. */
	void (*print_details)(const GPtrArray *rows, const struct report_options *options,
			      GString *out);
};

struct sink *summary__new(const struct summary_view *view, const struct report_options *options);

/* Appends up to @limit rows as aligned columns, under their headings. */
void table__print(const GPtrArray *rows, size_t limit, const struct summary_view *view,
		  const struct report_options *options, GString *out);
