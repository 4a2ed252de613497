/* The report of an aggregation table, of which --count, --sum, --hist and --latency are views. */
#pragma once

#include "util/hit/aggregate.h"
#include "util/report/report.h"

enum {
	SUMMARY_COLUMN_LIMIT = 5
};

/* Any of its functions may be NULL. */
struct summary_view {
	const char *type; /* in JSON */
	const char *headings[SUMMARY_COLUMN_LIMIT + 1]; /* of the columns that follow the count */
	/* What stands in one of those, for a row that has a distribution. */
	int128_t (*column)(const struct aggregation_row *row, size_t index);
	void (*print_json)(const struct aggregation_row *row, GString *out);
	/* What follows the table. */
	void (*print_details)(const GPtrArray *rows, const struct report_options *options,
			      GString *out);
	/* Takes the place of the table, in text and in JSON. */
	void (*print_whole)(const void *context, const GPtrArray *rows,
			    const struct report_options *options, GString *out);
	const void *context;
};

struct sink *summary__new(const struct summary_view *view, const struct report_options *options);

/* A value of the query, which may be a duration, right-aligned in @width. */
void summary__print_value(const struct query *query, int128_t value, unsigned int width,
			  GString *out);
