#include "util/resolve/search.h"

#include <string.h>

#include "util/base/glob.h"
#include "util/base/source_path.h"
#include "util/resolve/point/functions.h"
#include "util/resolve/point/points.h"
#include "util/target/find/traced_files.h"
#include "util/target/procfs/kallsyms.h"
#include "util/target/procfs/running.h"
#include "util/target/symtab.h"

struct module_search {
	struct arena *arena;
	struct name_set *names;
	GPtrArray *modules; /* for each of @names, a GArray of struct target_spec */
	GArray *indexes;
};

/* kallsyms lists one module after another, and BPF programs as if they were some. */
static bool note_symbol(const struct kallsyms_line *line, void *context)
{
	const struct module_search *search = context;
	g_autofree char *function = NULL;

	if (!line->module || !strchr("tTwW", line->type) || !symtab__is_real_name(line->name))
		return true;
	function = g_strndup(line->name, strcspn(line->name, "."));
	g_array_set_size(search->indexes, 0);
	name_set__match(search->names, &(struct name){ function }, search->indexes);
	if (strcmp(function, line->name) != 0 && !search->indexes->len)
		name_set__match(search->names, &(struct name){ line->name }, search->indexes);
	array_for_each (const uint32_t, index, search->indexes) {
		GArray *modules = search->modules->pdata[*index];

		if ((!modules->len ||
		     strcmp(g_array_index(modules, struct target_spec, modules->len - 1).name,
			    line->module) != 0) &&
		    running__has_module(line->module))
			array__push(modules, target_spec, TARGET_MODULE,
				    arena__strdup(search->arena, line->module));
	}
	return true;
}

void search__modules(struct target *kernel, const GPtrArray *points, struct arena *arena,
		     GPtrArray *found)
{
	autofree(arena) scratch = arena__new();
	autofree(name_set) names = name_set__new();
	g_autoptr(GArray) loaded = running__modules();
	struct module_search search = { arena, names, arena__ptr_array(scratch),
					arena__array(scratch, uint32_t) };
	uint32_t *indexes = arena__make(scratch, uint32_t, points->len);
	autofree(seq_file) symbols = NULL;

	if (loaded && loaded->len)
		error__free(target__open_module_symbols(kernel, &symbols));
	if (!symbols)
		return;
	for (guint i = 0; i < points->len; i++) {
		indexes[i] = name_set__add(names, ((const struct point *)points->pdata[i])->name);
		if (indexes[i] == search.modules->len)
			g_ptr_array_add(search.modules, arena__array(scratch, struct target_spec));
	}
	kallsyms__visit(symbols, note_symbol, &search);
	for (guint i = 0; i < points->len; i++) {
		const GArray *modules = search.modules->pdata[indexes[i]];

		g_array_append_vals(found->pdata[i], modules->data, modules->len);
	}
}

static bool has_function(struct target *target, const struct point *point,
			 const struct resolve_options *options)
{
	autofree(arena) arena = arena__new();
	struct resolve_options quiet = *options;
	autofree(resolver) resolver = resolver__new(target, &quiet, arena);
	GArray *queries = arena__array(arena, struct function_query);
	GArray *srclocs = arena__array(arena, struct srcloc);
	struct error *err;

	quiet.log = NULL;
	array__push(queries, function_query, point, false, srclocs);
	err = functions__find(resolver, queries, NULL);
	/* It has the name, but nothing to probe, which is for the resolver to say. */
	if (error__dismiss(&err, ERROR_NO_POINT))
		return !glob__is_wild(point->name);
	error__free(err);
	return srclocs->len;
}

static bool exports(struct target *target, const struct point *point)
{
	g_autoptr(GArray) symbols = array__new(struct symbol);

	target__list_exported(target, point->name, 0, symbols);
	return symbols->len;
}

/*
 * What a library keeps to itself counts only with @is_thorough: the loader has a malloc() of its
 * own. That also spares reading the debug data of every library.
 */
static bool file_has_function(const struct traced_file *file, const struct point *point,
			      const struct resolve_options *options, bool is_thorough)
{
	struct target *target = traced_files__open(options->traced_files, file);

	return target && (is_thorough || file->is_program || exports(target, point)) &&
	       has_function(target, point, options);
}

void search__traced_files(const struct point *point, const struct resolve_options *options,
			  GArray *found)
{
	if (!options->traced_files)
		return;
	for (int is_thorough = glob__is_wild(point->name); is_thorough <= 1 && !found->len;
	     is_thorough++)
		array_for_each (const struct traced_file, file,
				traced_files__list(options->traced_files))
			if (file_has_function(file, point, options, is_thorough))
				g_array_append_val(found, file->spec);
}

char *search__describe_namesake(const struct spec *spec, const struct resolve_options *options)
{
	if (!spec->target.is_implied || spec->point.kind != POINT_FUNCTION ||
	    !options->traced_files)
		return NULL;
	array_for_each (const struct traced_file, file, traced_files__list(options->traced_files))
		if (file_has_function(file, &spec->point, options, false))
			return g_strdup_printf("%s means the kernel's function. For the one in %s, "
					       "put -x %s before it.",
					       spec->point.text, source_path__last_part(file->name),
					       file->name);
	return NULL;
}

static struct error *name_places(struct error *err, const struct resolve_options *options)
{
	const char *program = NULL;
	size_t others = 0;

	if (!options->traced_files)
		return error__hint(err, "Looked in the kernel and in the loaded modules' symbols.");
	array_for_each (const struct traced_file, file, traced_files__list(options->traced_files))
		if (file->is_program && !program)
			program = file->name;
		else
			others++;
	if (!program)
		return error__hint(err, "Looked in the kernel and in the loaded modules' symbols. "
					"No followed process runs a program now.");
	return error__hint(err,
			   "Looked in the kernel, in the loaded modules' symbols, and in %s and "
			   "the %zu other file%s that it runs with.",
			   program, others, others == 1 ? "" : "s");
}

struct error *search__not_found(struct resolver *kernel, const struct point *point)
{
	g_autoptr(GArray) queries = array__new(struct function_query);
	g_autoptr(GArray) srclocs = array__new(struct srcloc);

	/* This time it is an error if the kernel has only inlined instances. */
	array__push(queries, function_query, point, false, srclocs);
	return name_places(functions__find(kernel, queries, NULL)
				   ?: spec__find_srclocs(kernel, &(struct spec){ .point = *point },
							 g_array_set_size(srclocs, 0)),
			   kernel->options);
}

bool search__retarget(struct targets *targets, const struct point *point,
		      const struct resolve_options *options, struct arena *arena,
		      struct target_spec *target)
{
	g_autoptr(GPtrArray) points = g_ptr_array_new(), found = g_ptr_array_new();
	g_autoptr(GArray) modules = array__new(struct target_spec);
	struct target *kernel = NULL;

	if (!target->is_implied || point->kind != POINT_FUNCTION || !point->name)
		return false;
	error__free(targets__get(targets, target, &kernel));
	if (!kernel || has_function(kernel, point, options))
		return false;
	g_ptr_array_add(points, (void *)point);
	g_ptr_array_add(found, modules);
	search__modules(kernel, points, arena, found);
	if (!modules->len)
		return false;
	*target = g_array_index(modules, struct target_spec, 0);
	if (modules->len > 1)
		log__note(options->log, "%u modules have %s. This is %s; -m names another.",
			  modules->len, point->name, target->name);
	return true;
}
