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
#include "util/base/proc.h"
#include "util/base/text.h"
#include "util/hit/records.h"
#include "util/report/fields.h"
#include "util/report/frames.h"
#include "util/report/losses.h"
#include "util/report/panel.h"

enum {
	REFRESH_US = 500000,
	REFRESH_REST = 20, /* the pause is at least this many times what a refresh took */
	SCREEN_MARGIN = 4, /* lines for the headings, the rest and the prompt */
	GAP = 2,
	WIDTH_LIMIT = 48, /* a longer cell pushes on only its own line */
};

struct summary {
	struct sink sink;
	struct summary_view view;
	struct report_options options;
	struct aggregation *table;
	GArray *losses, *recent_losses; /* of the whole run, and of this interval */
	uint64_t interval; /* its number */
	uint64_t latest_ns; /* the time of the latest hit, or of the end of an interval */
	bool has_gaps; /* hits were lost that may have been calls */
	struct panel panel;
	int64_t next_refresh_us;
};

struct columns {
	const struct report_options *options;
	const struct summary_view *view;
	unsigned int count_width, value_widths[SUMMARY_COLUMN_LIMIT];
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

void summary__print_value(const struct query *query, int128_t value, unsigned int width,
			  GString *out)
{
	const size_t start = out->len;

	if (query->adds_durations)
		format__duration(out, (uint64_t)value, 0);
	else
		format__int128(out, value);
	while (out->len < start + width)
		g_string_insert_c(out, (gssize)start, ' ');
}

static void print_values(const struct columns *columns, const struct aggregation_row *row,
			 GString *out)
{
	for (size_t i = 0; columns->view->headings[i]; i++) {
		const int width = GAP + (int)MAX(columns->value_widths[i], DURATION_WIDTH);

		if (row && row->distribution)
			summary__print_value(columns->options->query, columns->view->column(row, i),
					     width, out);
		else
			g_string_append_printf(out, "%*s", width,
					       row ? "-" : columns->view->headings[i]);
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
	for (size_t i = 0; row && row->distribution && columns->view->headings[i]; i++) {
		summary__print_value(columns->options->query, columns->view->column(row, i), 0,
				     g_string_truncate(columns->cells, 0));
		columns->value_widths[i] = MAX(columns->value_widths[i], columns->cells->len);
	}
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

static void print_table(const GPtrArray *rows, const struct summary_view *view,
			const struct report_options *options, GString *out)
{
	g_autofree size_t *widths = g_new0(size_t, options->query->key_count + 1);
	g_autoptr(GString) cells = g_string_new(NULL);
	struct columns columns = { options, view, strlen("COUNT"), .widths = widths, cells };

	measure(&columns, NULL);
	ptr_array_for_each (const struct aggregation_row, row, rows)
		measure(&columns, row);
	output__colour(options->output, out, COLOUR_HEADING);
	g_string_append_printf(out, "%*s", (int)columns.count_width, "COUNT");
	print_values(&columns, NULL, out);
	print_cells(&columns, NULL, out);
	ptr_array_for_each (const struct aggregation_row, row, rows) {
		print_count(&columns, row, out);
		print_values(&columns, row, out);
		print_cells(&columns, row, out);
	}
}

static struct error *summary__lost(struct sink *sink, uint64_t count, const char *reason)
{
	struct summary *summary = (struct summary *)sink;

	summary->has_gaps |=
		strcmp(reason, LOST_RING_FULL) == 0 || strcmp(reason, LOST_CPU_ONLINE) == 0;
	losses__add(summary->losses, count, reason);
	losses__add(summary->recent_losses, count, reason);
	return NULL;
}

static struct error *summary__hit(struct sink *sink, const struct hit *hit)
{
	struct summary *summary = (struct summary *)sink;
	const char *loss = aggregation__add_hit(summary->table, hit);

	summary->latest_ns = hit->origin.time_ns;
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

static void print_interval(const struct summary *summary, GString *out)
{
	if (!summary->options.interval_ns)
		return;
	format__json_number(out, "interval", summary->interval);
	if (summary->options.shows_wall_clock)
		time__print(summary->latest_ns, &summary->options, out);
}

static void print_json(const struct summary *summary, const struct aggregation_row *row,
		       GString *out)
{
	g_string_append_printf(out, "{\"type\":\"%s\"", summary->view.type);
	event__print_json(row->event, false, out);
	print_interval(summary, out);
	format__json_number(out, "count", row->count);
	if (why_inexact(&summary->options, row)) {
		format__text(out, ",\"exact\":false,\"reason\":");
		format__json(out, why_inexact(&summary->options, row));
	}
	format__text(out, row->label);
	if (summary->view.print_json)
		summary->view.print_json(row, out);
	format__text(out, "}\n");
}

/* A flame graph is as wide as the hits, or as the sum of their values. */
static void print_folded(const struct aggregation_row *row, GString *out)
{
	g_string_append_printf(out, "%s ", row->label);
	format__int128(out, row->distribution ? row->distribution->sum : row->count);
	g_string_append_c(out, '\n');
}

static void print_losses(const struct summary *summary, GString *out)
{
	array_for_each (const struct loss, loss, summary->recent_losses)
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

/* The rows that a table has no room for. */
struct rest {
	size_t rows;
	uint64_t count;
	int128_t sum;
};

static struct rest cut_rows(GPtrArray *rows, size_t limit)
{
	struct rest rest = { 0 };

	for (; rows->len > limit; rest.rows++) {
		const struct aggregation_row *row = g_ptr_array_steal_index(rows, rows->len - 1);

		rest.count += row->count;
		rest.sum += row->distribution ? row->distribution->sum : 0;
	}
	return rest;
}

static void print_rest(const struct summary *summary, const struct rest *rest, GString *out)
{
	const struct report_options *options = &summary->options;

	if (options->json) {
		format__text(out, "{\"type\":\"rest\"");
		print_interval(summary, out);
		format__json_number(out, "rows", rest->rows);
		format__json_number(out, "count", rest->count);
		if (options->query->has_value) {
			format__text(out, ",\"sum\":");
			format__int128(out, rest->sum);
		}
		format__text(out, "}\n");
		return;
	}
	output__colour(options->output, out, COLOUR_QUIET);
	g_string_append_printf(out, "%zu more row%s, with %" PRIu64 " hit%s", rest->rows,
			       rest->rows == 1 ? "" : "s", rest->count,
			       rest->count == 1 ? "" : "s");
	if (options->query->has_value) {
		format__text(out, " and a sum of ");
		summary__print_value(options->query, rest->sum, 0, out);
	}
	format__text(out, options->top ? "" : "; --top N or a pipe shows them");
	output__paint(options->output, out, COLOUR_PLAIN, "\n");
}

/* @limit is that of the rows. A panel, which is still being redrawn, keeps its room for those. */
static void print_summary(const struct summary *summary, size_t limit, bool is_panel, GString *out)
{
	const struct report_options *options = &summary->options;
	const struct summary_view *view = &summary->view;
	const bool is_text = !options->json && !options->folded && !view->print_whole;
	autofree(arena) arena = arena__new();
	size_t left_out;
	g_autoptr(GPtrArray) rows = list_rows(summary, arena, &left_out);
	const struct rest rest = cut_rows(rows, view->print_whole ? SIZE_MAX : limit);

	if (view->print_whole)
		view->print_whole(view->context, rows, options, out);
	else if (is_text && rows->len)
		print_table(rows, view, options, out);
	else
		ptr_array_for_each (const struct aggregation_row, row, rows)
			options->json ? print_json(summary, row, out) : print_folded(row, out);
	if (options->folded)
		return;
	if (rest.rows)
		print_rest(summary, &rest, out);
	if (is_text && left_out && !(is_panel && rest.rows)) {
		output__colour(options->output, out, COLOUR_QUIET);
		g_string_append_printf(out, "%zu %sevent%s had no hits", left_out,
				       rows->len ? "other " : "", left_out == 1 ? "" : "s");
		output__paint(options->output, out, COLOUR_PLAIN, "\n");
	}
	if (!options->json && !is_panel)
		print_inexact(options, rows, out);
	print_losses(summary, out);
	if (is_text && view->print_details)
		view->print_details(rows, options, out);
}

static void refresh(struct summary *summary)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const int room = (int)panel__room(&summary->panel) - 2 - (int)summary->losses->len;

	print_summary(summary, MIN((size_t)MAX(room, 1), summary->options.top ?: SIZE_MAX), true,
		      text);
	panel__draw(&summary->panel, text->str);
}

static struct error *summary__idle(struct sink *sink)
{
	struct summary *summary = (struct summary *)sink;
	const struct report_options *options = &summary->options;
	const int64_t now = g_get_monotonic_time();

	if (!options->is_live || !options->output->is_terminal || options->json ||
	    options->folded || options->interval_ns)
		return NULL;
	if (summary->next_refresh_us && now < summary->next_refresh_us)
		return NULL;
	if (summary->next_refresh_us)
		refresh(summary);
	summary->next_refresh_us =
		now + MAX(REFRESH_US, (g_get_monotonic_time() - now) * REFRESH_REST);
	return output__flush(options->output);
}

static void print_final(struct summary *summary)
{
	const struct report_options *options = &summary->options;
	const struct output *output = options->output;
	const bool is_text = !options->json && !options->folded;
	size_t limit = options->top ?: SIZE_MAX;

	aggregation__settle(summary->table);
	output__measure(options->output);
	if (!options->top && is_text && output->is_terminal && output->rows > SCREEN_MARGIN)
		limit = output->rows - SCREEN_MARGIN;
	if (options->interval_ns && is_text) {
		format__text(output->text, summary->interval ? "\n" : "");
		if (options->shows_wall_clock)
			time__print(summary->latest_ns, options, output->text);
		else
			g_string_append_printf(output->text, "From %g s",
					       (double)(summary->interval * options->interval_ns) /
						       1e9);
		g_string_append_c(output->text, '\n');
	}
	print_summary(summary, limit, false, output->text);
}

static void start_table(struct summary *summary)
{
	summary->table = aggregation__new(summary->options.query,
					  &(struct key_printer){ print_plain_value, print_stack,
								 print_label, &summary->options });
	g_array_set_size(summary->recent_losses, 0);
}

static struct error *summary__interval(struct sink *sink, uint64_t time_ns)
{
	struct summary *summary = (struct summary *)sink;

	summary->latest_ns = time_ns;
	print_final(summary);
	summary->interval++;
	aggregation__free(summary->table);
	start_table(summary);
	return output__flush(summary->options.output);
}

static struct error *summary__finish(struct sink *sink)
{
	struct summary *summary = (struct summary *)sink;
	const struct report_options *options = &summary->options;

	/* Ctrl-C leaves its echo on the line. */
	if (summary->panel.height && !summary->panel.is_docked)
		g_string_append_c(options->output->text, '\r');
	panel__erase(&summary->panel);
	if (options->is_live)
		summary->latest_ns = kernel_clock__now_ns();
	if (!summary->interval || summary->recent_losses->len ||
	    !aggregation__is_empty(summary->table))
		print_final(summary);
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
	g_array_unref(summary->recent_losses);
	g_free(summary);
}

struct sink *summary__new(const struct summary_view *view, const struct report_options *options)
{
	static const struct sink_ops ops = {
		.hit = summary__hit,
		.lost = summary__lost,
		.totals = summary__totals,
		.interval = summary__interval,
		.idle = summary__idle,
		.finish = summary__finish,
		.free = summary__free,
	};
	struct summary *summary = g_new(struct summary, 1);

	*summary = (struct summary){ { .ops = &ops },
				     *view,
				     *options,
				     .losses = array__new(struct loss),
				     array__new(struct loss) };
	start_table(summary);
	summary->panel = (struct panel){ options->output, .is_docked = options->shares_terminal };
	return &summary->sink;
}

struct sink *count_report__new(const struct report_options *options)
{
	return summary__new(&(struct summary_view){ "count" }, options);
}
