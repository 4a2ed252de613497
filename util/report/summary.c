#include "util/report/summary.h"

#include <inttypes.h>

#include "util/base/array.h"
#include "util/report/fields.h"
#include "util/report/losses.h"
#include "util/report/panel.h"

enum {
	REFRESH_US = 500000,
	REFRESH_REST = 20, /* times as long as a refresh took, so that reading hits comes first */
};

struct summary {
	struct sink sink;
	const struct summary_view *view;
	struct report_options options;
	struct tally *tally;
	GArray *losses;
	struct panel panel;
	int64_t next_refresh_us;
};

static struct error *summary__lost(struct sink *sink, uint64_t count, const char *reason)
{
	losses__add(((struct summary *)sink)->losses, count, reason);
	return NULL;
}

static struct error *summary__hit(struct sink *sink, const struct hit *hit)
{
	struct summary *summary = (struct summary *)sink;

	if (summary->view->with_latency && hit->event->is_paired && !hit->duration_ns)
		return summary__lost(sink, 1, "missed entry");
	return tally__add_hit(summary->tally, hit) ? NULL : summary__lost(sink, 1, LOST_TABLE_FULL);
}

static struct error *summary__totals(struct sink *sink, const struct totals *totals)
{
	if (tally__add_totals(((struct summary *)sink)->tally, totals))
		return NULL;
	return summary__lost(sink, totals->count, LOST_TABLE_FULL);
}

/*
 * Returns the table's rows, then one from @arena for each event without hits. Text leaves out
 * those of globs, and counts them in @left_out; so does JSON with those that lack their keys.
 */
static GPtrArray *list_rows(const struct summary *summary, struct arena *arena, size_t *left_out)
{
	const struct report_options *options = &summary->options;
	GPtrArray *rows = tally__rows(summary->tally);

	*left_out = 0;
	ptr_array_for_each (const struct event, event, options->plan->events) {
		if (tally__has_event(summary->tally, event) || event->is_left_out ||
		    !options->query->is_selected[event->index] || event->is_internal ||
		    (summary->view->with_latency && !event->is_paired))
			continue;
		if (options->folded ||
		    (options->json ? options->query->key_count : event->from_glob))
			++*left_out;
		else
			g_ptr_array_add(rows,
					arena__copy(arena,
						    &(struct row){ .event = event, .keys = "" },
						    sizeof(struct row)));
	}
	return rows;
}

static void print_json(const struct summary *summary, const struct row *row, GString *out)
{
	g_string_append_printf(out, "{\"type\":\"%s\"", summary->view->type);
	event__print_json(row->event, false, out);
	format__json_number(out, "count", row->count);
	if (row->event->inexact_reason) {
		format__text(out, ",\"exact\":false,\"reason\":");
		format__json(out, row->event->inexact_reason);
	}
	format__text(out, row->keys);
	if (summary->view->print_json)
		summary->view->print_json(row, out);
	format__text(out, "}\n");
}

/* A flame graph is as wide as the hits, or with --latency as the nanoseconds. */
static void print_folded(const struct row *row, GString *out)
{
	g_string_append_printf(out, "%s %" PRIu64 "\n", row->keys,
			       row->distribution ? row->distribution->sum : row->count);
}

static void print_losses(const struct summary *summary, GString *out)
{
	array_for_each (const struct loss, loss, summary->losses)
		loss__print(loss, &summary->options, out);
}

/* A line for each event that has a ~ in the table. */
static void print_inexact(const GPtrArray *rows, GString *out)
{
	g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);

	ptr_array_for_each (const struct row, row, rows) {
		if (!row->event->inexact_reason || !g_hash_table_add(told, (void *)row->event))
			continue;
		format__text(out, "~ ");
		event__print_label(row->event, out);
		format__text(out, " is not exact: ");
		format__name(out, row->event->inexact_reason);
		g_string_append_c(out, '\n');
	}
}

static void print_text(const struct summary *summary, const GPtrArray *rows, size_t left_out,
		       size_t limit, GString *out)
{
	const struct output *output = summary->options.output;

	if (rows->len)
		table__print(rows, limit, summary->view, &summary->options, out);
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
		print_inexact(rows, out);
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
	size_t left_out;
	g_autoptr(GPtrArray) rows = list_rows(summary, arena, &left_out);

	/* Ctrl-C leaves its echo on the line. */
	if (summary->panel.height && !summary->panel.is_docked)
		g_string_append_c(out, '\r');
	panel__erase(&summary->panel);
	if (options->json) {
		ptr_array_for_each (const struct row, row, rows)
			print_json(summary, row, out);
		print_losses(summary, out);
	} else if (options->folded) {
		ptr_array_for_each (const struct row, row, rows)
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
	tally__free(summary->tally);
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
	summary->tally = tally__new(&summary->options, view->with_latency);
	summary->panel = (struct panel){ options->output, .is_docked = options->shares_terminal };
	return &summary->sink;
}

struct sink *count_report__new(const struct report_options *options)
{
	static const struct summary_view view = { .type = "count", .headings = "" };

	return summary__new(&view, options);
}
