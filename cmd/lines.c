/* -L: source, with the lines that take a probe numbered, and with --count their hits. */
#include "cmd/lines.h"

#include <inttypes.h>
#include <string.h>

#include "cmd/json.h"
#include "cmd/terminal.h"
#include "util/base/source_path.h"
#include "util/base/text.h"
#include "util/report/summary.h"
#include "util/resolve/search.h"

enum {
	COUNT_WIDTH = 10
};

struct line_count {
	uint64_t hits;
	bool is_probed, is_inexact;
};

static size_t length_without_return(const struct listed_line *line)
{
	return line->length - (line->length && line->text[line->length - 1] == '\r');
}

static void print_json(const struct listing *listing, const struct listed_line *source,
		       const struct line_count *count, GString *out)
{
	struct json_object *line = json_line__new("line");
	g_autofree char *text = g_strndup(source->text, length_without_return(source));

	json__add_text(line, "function", listing->function);
	json__add_text(line, "file", listing->path);
	json__add_number(line, "line", source->number);
	if (listing->function)
		json__add_number(line, "relative_line", source->number - listing->top);
	json__add_bool(line, "probeable", source->takes_probe);
	json__add_text(line, "text", text);
	if (count && count->is_probed)
		json__add_number(line, "count", count->hits);
	if (count && count->is_inexact)
		json__add_bool(line, "exact", false);
	json_line__finish(line, out);
}

/* A file or a pipe gets the bytes as they are. A terminal would obey some of them. */
static void print_source(const struct listed_line *line, bool is_terminal, GString *out)
{
	if (is_terminal)
		text__append_safe(out, line->text, length_without_return(line), "\t");
	else
		g_string_append_len(out, line->text, (gssize)line->length);
}

static void print_count(const struct line_count *count, GString *out)
{
	g_autofree char *text =
		g_strdup_printf("%s%" PRIu64, count->is_inexact ? "~" : "", count->hits);

	g_string_append_printf(out, "%*s", COUNT_WIDTH, count->is_probed ? text : "");
}

/* @counts has one for each line, or is NULL. */
static void print_text(const struct listing *listing, unsigned int first,
		       const struct line_count *counts, int fd, GString *out)
{
	g_autofree char *title =
		g_strdup_printf("<%s%s%s:%u>", listing->function ?: "",
				listing->function ? "@" : "", listing->path, first);
	const bool is_terminal = isatty(fd), has_colour = fd__takes_colour(fd);

	text__append_safe(out, title, strlen(title), "");
	g_string_append_c(out, '\n');
	for (size_t i = 0; i < listing->line_count; i++) {
		const struct listed_line *line = &listing->lines[i];
		const bool is_dim = has_colour && !line->takes_probe;

		if (counts)
			print_count(&counts[i], out);
		if (line->takes_probe)
			g_string_append_printf(out, "%7u  ", line->number - listing->top);
		else
			g_string_append_printf(out, "%s%9s", is_dim ? COLOUR_SOURCE : "", "");
		print_source(line, is_terminal, out);
		g_string_append(out, is_dim ? COLOUR_PLAIN "\n" : "\n");
	}
}

/* NULL if @event is on none of the lines. */
static struct line_count *count_of(const struct listing *listing, struct line_count *counts,
				   const struct event *event)
{
	const size_t index = event->line - listing->lines->number;

	if (!event->file || index >= listing->line_count ||
	    strcmp(source_path__last_part(event->file), source_path__last_part(listing->path)) != 0)
		return NULL;
	return &counts[index];
}

static void print_counted(const void *context, const GPtrArray *rows,
			  const struct report_options *options, GString *out)
{
	const struct listing *listing = context;
	g_autofree struct line_count *counts = g_new0(struct line_count, listing->line_count);
	struct line_count *count;

	ptr_array_for_each (const struct event, event, options->plan->events) {
		count = count_of(listing, counts, event);
		if (!count)
			continue;
		count->is_probed |= !options->coverage[event->index].is_left_out;
		count->is_inexact |= !!options->coverage[event->index].inexact_reason;
	}
	ptr_array_for_each (const struct aggregation_row, row, rows) {
		count = count_of(listing, counts, row->event);
		if (count)
			count->hits += row->count;
	}
	for (size_t i = 0; options->json && i < listing->line_count; i++)
		print_json(listing, &listing->lines[i], &counts[i], out);
	if (!options->json)
		print_text(listing, listing->lines->number - listing->top, counts,
			   options->output->fd, out);
}

struct sink *listing_report__new(const struct listing *listing,
				 const struct report_options *options)
{
	return summary__new(&(struct summary_view){ .print_whole = print_counted, listing },
			    options);
}

static struct error *list_lines(const struct run *run, const struct target_spec *spec,
				struct listing *ret)
{
	const struct options *options = run->options;
	struct target *target;

	TRY(targets__get(run->targets, spec, &target));
	return resolve__list_lines(target, &options->line_range, &options->resolve_options,
				   options->arena, ret);
}

struct error *listing__find(const struct run *run, struct listing *ret)
{
	const struct options *options = run->options;
	const char *function = options->line_range.function;
	const struct point point = { POINT_FUNCTION, function, function, .echo = function };
	struct target_spec target = options->target;
	const struct event *probed = run->plan->events->len ? run->plan->events->pdata[0] : NULL;
	struct error *err =
		list_lines(run, probed && probed->spec ? &probed->spec->target : &target, ret);

	if (!err || !search__retarget(run->targets, &point, &options->resolve_options,
				      options->arena, &target))
		return err;
	error__free(err);
	return list_lines(run, &target, ret);
}

struct error *action__lines(struct run *run)
{
	const struct options *options = run->options;
	g_autoptr(GString) out = g_string_new(NULL);
	struct listing listing;

	TRY(listing__find(run, &listing));
	for (size_t i = 0; options->json && i < listing.line_count; i++)
		print_json(&listing, &listing.lines[i], NULL, out);
	if (!options->json)
		print_text(&listing, options->line_range.first, NULL, STDOUT_FILENO, out);
	terminal__page(out);
	return NULL;
}
