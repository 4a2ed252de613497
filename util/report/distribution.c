/* --sum, --hist and --latency: the views of a summary that has a value, and their histograms. */
#include <inttypes.h>

#include "util/report/fields.h"
#include "util/report/summary.h"

enum {
	HISTOGRAM_LIMIT = 10,
	BAR_COUNT = 12, /* a narrow spread gets finer bars, up to about this many */
	BAR_WIDTH_LIMIT = 70,
	EMPTY_BAR_LIMIT = 8, /* more in a row are shown as one */
};

enum statistic {
	STATISTIC_SUM,
	STATISTIC_MEAN,
	STATISTIC_P50,
	STATISTIC_P99,
	STATISTIC_MAX,
	STATISTIC_MIN,
	STATISTIC_P90,
};

static int128_t statistic_of(const struct aggregation_row *row, size_t statistic)
{
	static const unsigned int percents[] = { [STATISTIC_P50] = 50,
						 [STATISTIC_P99] = 99,
						 [STATISTIC_MAX] = 100,
						 [STATISTIC_P90] = 90 };

	if (statistic == STATISTIC_SUM || statistic == STATISTIC_MEAN)
		return row->distribution->sum / (statistic == STATISTIC_MEAN ? row->count : 1);
	return distribution__percentile(row->distribution, row->count, percents[statistic]);
}

static void print_member(const char *key, const char *unit, int128_t value, GString *out)
{
	g_string_append_printf(out, "\"%s%s\":", key, unit);
	format__int128(out, value);
}

static void print_statistics(const struct aggregation_row *row, const char *sum_key,
			     const char *unit, GString *out)
{
	const struct {
		const char *key;
		enum statistic statistic;
	} members[] = { { sum_key, STATISTIC_SUM }, { "mean", STATISTIC_MEAN },
			{ "min", STATISTIC_MIN },   { "p50", STATISTIC_P50 },
			{ "p90", STATISTIC_P90 },   { "p99", STATISTIC_P99 },
			{ "max", STATISTIC_MAX } };

	for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
		g_string_append_c(out, ',');
		if (row->distribution)
			print_member(members[i].key, unit, statistic_of(row, members[i].statistic),
				     out);
		else
			g_string_append_printf(out, "\"%s%s\":null", members[i].key, unit);
	}
	format__text(out, ",\"buckets\":[");
	for (guint i = 0; row->distribution && i < row->distribution->buckets->len; i++) {
		const struct bucket *bucket =
			&g_array_index(row->distribution->buckets, struct bucket, i);

		format__text(out, i ? ",{" : "{");
		print_member("from", unit, distribution__bucket_start(bucket->index), out);
		g_string_append_c(out, ',');
		print_member("to", unit, distribution__bucket_start(bucket->index + 1), out);
		format__json_number(out, "count", bucket->count);
		g_string_append_c(out, '}');
	}
	g_string_append_c(out, ']');
}

static void print_sum_json(const struct aggregation_row *row, GString *out)
{
	g_string_append_c(out, ',');
	if (row->distribution || !row->count)
		print_member("sum", "", row->count ? row->distribution->sum : 0, out);
	else
		format__text(out, "\"sum\":null");
}

static void print_histogram_json(const struct aggregation_row *row, GString *out)
{
	print_statistics(row, "sum", "", out);
}

static void print_latency_json(const struct aggregation_row *row, GString *out)
{
	print_statistics(row, "total", "_ns", out);
}

/* Bar 0 starts at 0 and bar -1 ends there, and each holds @step buckets. */
static int bar_of(int bucket, int step)
{
	return bucket < 0 ? bucket / step - (step > 1) : bucket / step;
}

static int128_t bar_start(int bar, int step)
{
	return distribution__bucket_start(bar < 0 && step > 1 ? bar * step + 1 : bar * step);
}

struct histogram {
	int step, first, last;
	uint64_t bars[2 * DISTRIBUTION_BUCKETS]; /* from @first on */
	uint64_t tallest;
};

static void histogram__init(struct histogram *histogram, const struct distribution *distribution)
{
	const int first = distribution__bucket(distribution->min),
		  last = distribution__bucket(distribution->max);
	int step = 1;

	while (step < DISTRIBUTION_STEPS && bar_of(last, step) - bar_of(first, step) >= BAR_COUNT)
		step *= 2;
	*histogram = (struct histogram){ step, bar_of(first, step), bar_of(last, step) };
	array_for_each (const struct bucket, bucket, distribution->buckets) {
		uint64_t *bar = &histogram->bars[bar_of(bucket->index, step) - histogram->first];

		*bar += bucket->count;
		histogram->tallest = MAX(histogram->tallest, *bar);
	}
}

/* The bar after @bar, or after the long gap that it begins. */
static int histogram__next(const struct histogram *histogram, int bar)
{
	int end = bar;

	while (!histogram->bars[end - histogram->first])
		end++;
	return end - bar > EMPTY_BAR_LIMIT ? end : bar + 1;
}

/* Even one call in millions leaves a mark. */
static void print_bar(const struct output *output, double length, GString *out)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	const unsigned int parts = MAX((unsigned int)(length * 8), output->has_unicode ? 1 : 8);

	g_string_append_c(out, ' ');
	output__colour(output, out, COLOUR_EVENT);
	for (unsigned int i = 0; i < parts / 8; i++)
		format__text(out, output->has_unicode ? "█" : "#");
	if (output->has_unicode)
		format__text(out, eighths[parts % 8]);
	output__colour(output, out, COLOUR_PLAIN);
}

static int value_width(const struct query *query, int128_t value)
{
	g_autoptr(GString) text = g_string_new(NULL);

	summary__print_value(query, value, DURATION_WIDTH, text);
	return (int)text->len;
}

static void print_histogram(const struct aggregation_row *row, const struct report_options *options,
			    GString *out)
{
	const struct query *query = options->query;
	struct histogram histogram;
	int width, count_width, room;

	histogram__init(&histogram, row->distribution);
	width = MAX(value_width(query, bar_start(histogram.first, histogram.step)),
		    value_width(query, bar_start(histogram.last + 1, histogram.step)));
	count_width = g_snprintf(NULL, 0, "%" PRIu64, histogram.tallest) + 2;
	room = CLAMP((int)options->output->columns - 2 * width - count_width - 8, 1,
		     BAR_WIDTH_LIMIT);
	for (int bar = histogram.first, next; bar <= histogram.last; bar = next) {
		const uint64_t count = histogram.bars[bar - histogram.first];

		next = histogram__next(&histogram, bar);
		summary__print_value(query, bar_start(bar, histogram.step), width + 2, out);
		format__text(out, " - ");
		/* Numbers are given to the last that belongs, and times are rounded anyway. */
		summary__print_value(query,
				     bar_start(next, histogram.step) - !query->adds_durations,
				     width, out);
		format__padded(out, count, count_width, ' ');
		if (count)
			print_bar(options->output, room * (double)count / (double)histogram.tallest,
				  out);
		g_string_append_c(out, '\n');
	}
}

static void print_title(const struct aggregation_row *row, const struct output *output,
			GString *out)
{
	g_string_append_c(out, '\n');
	output__colour(output, out, COLOUR_HEADING);
	event__print_label(row->event, out);
	for (const char *at = row->label, *end; (end = strchr(at, '\t')); at = end + 1)
		g_string_append_printf(out, "  %.*s", (int)(end - at), at);
	output__colour(output, out, COLOUR_PLAIN);
	g_string_append_c(out, '\n');
}

static void print_histograms(const GPtrArray *rows, const struct report_options *options,
			     GString *out)
{
	for (size_t i = 0; i < MIN(rows->len, HISTOGRAM_LIMIT); i++) {
		const struct aggregation_row *row = rows->pdata[i];

		if (!row->distribution || row->count == 1)
			continue;
		print_title(row, options->output, out);
		print_histogram(row, options, out);
	}
}

struct sink *sum_report__new(const struct report_options *options)
{
	return summary__new(
		&(struct summary_view){ "sum", { "SUM", "MEAN" }, statistic_of, print_sum_json },
		options);
}

struct sink *histogram_report__new(const struct report_options *options)
{
	return summary__new(&(struct summary_view){ "hist",
						    { "SUM", "MEAN", "P50", "P99", "MAX" },
						    statistic_of,
						    print_histogram_json,
						    print_histograms },
			    options);
}

struct sink *latency_report__new(const struct report_options *options)
{
	return summary__new(&(struct summary_view){ "latency",
						    { "TOTAL", "MEAN", "P50", "P99", "MAX" },
						    statistic_of,
						    print_latency_json,
						    print_histograms },
			    options);
}
