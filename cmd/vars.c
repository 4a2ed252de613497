/* -V: the variables at a point. */
#include <string.h>

#include "cmd/actions.h"
#include "cmd/json.h"
#include "cmd/terminal.h"
#include "cmd/tracepoints.h"
#include "util/base/array.h"
#include "util/base/text.h"
#include "util/resolve/listing.h"
#include "util/resolve/search.h"

static void print_json(const struct listed_site *site, const struct listed_variable *variable,
		       const struct options *options, GString *out)
{
	struct json_object *line = json_line__new("variable");

	json__add_text(line, "site", site->point);
	json__add_text(line, "name", variable->name);
	json__add_text(line, "ctype", variable->type);
	json__add_bool(line, "available", variable->availability != UNAVAILABLE);
	if (variable->availability == AVAILABLE_LIVE)
		json__add_bool(line, "live_only", true);
	if (variable->availability == UNAVAILABLE)
		json__add_text(line, "reason", variable->reason);
	if (options->ranges)
		json__add_text(line, "ranges", variable->ranges);
	json_line__finish(line, out);
}

/* Returns NULL for a variable that is not listed. */
static char *make_row(const struct listed_variable *variable, bool with_ranges)
{
	const bool is_available = variable->availability == AVAILABLE;

	if (!with_ranges)
		return is_available ? g_strdup_printf("%s\t%s", variable->type, variable->name)
				    : NULL;
	if (!variable->ranges)
		return is_available ? g_strdup_printf("[%s]\t%s\t%s",
						      variable->is_global ? "EXT" : "VAL",
						      variable->type, variable->name)
				    : NULL;
	return g_strdup_printf("[%s]\t%s\t%s\t@<%s>", is_available ? "VAL" : "INV", variable->type,
			       variable->name, variable->ranges);
}

static int compare_rows(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void print_line(GString *out, const char *before, const char *text, const char *after)
{
	g_string_append(out, before);
	text__append_safe(out, text, strlen(text), "\t");
	g_string_append_printf(out, "%s\n", after);
}

static void print_site(const struct listed_site *site, const struct options *options, GString *out)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) computed = g_string_new(NULL);

	for (size_t i = 0; i < site->variable_count; i++) {
		const struct listed_variable *variable = &site->variables[i];
		char *row;

		if (!filter__match(options->filter, variable->name))
			continue;
		if (options->json) {
			print_json(site, variable, options, out);
			continue;
		}
		row = make_row(variable, options->ranges);
		if (row)
			g_ptr_array_add(rows, row);
		if (variable->availability == AVAILABLE_LIVE)
			g_string_append_printf(computed, " %s", variable->name);
	}
	if (options->json)
		return;
	print_line(out, "\t@<", site->point, ">");
	g_ptr_array_sort(rows, compare_rows);
	ptr_array_for_each (const char, row, rows)
		print_line(out, "\t\t", row, "");
	if (!rows->len)
		g_string_append(out, "\t\t(No matched variables)\n");
	if (computed->len)
		log__note(&options->log, "At %s, --trace can also compute:%s", site->point,
			  computed->str);
}

static struct error *list_fields(const struct run *run, GPtrArray *answers)
{
	g_ptr_array_set_free_func(answers, (GDestroyNotify)g_array_unref);
	array_for_each (const struct spec, spec, run->options->specs) {
		if (spec->point.kind != POINT_TRACEPOINT || spec->target.kind == TARGET_BINARY)
			return error__new(
				ERROR_USAGE,
				"-V lists tracepoints apart from other points, and without -x. "
				"A marker is written %%PROVIDER:NAME.");
		g_ptr_array_add(answers, array__new(struct listed_site));
		TRY(tracepoints__list_fields(spec->point.name, run->plan,
					     answers->pdata[answers->len - 1]));
	}
	return NULL;
}

static struct error *list_variables(const struct run *run, GPtrArray *answers)
{
	const struct options *options = run->options;

	g_ptr_array_set_size(answers, 0);
	array_for_each (const struct spec, spec, options->specs)
		if (spec->point.kind == POINT_TRACEPOINT)
			return list_fields(run, answers);
	return resolve__list_variables(run->targets,
				       (const struct spec *)(void *)options->specs->data,
				       options->specs->len, &options->resolve_options,
				       options->externs, options->arena, answers);
}

struct error *action__vars(struct run *run)
{
	const struct options *options = run->options;
	struct spec *specs = (struct spec *)(void *)options->specs->data;
	g_autoptr(GPtrArray) answers = g_ptr_array_new();
	g_autoptr(GString) out = g_string_new(NULL);
	struct error *err = list_variables(run, answers);

	if (err && search__retarget(run->targets, &specs->point, &options->resolve_options,
				    options->arena, &specs->target)) {
		error__free(err);
		err = list_variables(run, answers);
	}
	if (err)
		return err;
	for (guint i = 0; i < answers->len; i++) {
		const GArray *sites = answers->pdata[i];

		if (!options->json)
			print_line(out, "Available variables at ", specs[i].point.echo, "");
		array_for_each (const struct listed_site, site, sites)
			print_site(site, options, out);
	}
	terminal__page(out);
	return NULL;
}
