/* The rows of a summary as text: the numbers, the event, and a column for each key. */
#include "util/report/fields.h"
#include "util/report/summary.h"

enum {
	GAP = 2,
	WIDTH_LIMIT = 48, /* a longer cell pushes on only its own line */
};

struct table {
	const struct report_options *options;
	unsigned int count_width;
	size_t *widths; /* of the event, then of each key */
	GString *cells;
};

/* Sets the cells to those of @row, or of the headings, each ended by a tab. */
static void load_cells(const struct table *table, const struct row *row)
{
	GString *cells = g_string_truncate(table->cells, 0);

	if (row) {
		event__print_label(row->event, cells);
		g_string_append_c(cells, '\t');
		format__text(cells, row->keys);
		return;
	}
	format__text(cells, "EVENT\t");
	for (size_t i = 0; i < table->options->query->key_count; i++) {
		if (table->options->query->keys[i].is_stack)
			continue;
		format__name(cells, table->options->query->keys[i].name);
		g_string_append_c(cells, '\t');
	}
}

static void measure(struct table *table, const struct row *row)
{
	size_t *width = table->widths;
	unsigned int digits = 1 + (row && row->event->inexact_reason);

	load_cells(table, row);
	for (const char *at = table->cells->str, *end; (end = strchr(at, '\t'));
	     at = end + 1, width++)
		*width = MAX(*width, MIN(format__width(at, end - at), WIDTH_LIMIT));
	for (uint64_t count = row ? row->count : 0; count >= 10; count /= 10)
		digits++;
	table->count_width = MAX(table->count_width, digits);
}

static void print_cells(const struct table *table, const struct row *row, GString *out)
{
	const size_t *width = table->widths;
	const char *at, *end;
	ssize_t padding = 0;

	load_cells(table, row);
	for (at = table->cells->str; (end = strchr(at, '\t')); at = end + 1, width++) {
		const bool is_event = row && width == table->widths;

		format__spaces(out, MAX(padding, 0) + GAP);
		if (is_event)
			output__colour(table->options->output, out, COLOUR_EVENT);
		format__bytes(out, at, end - at);
		if (is_event)
			output__colour(table->options->output, out, COLOUR_PLAIN);
		padding = (ssize_t)*width - (ssize_t)format__width(at, end - at);
	}
	if (!row)
		output__colour(table->options->output, out, COLOUR_PLAIN);
	g_string_append_c(out, '\n');
	format__text(out, at);
}

static void print_count(const struct row *row, unsigned int width, GString *out)
{
	const size_t start = out->len;

	format__padded(out, row->count, width, ' ');
	if (row->event->inexact_reason)
		out->str[start + strspn(out->str + start, " ") - 1] = '~';
}

void table__print(const GPtrArray *rows, size_t limit, const struct summary_view *view,
		  const struct report_options *options, GString *out)
{
	g_autofree size_t *widths = g_new0(size_t, options->query->key_count + 1);
	g_autoptr(GString) cells = g_string_new(NULL);
	struct table table = { options, strlen("COUNT"), widths, cells };
	const size_t count = MIN(rows->len, limit);

	measure(&table, NULL);
	for (size_t i = 0; i < count; i++)
		measure(&table, rows->pdata[i]);
	output__colour(options->output, out, COLOUR_HEADING);
	g_string_append_printf(out, "%*s%s", (int)table.count_width, "COUNT", view->headings);
	print_cells(&table, NULL, out);
	for (size_t i = 0; i < count; i++) {
		const struct row *row = rows->pdata[i];

		print_count(row, table.count_width, out);
		if (view->print_columns)
			view->print_columns(row, out);
		print_cells(&table, row, out);
	}
}
