/* -F: lists the functions that take a probe, each spelt so that -a takes it back. */
#include <string.h>

#include "cmd/actions.h"
#include "cmd/json.h"
#include "cmd/terminal.h"
#include "util/base/array.h"
#include "util/base/text.h"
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
	g_ptr_array_sort(names, compare_names);
	return NULL;
}

static void print_name(const GString *name, bool json, GString *out)
{
	if (json) {
		struct json_object *line = json_line__new("function");

		json__add_text(line, "name", name->str);
		json_line__finish(line, out);
	} else {
		text__append_safe(out, name->str, name->len, "");
		g_string_append_c(out, '\n');
	}
}

struct error *action__funcs(struct run *run)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GString) spelt = g_string_new(NULL);
	const char *previous = "";
	struct target *target;

	TRY(targets__get(run->targets, &run->options->target, &target));
	TRY(collect(target, run->options, names));
	ptr_array_for_each (const char, name, names) {
		if (!strcmp(name, previous))
			continue;
		spec__append_function(g_string_truncate(spelt, 0), name);
		print_name(spelt, run->options->json, out);
		previous = name;
	}
	terminal__page(out);
	return NULL;
}
