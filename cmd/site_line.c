#include "cmd/site_line.h"

#include <string.h>

#include "cmd/json.h"
#include "cmd/terminal.h"
#include "util/base/array.h"
#include "util/target/symbols.h"
#include "util/tracefs/keep.h"
#include "util/tracefs/path_alias.h"

/* The kernel names an argument by its position if its word does not. */
static struct json_object *argument_names(const struct site_line *line)
{
	struct json_object *names = json_object_new_array();

	for (size_t i = 0; i < line->word_count; i++) {
		const char *word = line->words[i];
		const size_t length = strcspn(word, "=\"");
		g_autofree char *name = word[length] == '=' ? g_strndup(word, length)
							    : g_strdup_printf("arg%zu", i + 1);

		json_object_array_add(names, json__text(name));
	}
	return names;
}

static void print_json(const struct site_line *line, const char *event, GString *out)
{
	g_autofree char *demangled = line->symbol ? symbol__demangle(line->symbol, false) : NULL;
	struct json_object *object = json_line__new("site");

	json__add_text(object, "event", event);
	json__add_text(object, "target", line->target ? line->target : "kernel");
	json_object_object_add(object, "function",
			       line->symbol ? json__text(demangled ?: line->symbol) : NULL);
	json__add_number(object, "offset", line->offset);
	json__add_bool(object, "return", line->is_return);
	json_object_object_add(object, "args", argument_names(line));
	json__add_text(object, "file", line->file);
	if (line->line)
		json__add_number(object, "line", line->line);
	json__add_text(object, "point", line->point);
	json__add_text(object, "definition", line->definition);
	json_line__finish(object, out);
}

void site_line__print(const struct site_line *line, bool json, GString *out)
{
	g_autofree char *event = g_strdup_printf("%s:%s", line->group, line->name);

	if (json)
		print_json(line, event, out);
	else
		output__add_line(out, "  %-20s (on %s%s%s%s%s)", event, line->point,
				 line->target ? " in " : "", line->target ? line->target : "",
				 *line->arguments ? " with" : "", line->arguments);
}

char *site__show_line(const struct site *site, const struct event *event)
{
	const char *path = event->target->kind == TARGET_BINARY ? event->target->path : "";
	g_autofree char *escaped =
		path__suits_tracefs(path) ? NULL : g_uri_escape_string(path, "/", false);
	GString *line = g_string_new(NULL);

	site__print_line(site, event, escaped ? escaped : path, line);
	return g_string_free(line, false);
}

/* The name that the argument at @index got, as far as that can be told beside $params or $vars. */
static const char *given_name(const struct event *event, size_t index)
{
	const struct spec *spec = event->spec;

	for (size_t i = 0; i < spec->arg_count; i++)
		if (spec->args[i].kind == ARG_PARAMS || spec->args[i].kind == ARG_VARS)
			return arg_spec__last_name(&spec->args[index]);
	return event->argument_count == spec->arg_count ? event->arguments[index].name : NULL;
}

/* The arguments as typed, with the name of each that is called after a member. */
static char *typed_arguments(const struct event *event)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < event->spec->arg_count; i++) {
		const struct arg_spec *arg = &event->spec->args[i];
		const char *name =
			arg_spec__has_steps(arg) && !arg->name ? given_name(event, i) : NULL;

		g_string_append_printf(text, " %s%s%s", name ? name : "", name ? "=" : "",
				       arg->text);
	}
	return g_string_free(text, false);
}

static void print_event(const struct event *event, bool json, GString *out)
{
	const struct point *point = &event->spec->point;
	g_autofree char *arguments = typed_arguments(event);

	array_for_each (const struct site, site, event->sites) {
		g_autofree char *definition = json ? site__show_line(site, event) : NULL;
		const struct site_line line = {
			.group = event->group,
			.name = event->name,
			.point = json && point->kind != POINT_MARKER ? point->text : point->echo,
			.target = event->target->kind == TARGET_KERNEL ? NULL : event->target->name,
			.arguments = arguments,
			.definition = definition,
			.words = site->words,
			.word_count = event->argument_count,
			.symbol = site->symbol,
			.file = site->file,
			.offset = site->offset,
			.line = site->line,
			.is_return = event->is_return,
		};

		site_line__print(&line, json, out);
	}
}

void plan__print_sites(const struct plan *plan, bool json, GString *out)
{
	ptr_array_for_each (const struct event, event, plan->events)
		print_event(event, json, out);
}
