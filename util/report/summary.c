/*
 * Prints an aggregation table: as aligned columns, which a terminal shows while they grow, as JSON
 * Lines, or as folded stacks. A view adds the columns for what is aggregated besides the count.
 *
 * A row's label holds its keys in the form that is asked for. In text a tab ends each key, and a
 * stack's lines come last. In JSON they are whole members. In a folded line the other keys are the
 * outermost frames, and the event stands in for a missing stack.
 */
#include "util/report/summary.h"

#include <inttypes.h>

#include "util/base/array.h"
#include "util/base/text.h"
#include "util/hit/records.h"
#include "util/report/fields.h"
#include "util/report/frames.h"
#include "util/report/losses.h"
#include "util/report/panel.h"

enum {
	REFRESH_US = 500000,
	REFRESH_REST = 20, /* the pause is at least this many times what a refresh took */
	GAP = 2,
	WIDTH_LIMIT = 48, /* a longer cell pushes on only its own line */
};

struct summary {
	struct sink sink;
	const struct summary_view *view;
	struct report_options options;
	struct aggregation *table;
	GArray *losses;
	bool has_gaps; /* hits were lost that may have been calls */
	struct panel panel;
	int64_t next_refresh_us;
};

struct columns {
	const struct report_options *options;
	unsigned int count_width;
	size_t *widths; /* of the event, then of each key */
	GString *cells;
};

static const char *why_inexact(const struct report_options *options,
			       const struct aggregation_row *row)
{
	return options->coverage[row->event->index].inexact_reason;
}

static void print_key(const struct report_options *options, const struct expr *key,
		      const struct value *value, GString *out)
{
	if (key->op == EXPR_NEVER)
		format__text(out, "-");
	else if ((key->op == EXPR_COMM || key->op == EXPR_CGROUP) && value->state == VALUE_OK)
		text__append_safe(out, value->bytes, value->size, "");
	else
		value__print(value, key->type, &(struct value_style){ false, options->symbolizer },
			     out);
}

static void print_plain_value(const struct value *value, const struct type *type, GString *out)
{
	value__print(value, type, &(struct value_style){ false }, out);
}

static void print_stack(const void *context, const struct stack *stack, GString *out)
{
	const struct report_options *options = context;

	if (options->json)
		stack__print_json(stack, out);
	else if (options->folded)
		stack__print_folded(stack, out);
	else
		stack__print(stack, 0, options->output, out);
}

static void print_json_label(const struct report_options *options, const struct expr *keys,
			     const struct value *all_values, const struct stack *stack,
			     GString *out)
{
	const struct query *query = options->query;
	g_autofree struct argument *arguments = g_new(struct argument, query->key_count);
	g_autofree struct value *values = g_new(struct value, query->key_count);
	size_t count = 0;

	for (size_t i = 0; i < query->key_count; i++) {
		if (keys[i].op == EXPR_STACK)
			continue;
		arguments[count] = (struct argument){ query->keys[i].name, .type = keys[i].type };
		values[count++] = all_values[i];
	}
	format__text(out, ",\"by\":{");
	values__print_json(arguments, values, count, options, out);
	if (stack) {
		format__text(out, count ? "," : "");
		stack__print_json(stack, out);
	}
	g_string_append_c(out, '}');
	values__print_notes(arguments, values, count, out);
}

static void print_label(const void *context, const struct event *event, const struct value *values,
			const struct stack *stack, GString *out)
{
	const struct report_options *options = context;
	const struct expr *keys = query__event(options->query, event)->keys;

	if (options->json) {
		if (options->query->key_count)
			print_json_label(options, keys, values, stack, out);
		return;
	}
	for (size_t i = 0; i < options->query->key_count; i++) {
		const size_t start = out->len;

		if (keys[i].op == EXPR_STACK)
			continue;
		print_key(options, &keys[i], &values[i], out);
		if (options->folded)
			folded__end_frame(out, start);
		else
			g_string_append_c(out, '\t');
	}
	if (options->folded && stack && stack->count) {
		stack__print_folded(stack, out);
		g_string_truncate(out, out->len - 1);
	} else if (options->folded) {
		event__print_name(event, false, out);
	} else if (stack) {
		stack__print(stack, STACK_INDENT, options->output, out);
	}
}

/* Sets the cells to those of @row, or of the headings, each ended by a tab. */
static void load_cells(const struct columns *columns, const struct aggregation_row *row)
{
	GString *cells = g_string_truncate(columns->cells, 0);

	if (row) {
		event__print_label(row->event, cells);
		g_string_append_c(cells, '\t');
		format__text(cells, row->label);
		return;
	}
	format__text(cells, "EVENT\t");
	for (size_t i = 0; i < columns->options->query->key_count; i++) {
		if (columns->options->query->keys[i].is_stack)
			continue;
		format__name(cells, columns->options->query->keys[i].name);
		g_string_append_c(cells, '\t');
	}
}

static void measure(struct columns *columns, const struct aggregation_row *row)
{
	size_t *width = columns->widths;
	unsigned int digits = 1 + (row && why_inexact(columns->options, row));

	load_cells(columns, row);
	for (const char *at = columns->cells->str, *end; (end = strchr(at, '\t'));
	     at = end + 1, width++)
		*width = MAX(*width, MIN(format__width(at, end - at), WIDTH_LIMIT));
	for (uint64_t count = row ? row->count : 0; count >= 10; count /= 10)
		digits++;
	columns->count_width = MAX(columns->count_width, digits);
}

static void print_cells(const struct columns *columns, const struct aggregation_row *row,
			GString *out)
{
	const size_t *width = columns->widths;
	const char *at, *end;
	ssize_t padding = 0;

	load_cells(columns, row);
	for (at = columns->cells->str; (end = strchr(at, '\t')); at = end + 1, width++) {
		const bool is_event = row && width == columns->widths;

		format__spaces(out, MAX(padding, 0) + GAP);
		if (is_event)
			output__colour(columns->options->output, out, COLOUR_EVENT);
		format__bytes(out, at, end - at);
		if (is_event)
			output__colour(columns->options->output, out, COLOUR_PLAIN);
		padding = (ssize_t)*width - (ssize_t)format__width(at, end - at);
	}
	if (!row)
		output__colour(columns->options->output, out, COLOUR_PLAIN);
	g_string_append_c(out, '\n');
	format__text(out, at);
}

static void print_count(const struct columns *columns, const struct aggregation_row *row,
			GString *out)
{
	const size_t start = out->len;

	format__padded(out, row->count, columns->count_width, ' ');
	if (why_inexact(columns->options, row))
		out->str[start + strspn(out->str + start, " ") - 1] = '~';
}

static void print_table(const GPtrArray *rows, size_t limit, const struct summary_view *view,
			const struct report_options *options, GString *out)
{
	g_autofree size_t *widths = g_new0(size_t, options->query->key_count + 1);
	g_autoptr(GString) cells = g_string_new(NULL);
	struct columns columns = { options, strlen("COUNT"), widths, cells };
	const size_t count = MIN(rows->len, limit);

	measure(&columns, NULL);
	for (size_t i = 0; i < count; i++)
		measure(&columns, rows->pdata[i]);
	output__colour(options->output, out, COLOUR_HEADING);
	g_string_append_printf(out, "%*s%s", (int)columns.count_width, "COUNT", view->headings);
	print_cells(&columns, NULL, out);
	for (size_t i = 0; i < count; i++) {
		const struct aggregation_row *row = rows->pdata[i];

		print_count(&columns, row, out);
		if (view->print_columns)
			view->print_columns(row, out);
		print_cells(&columns, row, out);
	}
}

static struct error *summary__lost(struct sink *sink, uint64_t count, const char *reason)
{
	struct summary *summary = (struct summary *)sink;

	summary->has_gaps |=
		strcmp(reason, LOST_RING_FULL) == 0 || strcmp(reason, LOST_CPU_ONLINE) == 0;
	losses__add(summary->losses, count, reason);
	return NULL;
}

static struct error *summary__hit(struct sink *sink, const struct hit *hit)
{
	const struct summary *summary = (struct summary *)sink;
	const char *loss = aggregation__add_hit(summary->table, hit);

	/* The call began before the run, or in the parent before a fork. */
	if (loss && !summary->has_gaps && strcmp(loss, LOST_ENTRY) == 0)
		return NULL;
	return loss ? summary__lost(sink, 1, loss) : NULL;
}

static struct error *summary__totals(struct sink *sink, const struct totals *totals)
{
	const char *loss = aggregation__add_totals(((struct summary *)sink)->table, totals);

	return loss ? summary__lost(sink, totals->count, loss) : NULL;
}

/*
 * Returns the table's rows, then one from @arena for each event without hits. Text leaves out
 * those of globs, and counts them in @left_out; so does JSON with those that lack their keys.
 */
static GPtrArray *list_rows(const struct summary *summary, struct arena *arena, size_t *left_out)
{
	const struct report_options *options = &summary->options;
	GPtrArray *rows = aggregation__list(summary->table);

	*left_out = 0;
	ptr_array_for_each (const struct event, event, options->plan->events) {
		if (aggregation__has_event(summary->table, event) || event->counts_as ||
		    options->coverage[event->index].is_left_out ||
		    !options->query->is_selected[event->index] || event->is_internal ||
		    (options->query->has_value && !query__event(options->query, event)->value))
			continue;
		if (options->folded ||
		    (options->json ? options->query->key_count : event->from_glob))
			++*left_out;
		else
			g_ptr_array_add(rows, arena__copy(arena,
							  &(struct aggregation_row){ .event = event,
										     .label = "" },
							  sizeof(struct aggregation_row)));
	}
	return rows;
}

static void print_json(const struct summary *summary, const struct aggregation_row *row,
		       GString *out)
{
	g_string_append_printf(out, "{\"type\":\"%s\"", summary->view->type);
	event__print_json(row->event, false, out);
	format__json_number(out, "count", row->count);
	if (why_inexact(&summary->options, row)) {
		format__text(out, ",\"exact\":false,\"reason\":");
		format__json(out, why_inexact(&summary->options, row));
	}
	format__text(out, row->label);
	if (summary->view->print_json)
		summary->view->print_json(row, out);
	format__text(out, "}\n");
}

/* A flame graph is as wide as the hits, or as the sum of their values. */
static void print_folded(const struct aggregation_row *row, GString *out)
{
	g_string_append_printf(out, "%s %" PRIu64 "\n", row->label,
			       row->distribution ? row->distribution->sum : row->count);
}

static void print_losses(const struct summary *summary, GString *out)
{
	array_for_each (const struct loss, loss, summary->losses)
		loss__print(loss, &summary->options, out);
}

/* A line for each event that has a ~ in the table. */
static void print_inexact(const struct report_options *options, const GPtrArray *rows, GString *out)
{
	g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);

	ptr_array_for_each (const struct aggregation_row, row, rows) {
		if (!why_inexact(options, row) || !g_hash_table_add(told, (void *)row->event))
			continue;
		format__text(out, "~ ");
		event__print_label(row->event, out);
		format__text(out, " is not exact: ");
		format__name(out, why_inexact(options, row));
		g_string_append_c(out, '\n');
	}
}

static void print_text(const struct summary *summary, const GPtrArray *rows, size_t left_out,
		       size_t limit, GString *out)
{
	const struct output *output = summary->options.output;

	if (rows->len)
		print_table(rows, limit, summary->view, &summary->options, out);
	if (rows->len > limit || left_out) {
		output__colour(output, out, COLOUR_QUIET);
		if (rows->len > limit)
			g_string_append_printf(out, "%zu more rows", rows->len - limit);
		else
			g_string_append_printf(out, "%zu %sevent%s had no hits", left_out,
					       rows->len ? "other " : "", left_out == 1 ? "" : "s");
		output__colour(output, out, COLOUR_PLAIN);
		g_string_append_c(out, '\n');
	}
	/* A panel that is still being redrawn keeps its room for rows. */
	if (limit == SIZE_MAX)
		print_inexact(&summary->options, rows, out);
	print_losses(summary, out);
	if (summary->view->print_details)
		summary->view->print_details(rows, &summary->options, out);
}

static void refresh(struct summary *summary)
{
	autofree(arena) arena = arena__new();
	g_autoptr(GString) text = g_string_new(NULL);
	const int room = (int)panel__room(&summary->panel) - 2 - (int)summary->losses->len;
	size_t left_out;
	g_autoptr(GPtrArray) rows = list_rows(summary, arena, &left_out);

	print_text(summary, rows, left_out, MAX(room, 1), text);
	panel__draw(&summary->panel, text->str);
}

static struct error *summary__idle(struct sink *sink)
{
	struct summary *summary = (struct summary *)sink;
	const struct report_options *options = &summary->options;
	const int64_t now = g_get_monotonic_time();

	if (!options->is_live || !options->output->is_terminal || options->json || options->folded)
		return NULL;
	if (summary->next_refresh_us && now < summary->next_refresh_us)
		return NULL;
	if (summary->next_refresh_us)
		refresh(summary);
	summary->next_refresh_us =
		now + MAX(REFRESH_US, (g_get_monotonic_time() - now) * REFRESH_REST);
	return output__flush(options->output);
}

static struct error *summary__finish(struct sink *sink)
{
	struct summary *summary = (struct summary *)sink;
	const struct report_options *options = &summary->options;
	GString *out = options->output->text;
	autofree(arena) arena = arena__new();
	g_autoptr(GPtrArray) rows = NULL;
	size_t left_out;

	aggregation__settle(summary->table);
	rows = list_rows(summary, arena, &left_out);
	/* Ctrl-C leaves its echo on the line. */
	if (summary->panel.height && !summary->panel.is_docked)
		g_string_append_c(out, '\r');
	panel__erase(&summary->panel);
	if (options->json) {
		ptr_array_for_each (const struct aggregation_row, row, rows)
			print_json(summary, row, out);
		print_losses(summary, out);
	} else if (options->folded) {
		ptr_array_for_each (const struct aggregation_row, row, rows)
			print_folded(row, out);
	} else {
		print_text(summary, rows, left_out, SIZE_MAX, out);
	}
	TRY(output__flush(options->output));
	losses__warn(summary->losses, options);
	return NULL;
}

static void summary__free(struct sink *sink)
{
	struct summary *summary = (struct summary *)sink;

	panel__erase(&summary->panel);
	error__free(output__flush(summary->options.output));
	output__free(summary->options.output);
	aggregation__free(summary->table);
	g_array_unref(summary->losses);
	g_free(summary);
}

struct sink *summary__new(const struct summary_view *view, const struct report_options *options)
{
	static const struct sink_ops ops = {
		.hit = summary__hit,
		.lost = summary__lost,
		.totals = summary__totals,
		.idle = summary__idle,
		.finish = summary__finish,
		.free = summary__free,
	};
	struct summary *summary = g_new(struct summary, 1);

	*summary = (struct summary){
		{ .ops = &ops }, view, *options, .losses = array__new(struct loss)
	};
	summary->table = aggregation__new(options->query,
					  &(struct key_printer){ print_plain_value, print_stack,
								 print_label, &summary->options });
	summary->panel = (struct panel){ options->output, .is_docked = options->shares_terminal };
	return &summary->sink;
}

struct sink *count_report__new(const struct report_options *options)
{
	static const struct summary_view view = { .type = "count", .headings = "" };

	return summary__new(&view, options);
}
