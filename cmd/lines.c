/* -L: source, with the lines that take a probe numbered. */
#include <string.h>

#include "cmd/actions.h"
#include "cmd/json.h"
#include "cmd/terminal.h"
#include "util/base/text.h"
#include "util/report/output.h"
#include "util/resolve/listing.h"
#include "util/resolve/search.h"

static size_t length_without_return(const struct listed_line *line)
{
	return line->length - (line->length && line->text[line->length - 1] == '\r');
}

static void print_json(const struct listing *listing, const struct listed_line *source,
		       GString *out)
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

static void print_text(const struct listing *listing, unsigned int first, GString *out)
{
	g_autofree char *title =
		g_strdup_printf("<%s%s%s:%u>", listing->function ?: "",
				listing->function ? "@" : "", listing->path, first);
	const bool is_terminal = isatty(STDOUT_FILENO),
		   has_colour = fd__takes_colour(STDOUT_FILENO);

	text__append_safe(out, title, strlen(title), "");
	g_string_append_c(out, '\n');
	for (size_t i = 0; i < listing->line_count; i++) {
		const struct listed_line *line = &listing->lines[i];
		const bool is_dim = has_colour && !line->takes_probe;

		if (line->takes_probe)
			g_string_append_printf(out, "%7u  ", line->number - listing->top);
		else
			g_string_append_printf(out, "%s%9s", is_dim ? COLOUR_SOURCE : "", "");
		print_source(line, is_terminal, out);
		g_string_append(out, is_dim ? COLOUR_PLAIN "\n" : "\n");
	}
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

struct error *action__lines(struct run *run)
{
	const struct options *options = run->options;
	g_autoptr(GString) out = g_string_new(NULL);
	struct listing listing;
	const char *function = options->line_range.function;
	const struct point point = { POINT_FUNCTION, function, function, .echo = function };
	struct target_spec target = options->target;
	struct error *err = list_lines(run, &target, &listing);

	if (err && search__retarget(run->targets, &point, &options->resolve_options, options->arena,
				    &target)) {
		error__free(err);
		err = list_lines(run, &target, &listing);
	}
	if (err)
		return err;
	for (size_t i = 0; options->json && i < listing.line_count; i++)
		print_json(&listing, &listing.lines[i], out);
	if (!options->json)
		print_text(&listing, options->line_range.first, out);
	terminal__page(out);
	return NULL;
}
