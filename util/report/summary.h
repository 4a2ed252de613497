/* The report of an aggregation table, of which --count and --latency are views. */
#pragma once

#include "util/hit/aggregate.h"
#include "util/report/report.h"

struct summary_view {
	const char *type; /* in JSON */
	const char *headings; /* of the columns that follow the count */
	/* Any of these may be NULL. A row without hits has no distribution. */
	void (*print_columns)(const struct aggregation_row *row, GString *out);
	void (*print_json)(const struct aggregation_row *row, GString *out);
	/* What follows the table. */
	void (*print_details)(const GPtrArray *rows, const struct report_options *options,
			      GString *out);
};

struct sink *summary__new(const struct summary_view *view, const struct report_options *options);
