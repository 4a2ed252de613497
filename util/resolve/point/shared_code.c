/*
 * Linkers fold identical code, gcc and LLVM merge identical functions, and IFUNCs pick the same
 * implementations. Each leaves several symbols at one address, but so does a plain alias. What
 * tells them apart is whether the source defines a function of the other name.
 */
#include "util/resolve/point/shared_code.h"

#include <string.h>

#include "util/base/glob.h"
#include "util/resolve/code/body.h"
#include "util/resolve/code/imports.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/point/names.h"

/* The out-of-line code that holds some of the srclocs. */
struct shared_code {
	uint64_t address;
	GArray *symbols; /* those that start there */
	GPtrArray *functions; /* the names of the source's functions that are known to run it */
	GPtrArray *ifuncs; /* of struct symbol: those that may pick it */
	bool is_stand_in; /* what gcc has left of a merged function: a jump, or a copy */
};

struct icf_finder {
	struct resolver *resolver;
	struct arena *arena;
	GHashTable *codes; /* by address */
	GHashTable *units; /* what list_merged() gave for each that it has read */
	GHashTable *merged; /* by address, the names of those that gcc sent there */
	struct name_set *unsettled; /* names that only a search of all units can settle */
};

static void add_name(GPtrArray *names, const char *name)
{
	if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
		g_ptr_array_add(names, (void *)name);
}

/*
 * The same for all symbols of one function: its clones, and the variants of a constructor. Rust's
 * instances differ only in a hash, which therefore stays.
 */
static const char *source_name(struct arena *arena, const char *symbol)
{
	const char *hash = symbol__is_mangled(symbol) ? g_strrstr(symbol, "17h") : NULL;
	const char *dot = strchr(hash ?: symbol, '.');
	char *bare = arena__adopt(arena, dot ? g_strndup(symbol, dot - symbol) : g_strdup(symbol));
	const char *name = arena__adopt(arena, symbol__demangle(bare, true)) ?: bare;

	return hash && strcspn(hash, ".") == strlen("17h0123456789abcdefE")
		       ? arena__printf(arena, "%s::%.17s", name, hash + 2)
		       : name;
}

static bool has_hash(const char *name)
{
	const char *last = g_strrstr(name, "::h");

	return last && strlen(last) == strlen("::h0123456789abcdef") &&
	       !last[3 + strspn(last + 3, "0123456789abcdef")];
}

/* Where the code at @address goes, if it is no more than a jump. */
static uint64_t follow_thunk(struct resolver *resolver, uint64_t address)
{
	struct instruction first;

	return instruction__decode(resolver, address, &first) && first.flow == FLOW_JUMP
		       ? first.destination ?: address
		       : address;
}

static void note_merged(struct icf_finder *finder, uint64_t address, Dwarf_Die *function)
{
	const struct die_names names = die__names(function);
	GPtrArray *merged = g_hash_table_lookup(finder->merged, GSIZE_TO_POINTER(address));

	if (!merged)
		g_hash_table_insert(finder->merged, GSIZE_TO_POINTER(address),
				    merged = arena__ptr_array(finder->arena));
	add_name(merged, source_name(finder->arena, names.linkage_name ?: names.name));
}

/* gcc's -fipa-icf leaves the definition of a merged function in the debug data, without code. */
static bool lacks_code(Dwarf_Die *function)
{
	return dwarf_tag(function) == DW_TAG_subprogram && !dwarf_hasattr(function, DW_AT_low_pc) &&
	       !dwarf_hasattr(function, DW_AT_ranges) && !dwarf_hasattr(function, DW_AT_inline) &&
	       !dwarf_hasattr(function, DW_AT_declaration) && dwarf_diename(function);
}

/* A definition that gcc has merged with another, though its symbol does not say with which. */
struct merged_function {
	Dwarf_Die die;
	uint64_t copy; /* of the other's code, at its symbol; 0 if it has no symbol */
};

/*
 * Its symbol is an alias of the one that stays. If its address may be compared, it is a jump there,
 * or that jump inlined: a copy.
 */
static void follow_symbols(struct icf_finder *finder, Dwarf_Die *function, GArray *unmatched)
{
	enum {
		MOST_NAMESAKES = 8
	};
	const struct die_names names = die__names(function);
	uint64_t addresses[MOST_NAMESAKES];
	const size_t count =
		target__find_symbols(finder->resolver->target, names.linkage_name ?: names.name,
				     addresses, MOST_NAMESAKES);

	for (size_t i = 0; i < count; i++) {
		note_merged(finder, addresses[i], function);
		note_merged(finder, follow_thunk(finder->resolver, addresses[i]), function);
		if (!target__function_at(finder->resolver->target, addresses[i], &(Dwarf_Die){ 0 }))
			array__push(unmatched, merged_function, *function, addresses[i]);
	}
	if (!count)
		array__push(unmatched, merged_function, *function);
}

/* An operand that counts from the instruction differs in its bytes. */
static bool is_same_instruction(struct resolver *resolver, const struct instruction *a,
				const struct instruction *b)
{
	size_t size;

	if (a->flow != b->flow || (a->flow == FLOW_CALL && a->destination != b->destination))
		return false;
	return a->flow != FLOW_NEXT ||
	       (a->formed.kind != FORMS_NOTHING && a->formed.offset == b->formed.offset) ||
	       (a->length == b->length &&
		!memcmp(target__bytes(resolver->target, a->address, &size),
			target__bytes(resolver->target, b->address, &size), a->length));
}

static const struct instruction *next_unpadded(const struct body *body, int *index)
{
	while (*index < (int)body->instructions->len)
		if (!body__at(body, (*index)++)->is_padding)
			return body__at(body, *index - 1);
	return NULL;
}

static bool have_same_instructions(struct resolver *resolver, uint64_t one, uint64_t other)
{
	const struct body *a = body__around(resolver, one), *b = body__around(resolver, other);

	for (int i = 0, j = 0;;) {
		const struct instruction *from_a = next_unpadded(a, &i),
					 *from_b = next_unpadded(b, &j);

		if (!from_a || !from_b)
			return i && !from_a && !from_b;
		if (!is_same_instruction(resolver, from_a, from_b))
			return false;
	}
}

/* Whether two functions have results, parameters and outermost variables of the same types. */
static bool have_same_types(Dwarf_Die a, Dwarf_Die b)
{
	bool a_ended = false, b_ended = false;

	for (bool is_first = true; !a_ended && !b_ended; is_first = false) {
		Dwarf_Die a_type = { 0 }, b_type = { 0 };

		die__reference(&a, DW_AT_type, &a_type);
		die__reference(&b, DW_AT_type, &b_type);
		if (dwarf_tag(&a) != dwarf_tag(&b) || !die__same(&a_type, &b_type))
			return false;
		a_ended = is_first ? dwarf_child(&a, &a) : dwarf_siblingof(&a, &a);
		b_ended = is_first ? dwarf_child(&b, &b) : dwarf_siblingof(&b, &b);
	}
	return a_ended == b_ended;
}

/* Reads the unit of @die once. Returns its struct merged_function. */
static const GArray *list_merged(struct icf_finder *finder, Dwarf_Die *die)
{
	GArray *unmatched = g_hash_table_lookup(finder->units, die->cu);
	Dwarf_Die unit;

	if (unmatched)
		return unmatched;
	unmatched = arena__array(finder->arena, struct merged_function);
	g_hash_table_insert(finder->units, die->cu, unmatched);
	die_for_each_child (child, dwarf_diecu(die, &unit, NULL, NULL))
		if (lacks_code(child))
			follow_symbols(finder, child, unmatched);
	return unmatched;
}

/* Whether the code at @address, which no entry of the debug data covers, is a merged function's. */
static bool is_stand_in(struct icf_finder *finder, uint64_t address)
{
	Dwarf_Die unit;

	if (!target__unit_at(finder->resolver->target, address, &unit) || !die__is_from_gcc(&unit))
		return false;
	list_merged(finder, &unit);
	return g_hash_table_contains(finder->merged, GSIZE_TO_POINTER(address));
}

static void add_merged(struct icf_finder *finder, struct shared_code *code, Dwarf_Die *subprogram)
{
	const GArray *unmatched = list_merged(finder, subprogram);
	/* Where gcc clones what it has merged, it drops the alias, and only the types tell. */
	const bool is_clone = code->symbols->len &&
			      symbol__is_clone(g_array_index(code->symbols, struct symbol, 0).name);
	const GPtrArray *merged;

	array_for_each (struct merged_function, function, unmatched)
		if (function->copy
			    ? have_same_instructions(finder->resolver, function->copy,
						     code->address)
			    : is_clone && have_same_types(function->die, die__origin(subprogram)))
			note_merged(finder, code->address, &function->die);
	merged = g_hash_table_lookup(finder->merged, GSIZE_TO_POINTER(code->address));
	for (guint i = 0; merged && i < merged->len; i++)
		add_name(code->functions, merged->pdata[i]);
}

/* An assembler describes each alias as a function. */
static bool is_compiled(Dwarf_Die *function)
{
	Dwarf_Die unit;

	return dwarf_srclang(dwarf_diecu(function, &unit, NULL, NULL)) != DW_LANG_Mips_Assembler;
}

/* The usual aliases of open are open64, __libc_open and the like. */
static bool looks_like_alias(const char *alias, const char *name)
{
	if (strlen(alias) <= strlen(name))
		return false;
	if (alias[0] == '_')
		return strstr(alias, name + strspn(name, "_"));
	return g_str_has_prefix(alias, name) && !strcmp(alias + strlen(name), "64");
}

static bool is_likely_alias(const struct shared_code *code, const struct symbol *symbol,
			    bool can_fold)
{
	/* Without such a linker, only gcc merges functions, and only static ones. */
	if (!can_fold && (symbol->is_global || symbol->name[0] == '_'))
		return true;
	array_for_each (const struct symbol, other, code->symbols)
		if (can_fold ? looks_like_alias(symbol->name, other->name) : other->is_global)
			return true;
	return false;
}

/* Without debug data, only the names and the linker tell. */
static void guess_functions(struct icf_finder *finder, struct shared_code *code)
{
	const bool can_fold = target__linker_can_fold(finder->resolver->target);

	array_for_each (const struct symbol, symbol, code->symbols)
		if (!is_likely_alias(code, symbol, can_fold))
			add_name(code->functions, source_name(finder->arena, symbol->name));
}

/*
 * Mangled names stand for functions of their own, and so do all of Rust's, which has no aliases.
 * Returns whether there are other names.
 */
static bool add_evident(struct icf_finder *finder, struct shared_code *code, enum language language)
{
	bool has_others = false;

	array_for_each (const struct symbol, symbol, code->symbols)
		if (symbol__is_mangled(symbol->name) || language == LANGUAGE_RUST)
			add_name(code->functions, source_name(finder->arena, symbol->name));
		else
			has_others = true;
	return has_others;
}

static void examine(struct icf_finder *finder, struct shared_code *code, struct srcloc *srcloc,
		    bool is_among_few)
{
	struct resolver *resolver = finder->resolver;
	const enum language language =
		srcloc->has_dwarf ? die__language(&srcloc->subprogram) : LANGUAGE_OTHER;
	struct die_names names;

	if (!srcloc->has_dwarf &&
	    (!resolver->in_kernel || resolver->options->inlines != INLINES_NONE))
		code->is_stand_in = is_stand_in(finder, code->address);
	if (language == LANGUAGE_GO || (srcloc->has_dwarf && !is_compiled(&srcloc->subprogram)) ||
	    (!srcloc->has_dwarf && resolver->in_kernel))
		return;
	target__functions_starting_at(resolver->target, code->address, code->symbols);
	/* Reading the top of every unit would slow a glob over the kernel by seconds. */
	if (srcloc->has_dwarf && die__is_from_gcc(&srcloc->subprogram) &&
	    (!resolver->in_kernel || is_among_few || code->symbols->len > 1))
		add_merged(finder, code, &srcloc->subprogram);
	if ((code->symbols->len < 2 && !code->functions->len) ||
	    !add_evident(finder, code, language))
		return;
	if (!srcloc->has_dwarf) {
		guess_functions(finder, code);
		return;
	}
	names = die__names(&srcloc->subprogram);
	add_name(code->functions,
		 source_name(finder->arena, names.linkage_name ?: names.name ?: srcloc->name));
	if (code->symbols->len < 2 || !target__linker_can_fold(resolver->target))
		return;
	array_for_each (const struct symbol, symbol, code->symbols) {
		g_autofree char *glob = glob__escape(source_name(finder->arena, symbol->name));

		if (!symbol__is_mangled(symbol->name))
			name_set__add(finder->unsettled, glob);
	}
}

/* The debug data of a function that the linker folded points to the same code, or to none. */
static struct error *search_unsettled(struct icf_finder *finder)
{
	struct target *target = finder->resolver->target;
	g_autoptr(GArray) matches = array__new(struct function_match);
	g_autoptr(GHashTable) defined = g_hash_table_new(g_str_hash, g_str_equal);
	GHashTableIter iterator;
	struct shared_code *code;

	if (!name_set__size(finder->unsettled))
		return NULL;
	TRY(target__match_functions(target, finder->unsettled, NULL, matches));
	array_for_each (struct function_match, match, matches)
		if (die__same(&match->die, &match->subprogram) && is_compiled(&match->die))
			g_hash_table_add(defined,
					 (void *)(match->names.linkage_name ?: match->names.name));
	g_hash_table_iter_init(&iterator, finder->codes);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&code)) {
		array_for_each (const struct symbol, symbol, code->symbols) {
			const char *name = source_name(finder->arena, symbol->name);

			if (g_hash_table_contains(defined, name))
				add_name(code->functions, name);
		}
	}
	return NULL;
}

static void add_ifunc(const struct symbol *symbol, void *context)
{
	struct icf_finder *finder = context;
	g_autoptr(GArray) addresses = NULL;

	if (symbol->kind != SYMBOL_IFUNC)
		return;
	addresses = array__new(uint64_t);
	ifunc__list_implementations(finder->resolver, symbol, addresses);
	array_for_each (const uint64_t, address, addresses) {
		struct shared_code *code =
			g_hash_table_lookup(finder->codes, GSIZE_TO_POINTER(*address));

		if (code)
			g_ptr_array_add(code->ifuncs,
					arena__copy(finder->arena, symbol, sizeof(*symbol)));
	}
}

/* IFUNCs with one resolver are aliases, and go by the name that people know best. */
static void list_other_ifuncs(struct icf_finder *finder, const struct shared_code *code,
			      const char *own, GPtrArray *names)
{
	ptr_array_for_each (const struct symbol, ifunc, code->ifuncs) {
		struct symbol best = *ifunc;
		bool is_own = false;

		ptr_array_for_each (const struct symbol, other, code->ifuncs) {
			if (other->address != ifunc->address)
				continue;
			is_own |= !strcmp(other->name, own);
			if (symbol__is_better_known(other, &best))
				best = *other;
		}
		if (!is_own)
			add_name(names, source_name(finder->arena, best.name));
	}
}

/* A srcloc's name is a symbol's, or else only the last word of one. */
static const char *own_name(struct icf_finder *finder, const struct shared_code *code,
			    const struct srcloc *srcloc)
{
	const char *name = source_name(finder->arena, srcloc->name);
	const char *mangled = srcloc->has_dwarf ? die__names(&srcloc->function).linkage_name : NULL;
	g_autofree char *word = g_strndup(name, strcspn(name, "<"));

	if (g_ptr_array_find_with_equal_func(code->functions, name, g_str_equal, NULL))
		return name;
	if (mangled)
		return source_name(finder->arena, mangled);
	ptr_array_for_each (const char, function, code->functions) {
		g_autofree char *last = name__last_word(function);

		if (!strcmp(last, word))
			return function;
	}
	/* It was asked for by an alias. */
	return code->functions->pdata[0];
}

static void set_sharers(struct icf_finder *finder, const struct shared_code *code,
			struct srcloc *srcloc)
{
	struct arena *arena = finder->resolver->arena;
	g_autoptr(GPtrArray) names = NULL;
	const char **sharers;

	if (code->is_stand_in)
		srcloc__add_doubt(srcloc, DOUBT_FOLDED);
	if (code->functions->len < 2 && !srcloc->is_ifunc_target)
		return;
	names = g_ptr_array_new();
	if (srcloc->is_ifunc_target) {
		list_other_ifuncs(finder, code, srcloc->name, names);
	} else {
		const char *own = own_name(finder, code, srcloc);

		ptr_array_for_each (const char, name, code->functions)
			if (strcmp(name, own) != 0)
				add_name(names, name);
	}
	if (!names->len)
		return;
	srcloc->sharers = sharers = arena__make(arena, const char *, names->len + 1);
	ptr_array_for_each (const char, name, names)
		*sharers++ = has_hash(name)
				     ? arena__adopt(arena,
						    g_strndup(name, g_strrstr(name, "::h") - name))
				     : arena__strdup(arena, name);
}

/* The same instance may be inlined into each of the folded functions, and is then counted right. */
static struct shared_code *find_code(struct icf_finder *finder, struct srcloc *srcloc,
				     bool is_among_few)
{
	struct symbol symbol = { .address = srcloc->address };
	struct shared_code *code;

	if (srcloc->is_inlined || srcloc->marker || !srcloc->name)
		return NULL;
	if (srcloc->has_dwarf)
		die__entry(&srcloc->subprogram, &symbol.address);
	target__symbol_at(finder->resolver->target, symbol.address, &symbol);
	code = g_hash_table_lookup(finder->codes, GSIZE_TO_POINTER(symbol.address));
	if (code)
		return code;
	code = arena__struct(finder->arena, shared_code, symbol.address,
			     arena__array(finder->arena, struct symbol),
			     arena__ptr_array(finder->arena), arena__ptr_array(finder->arena));
	g_hash_table_insert(finder->codes, GSIZE_TO_POINTER(code->address), code);
	examine(finder, code, srcloc, is_among_few);
	return code;
}

struct error *shared_code__find(struct resolver *resolver, const GPtrArray *answers)
{
	enum {
		FEW_FUNCTIONS = 32
	};
	autofree(arena) arena = arena__new();
	autofree(name_set) unsettled = name_set__new();
	struct icf_finder finder = {
		resolver, arena, arena__table(arena), arena__table(arena), arena__table(arena),
		unsettled
	};
	g_autoptr(GPtrArray) codes = g_ptr_array_new();
	bool has_ifuncs = false;
	guint next = 0;

	ptr_array_for_each (const GArray, srclocs, answers) {
		array_for_each (struct srcloc, srcloc, srclocs) {
			g_ptr_array_add(codes,
					find_code(&finder, srcloc,
						  g_hash_table_size(finder.codes) < FEW_FUNCTIONS));
			has_ifuncs |= srcloc->is_ifunc_target;
		}
	}
	TRY(search_unsettled(&finder));
	if (has_ifuncs)
		TRY(target__for_each_symbol(resolver->target, add_ifunc, &finder));
	ptr_array_for_each (const GArray, srclocs, answers) {
		array_for_each (struct srcloc, srcloc, srclocs) {
			const struct shared_code *code = codes->pdata[next++];

			if (code)
				set_sharers(&finder, code, srcloc);
		}
	}
	return NULL;
}
