/* -F: lists functions, markers or tracepoints, each spelt so that -a or -e takes it back. */
#include <string.h>

#include "cmd/actions.h"
#include "cmd/json.h"
#include "cmd/terminal.h"
#include "cmd/tracepoints.h"
#include "util/base/array.h"
#include "util/base/text.h"
#include "util/target/image.h"
#include "util/target/kernel.h"
#include "util/target/symbols.h"

struct collector {
	struct target *target;
	const struct options *options;
	bool demangles, asks_kernel;
	GPtrArray *names; /* of char */
	GHashTable *old_versions; /* the names that have a version other than the default */
	GArray *default_versions; /* of struct symbol */
};

static bool takes_probe(const struct collector *collector, const struct symbol *symbol)
{
	const enum kprobe_eligibility eligibility =
		collector->asks_kernel
			? target__kprobe_eligibility(collector->target, symbol->address)
			: KERNEL_TAKES_PROBE;

	return eligibility == KERNEL_TAKES_PROBE || eligibility == KERNEL_PATCHED;
}

static void offer(struct collector *collector, const struct symbol *symbol, const char *version)
{
	g_autofree char *demangled =
		collector->demangles ? symbol__demangle(symbol->name, false) : NULL;
	/* A demangled name stands for all its overloads and versions. */
	g_autofree char *made = !demangled && *version ? g_strconcat(symbol->name, version, NULL)
						       : g_steal_pointer(&demangled);
	const char *name = made ? made : symbol->name;

	if (!filter__match(collector->options->filter, name) || !takes_probe(collector, symbol))
		return;
	g_ptr_array_add(collector->names, (char *)name);
	if (made)
		arena__adopt(collector->options->arena, g_steal_pointer(&made));
}

static void visit(const struct symbol *symbol, void *context)
{
	struct collector *collector = context;
	const bool is_default = g_str_has_prefix(symbol->version, "@@");

	if (symbol->kind == SYMBOL_DATA)
		return;
	if (is_default)
		g_array_append_val(collector->default_versions, *symbol);
	else if (*symbol->version)
		g_hash_table_add(collector->old_versions, (char *)symbol->name);
	offer(collector, symbol, is_default ? "" : symbol->version);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static struct error *collect(struct target *target, const struct options *options, GPtrArray *names)
{
	const struct target_identity *identity = target__identity(target);
	const bool is_binary = identity->kind == TARGET_BINARY;
	g_autoptr(GHashTable) old_versions = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) default_versions = array__new(struct symbol);
	struct collector collector = {
		.target = target,
		.options = options,
		.demangles = is_binary ? options->demangle : options->demangle_kernel,
		.asks_kernel = !is_binary && identity->is_running,
		.names = names,
		.old_versions = old_versions,
		.default_versions = default_versions,
	};

	TRY(target__for_each_symbol(target, visit, &collector));
	/* The default version is worth naming only where there are others. */
	array_for_each (const struct symbol, symbol, default_versions)
		if (g_hash_table_contains(old_versions, symbol->name))
			offer(&collector, symbol, symbol->version);
	return NULL;
}

/* Whether @text has a colon other than those of C++'s :: and of a class such as [[:digit:]]. */
static bool has_lone_colon(const char *text)
{
	for (const char *at = text; (at = strchr(at, ':')); at++)
		if (!(at[1] && strchr(":]", at[1])) && !(at > text && strchr(":[", at[-1])))
			return true;
	return false;
}

/* A marker is held against the filter in the filter's own form. The sdt_ may be left out. */
static struct error *collect_markers(struct target *target, const struct options *options,
				     const char *filter, GPtrArray *names)
{
	g_autoptr(GArray) markers = array__new(struct marker);
	const char *sign = *filter == '%' ? "%" : "";
	struct arena *arena = options->arena;

	TRY(target__markers(target, markers));
	array_for_each (const struct marker, marker, markers) {
		const char *full =
			arena__printf(arena, "%%sdt_%s:%s", marker->provider, marker->name);
		const char *alias = has_lone_colon(filter)
					    ? arena__printf(arena, "%s%s:%s", sign,
							    marker->provider, marker->name)
					    : arena__printf(arena, "%%%s", marker->name);

		if (filter__match_either(options->filter, full + !*sign, alias) &&
		    target__is_code(target, marker->address))
			g_ptr_array_add(names, (char *)full);
	}
	return NULL;
}

/* Sorts @names, and prints each once. @type is what JSON calls them. */
static void print_names(GPtrArray *names, const char *type, bool json, GString *out)
{
	g_autoptr(GString) spelt = g_string_new(NULL);
	const bool are_functions = !strcmp(type, "function");
	const char *previous = "";

	g_ptr_array_sort(names, compare_names);
	ptr_array_for_each (const char, name, names) {
		if (!strcmp(name, previous))
			continue;
		previous = name;
		if (are_functions)
			spec__append_function(g_string_truncate(spelt, 0), name);
		else
			g_string_assign(spelt, name);
		if (json) {
			struct json_object *line = json_line__new(type);

			json__add_text(line, "name", spelt->str);
			json_line__finish(line, out);
		} else {
			text__append_safe(out, spelt->str, spelt->len, "");
			g_string_append_c(out, '\n');
		}
	}
}

static struct error *list_in_target(const struct run *run, const char *filter, GString *out)
{
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	g_autoptr(GPtrArray) markers = g_ptr_array_new();
	const struct options *options = run->options;
	struct target *target;

	if (*filter == '%' && options->target.kind != TARGET_BINARY)
		return error__new(ERROR_SPEC,
				  "SDT markers are in programs and libraries: name one with -x.");
	TRY(targets__get(run->targets, &options->target, &target));
	if (*filter == '%' || has_lone_colon(filter))
		TRY(collect_markers(target, options, filter, markers));
	/* Go has a colon in the names of some functions. */
	if (*filter != '%')
		TRY(collect(target, options, functions));
	print_names(markers, "marker", options->json, out);
	print_names(functions, "function", options->json, out);
	return NULL;
}

struct error *action__funcs(struct run *run)
{
	const struct options *options = run->options;
	g_autofree char *filter = filter__text(options->filter);
	g_autoptr(GPtrArray) tracepoints = g_ptr_array_new();
	g_autoptr(GString) out = g_string_new(NULL);

	if (options->target.kind != TARGET_BINARY && *filter != '%' && has_lone_colon(filter))
		TRY(tracepoints__list(options->filter, options->arena, tracepoints));
	else
		TRY(list_in_target(run, filter, out));
	print_names(tracepoints, "tracepoint", options->json, out);
	terminal__page(out);
	return NULL;
}
