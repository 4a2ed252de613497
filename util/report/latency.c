/* --latency: a summary with percentiles, and histograms of the rows that took the most time. */
#include <inttypes.h>

#include "util/report/fields.h"
#include "util/report/summary.h"

enum {
	HISTOGRAM_LIMIT = 10,
	BAR_COUNT = 12, /* a narrow spread gets finer bars, up to about this many */
	BAR_WIDTH_LIMIT = 70,
};

static void print_columns(const struct aggregation_row *row, GString *out)
{
	const struct distribution *distribution = row->distribution;
	const uint64_t times[] = {
		distribution ? distribution->sum : 0,
		distribution ? distribution->sum / row->count : 0,
		distribution ? distribution__percentile(distribution, row->count, 50) : 0,
		distribution ? distribution__percentile(distribution, row->count, 99) : 0,
		distribution ? distribution->max : 0,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
		if (distribution)
			format__duration(out, times[i], DURATION_WIDTH + 2);
		else
			g_string_append_printf(out, "%*s", DURATION_WIDTH + 2, "-");
	}
}

static void print_json(const struct aggregation_row *row, GString *out)
{
	const struct distribution *distribution = row->distribution;
	const char *separator = "";

	if (!distribution) {
		format__text(out,
			     ",\"total_ns\":null,\"mean_ns\":null,\"min_ns\":null,\"p50_ns\":null,"
			     "\"p90_ns\":null,\"p99_ns\":null,\"max_ns\":null,\"buckets\":[]");
		return;
	}
	format__json_number(out, "total_ns", distribution->sum);
	format__json_number(out, "mean_ns", distribution->sum / row->count);
	format__json_number(out, "min_ns", distribution->min);
	format__json_number(out, "p50_ns", distribution__percentile(distribution, row->count, 50));
	format__json_number(out, "p90_ns", distribution__percentile(distribution, row->count, 90));
	format__json_number(out, "p99_ns", distribution__percentile(distribution, row->count, 99));
	format__json_number(out, "max_ns", distribution->max);
	format__text(out, ",\"buckets\":[");
	for (unsigned int i = 0; i < DISTRIBUTION_BUCKETS; i++) {
		if (!distribution->buckets[i])
			continue;
		g_string_append_printf(out, "%s{\"from_ns\":%" PRIu64, separator,
				       distribution__bucket_start(i));
		format__json_number(out, "to_ns", distribution__bucket_start(i + 1));
		format__json_number(out, "count", distribution->buckets[i]);
		g_string_append_c(out, '}');
		separator = ",";
	}
	g_string_append_c(out, ']');
}

/* Bar i holds the @step buckets from i * @step on. */
struct histogram {
	unsigned int step, first, last;
	uint64_t bars[DISTRIBUTION_BUCKETS];
	uint64_t tallest;
};

static void histogram__init(struct histogram *histogram, const struct distribution *distribution)
{
	const unsigned int first = distribution__bucket(distribution->min),
			   last = distribution__bucket(distribution->max);
	unsigned int step = 1;

	while (step < DISTRIBUTION_STEPS && last / step - first / step >= BAR_COUNT)
		step *= 2;
	*histogram = (struct histogram){ .step = step, .first = first / step, .last = last / step };
	for (unsigned int i = 0; i < DISTRIBUTION_BUCKETS; i++) {
		histogram->bars[i / step] += distribution->buckets[i];
		histogram->tallest = MAX(histogram->tallest, histogram->bars[i / step]);
	}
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

static void print_histogram(const struct aggregation_row *row, const struct output *output,
			    GString *out)
{
	struct histogram histogram;
	int count_width, room;

	histogram__init(&histogram, row->distribution);
	count_width = g_snprintf(NULL, 0, "%" PRIu64, histogram.tallest) + 2;
	room = CLAMP((int)output->columns - 2 * DURATION_WIDTH - count_width - 8, 1,
		     BAR_WIDTH_LIMIT);
	for (unsigned int i = histogram.first; i <= histogram.last; i++) {
		format__duration(out, distribution__bucket_start(i * histogram.step),
				 DURATION_WIDTH + 2);
		format__text(out, " - ");
		format__duration(out, distribution__bucket_start((i + 1) * histogram.step),
				 DURATION_WIDTH);
		format__padded(out, histogram.bars[i], count_width, ' ');
		if (histogram.bars[i])
			print_bar(output,
				  room * (double)histogram.bars[i] / (double)histogram.tallest,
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

		if (!row->distribution)
			continue;
		print_title(row, options->output, out);
		print_histogram(row, options->output, out);
	}
}

struct sink *latency_report__new(const struct report_options *options)
{
	static const struct summary_view view = {
		.type = "latency",
		.headings = "    TOTAL     MEAN      P50      P99      MAX",
		.print_columns = print_columns,
		.print_json = print_json,
		.print_details = print_histograms,
	};

	return summary__new(&view, options);
}
