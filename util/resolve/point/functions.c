#include "util/resolve/point/functions.h"

#include <string.h>

#include "util/base/glob.h"
#include "util/base/suggest.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/point/instances.h"
#include "util/resolve/point/names.h"
#include "util/resolve/point/repeats.h"

/* How what a pattern matches has to be checked before a query gets it. */
enum purpose {
	FOR_NAME,
	FOR_QUALIFIED_NAME,
	FOR_CLONES, /* NAME.isra.0 and the like */
	FOR_ALIAS, /* the inlined copies of the function that the name is an alias of */
};

struct request {
	struct copies *copies;
	const char *glob;
	enum purpose purpose;
	Dwarf_Die origin; /* FOR_ALIAS */
};

/* The patterns of one pass over a table, and for each a GArray of the requests that wait on it. */
struct pass {
	struct name_set *names;
	GPtrArray *requests;
};

static struct pass pass__new(void)
{
	return (struct pass){ name_set__new(),
			      g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref) };
}

static void pass__exit(struct pass *pass)
{
	name_set__free(pass->names);
	g_ptr_array_unref(pass->requests);
}

#define auto_pass __attribute__((cleanup(pass__exit))) struct pass

static void pass__add(struct pass *pass, const char *pattern, struct request request)
{
	const uint32_t index = name_set__add(pass->names, pattern);

	if (index == pass->requests->len)
		g_ptr_array_add(pass->requests, array__new(struct request));
	g_array_append_val(pass->requests->pdata[index], request);
}

static bool wants_function(struct resolver *resolver, const struct request *request,
			   struct function_match *match)
{
	struct symbol symbol;
	uint64_t entry;

	if (request->purpose == FOR_ALIAS)
		return die__origin(&match->die).addr == request->origin.addr;
	if (request->purpose == FOR_NAME || name__matches_function(request->glob, &match->die))
		return true;
	/* gcc gives a static function no linkage name, but its symbol has the parameters. */
	return die__same(&match->die, &match->host) && die__entry(&match->die, &entry) &&
	       target__symbol_at(resolver->target, entry, &symbol) &&
	       name__matches_symbol(request->glob, symbol.name);
}

static struct error *search_dwarf(struct resolver *resolver, const struct pass *pass,
				  Dwarf_Die *home)
{
	g_autoptr(GArray) matches = array__new(struct function_match);
	struct error *err = pass->requests->len ? target__need_dwarf(resolver->target) : NULL;

	if (!pass->requests->len || error__dismiss(&err, ERROR_NO_DEBUG))
		return NULL;
	TRY(err ?: target__match_functions(resolver->target, pass->names, home, matches));
	array_for_each (struct function_match, match, matches) {
		const GArray *requests = pass->requests->pdata[match->pattern];

		array_for_each (const struct request, request, requests)
			if (wants_function(resolver, request, match))
				copies__add_function(request->copies, match,
						     request->purpose == FOR_ALIAS);
	}
	return NULL;
}

static bool wants_symbol(const struct request *request, const struct symbol *symbol)
{
	if (symbol->kind == SYMBOL_DATA)
		return false;
	if (request->purpose == FOR_QUALIFIED_NAME)
		return name__matches_symbol(request->glob, symbol->name);
	return request->purpose == FOR_NAME || symbol__is_clone(symbol->name) ||
	       (request->copies->query->symbols_suffice && strstr(symbol->name, ".part."));
}

static struct error *search_symbols(struct resolver *resolver, const struct pass *pass)
{
	g_autoptr(GArray) matches = array__new(struct symbol_match);

	if (pass->requests->len)
		TRY(target__match_code_symbols(resolver->target, pass->names, matches));
	array_for_each (const struct symbol_match, match, matches) {
		const GArray *requests = pass->requests->pdata[match->pattern];

		array_for_each (const struct request, request, requests)
			if (wants_symbol(request, &match->symbol))
				copies__add_symbol(request->copies, &match->symbol);
	}
	return NULL;
}

static void request_qualified(struct copies *copies, const char *name, struct pass *functions,
			      struct pass *symbols)
{
	const struct request request = { copies, name, FOR_QUALIFIED_NAME };
	g_autofree char *word = name__last_word(name);
	g_autofree char *mangled = name__mangled_glob(word);

	if (functions)
		pass__add(functions, word, request);
	pass__add(symbols, mangled, request);
}

static void request_clones(struct copies *copies, struct pass *symbols)
{
	const char *name = copies->query->point->name;
	g_autofree char *clones = g_strconcat(name, ".*", NULL);

	pass__add(symbols, clones, (struct request){ copies, name, FOR_CLONES });
}

static void request_by_name(struct copies *copies, struct pass *functions, struct pass *symbols)
{
	const char *name = copies->query->point->name;
	const struct request request = { copies, name, FOR_NAME };

	if (!copies->resolver->in_kernel && name__is_qualified(name)) {
		request_qualified(copies, name, functions, symbols);
		return;
	}
	pass__add(symbols, name, request);
	if (copies->query->symbols_suffice)
		request_clones(copies, symbols);
	else if (!strchr(name, '@'))
		pass__add(functions, name, request);
}

/* The slower searches, for the few names that the first pass leaves open. */
static void request_the_rest(struct copies *copies, struct pass *functions, struct pass *symbols)
{
	const char *name = copies->query->point->name;

	array_for_each (Dwarf_Die, origin, copies->aliased) {
		g_autofree char *real_name = glob__escape(dwarf_diename(origin));

		pass__add(functions, real_name,
			  (struct request){ copies, name, FOR_ALIAS, *origin });
	}
	if (copies->has_dwarf || copies->query->symbols_suffice || name__is_qualified(name))
		return;
	request_clones(copies, symbols);
	if (!copies->resolver->in_kernel && !copies->query->places->len)
		request_qualified(copies, name, NULL, symbols);
}

static struct error *search(struct resolver *resolver, GPtrArray *all, Dwarf_Die *home,
			    void (*request)(struct copies *, struct pass *, struct pass *))
{
	auto_pass functions = pass__new();
	auto_pass symbols = pass__new();

	ptr_array_for_each (struct copies, copies, all)
		request(copies, &functions, &symbols);
	TRY(search_dwarf(resolver, &functions, home));
	return search_symbols(resolver, &symbols);
}

static bool lacks_answer(const GArray *queries)
{
	array_for_each (const struct function_query, query, queries)
		if (!query->places->len)
			return true;
	return false;
}

struct error *functions__find(struct resolver *resolver, GArray *queries, Dwarf_Die *home)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)copies__free);

	array_for_each (struct function_query, query, queries)
		g_ptr_array_add(all, copies__new(resolver, query));
	do {
		TRY(search(resolver, all, home, request_by_name));
		TRY(search(resolver, all, home, request_the_rest));
	} while (lacks_answer(queries) && target__read_all_symbols(resolver->target));
	ptr_array_for_each (struct copies, copies, all)
		TRY(copies__finish(copies));
	repeats__add(resolver, queries);
	return NULL;
}

struct nearby_names {
	struct suggestions *suggestions;
	const char *wanted;
	bool is_data;
};

static void offer_symbol(const struct symbol *symbol, void *context)
{
	struct nearby_names *nearby = context;
	g_autofree char *demangled = symbol__demangle(symbol->name, false);
	g_autofree char *word = demangled ? name__last_word(demangled) : NULL;

	if (symbol->kind == SYMBOL_DATA) {
		nearby->is_data |= !strcmp(symbol->name, nearby->wanted);
		return;
	}
	suggestions__offer(nearby->suggestions, demangled ?: symbol->name);
	if (word)
		suggestions__offer(nearby->suggestions, word);
}

struct error *functions__not_found(struct resolver *resolver, const struct point *point)
{
	const struct target_identity *target = resolver->identity;
	g_autofree char *name = glob__unescape(point->name);
	autofree(suggestions) suggestions = suggestions__new(name);
	struct nearby_names nearby = { suggestions, name };
	struct error *err = resolver__has_dwarf(resolver)
				    ? resolver__no_point(resolver, point)
				    : error__new(ERROR_NOT_FOUND, "Failed to find symbol %s in %s",
						 name, target->name);

	error__free(target__for_each_symbol(resolver->target, offer_symbol, &nearby));
	if (nearby.is_data)
		return error__hint(
			err, "%s is a variable. Name it as an argument of a probe on a function.",
			name);
	if (!resolver->in_kernel && !glob__is_wild(point->name) &&
	    target__imports(resolver->target, point->name))
		return error__hint(
			err, "%s takes %s from a library. Name that with -x, such as -x libc.",
			target->name, name);
	if (point->file)
		err = error__hint(err, "Only functions from a file that ends in %s count.",
				  point->file);
	return error__hint(suggestions__hint(suggestions, err), "-F lists the functions%s.",
			   target->kind == TARGET_KERNEL
				   ? "; for a module's or a program's, put -m or -x first"
				   : "");
}
