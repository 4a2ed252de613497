#include "util/resolve/point/erasure.h"

#include "util/resolve/code/cfg.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/die.h"

/* What a block has of a function. */
enum share {
	SHARE_NONE,
	SHARE_COMPUTATION,
	SHARE_SIDE_EFFECT, /* a store or a call */
};

/* Returns an enum share for each block. */
static uint8_t *find_shares(const struct resolver *resolver, const struct cfg *cfg,
			    Dwarf_Die *function)
{
	const struct body *body = cfg->body;
	uint8_t *shares = g_new0(uint8_t, cfg->count);

	die_for_each_range (start, end, function) {
		for (int i = (int)body__find_from(body, start);
		     i < (int)body->instructions->len && body__at(body, i)->address < end; i++) {
			const bool is_side_effect = body__at(body, i)->flow != FLOW_BRANCH &&
						    body__has_effect(resolver, body, i);
			uint8_t *share = &shares[cfg->block_of[i]];

			*share =
				MAX(*share, is_side_effect ? SHARE_SIDE_EFFECT : SHARE_COMPUTATION);
		}
	}
	return shares;
}

/* The failure of an assertion is on no way out, and does not count. */
static bool has_side_effect(const struct cfg *cfg, const uint8_t *shares)
{
	for (int block = 0; block < cfg->count; block++)
		if (shares[block] == SHARE_SIDE_EFFECT &&
		    (cfg->blocks[block].successors.count || cfg->blocks[block].leaves))
			return true;
	return false;
}

/* Whether a path from @start leaves the function before any side effect. */
static bool has_idle_path(const struct cfg *cfg, const uint8_t *shares, int start)
{
	g_autofree bool *is_reached = g_new0(bool, cfg->count);

	is_reached[start] = true;
	for (int at = MAX(cfg->blocks[start].order, 0); at < cfg->reached; at++) {
		const int block = cfg->ordered[at];

		if (!is_reached[block] || shares[block] == SHARE_SIDE_EFFECT)
			continue;
		if (cfg->blocks[block].leaves || (block != start && shares[block] == SHARE_NONE))
			return true;
		edges_for_each (next, cfg->blocks[block].successors)
			is_reached[next] = true;
	}
	return false;
}

/* Stores next to each other become one, and a store that a later one overwrites is dropped. */
static bool only_stores(const struct body *body, Dwarf_Die *function)
{
	die_for_each_range (start, end, function)
		for (int i = (int)body__find_from(body, start);
		     i < (int)body->instructions->len && body__at(body, i)->address < end; i++)
			if (body__at(body, i)->flow != FLOW_NEXT &&
			    body__at(body, i)->flow != FLOW_RETURN)
				return false;
	return true;
}

void erasure__check_function(struct resolver *resolver, struct srcloc *srcloc)
{
	Dwarf_Die origin = die__origin(&srcloc->function);
	const bool is_inlined = srcloc->is_inlined || dwarf_hasattr(&origin, DW_AT_inline);
	/* A method of which no inlined instance is left has no DW_AT_inline. */
	const bool is_plain_method = dwarf_hasattr(&origin, DW_AT_specification) &&
				     !dwarf_hasattr_integrate(&origin, DW_AT_virtuality);
	g_autofree uint8_t *shares = NULL;
	const struct cfg *cfg;
	int block;

	if (srcloc->doubt || (!is_inlined && !is_plain_method))
		return;
	cfg = cfg__of(resolver, body__of(resolver, srcloc));
	shares = find_shares(resolver, cfg, &srcloc->function);
	block = cfg__block_at(cfg, srcloc->address);
	if (!has_side_effect(cfg, shares))
		srcloc__add_doubt(srcloc, DOUBT_NO_EFFECT);
	else if (is_inlined && !srcloc->line && block >= 0 && has_idle_path(cfg, shares, block))
		srcloc__add_doubt(srcloc, DOUBT_IDLE_PATH);
	else if (only_stores(cfg->body, &srcloc->function))
		srcloc__add_doubt(srcloc, DOUBT_ONLY_STORES);
}

bool erasure__is_possible(struct resolver *resolver, struct srcloc *srcloc)
{
	g_autofree uint8_t *shares = NULL;
	const struct cfg *cfg;

	if (!srcloc->has_dwarf || srcloc->doubt || srcloc->is_inlined ||
	    dwarf_hasattr_integrate(&srcloc->function, DW_AT_inline))
		return true;
	if (function__is_unoptimised(&srcloc->function))
		return false;
	/* gcc records that it has inlined a function even if no instance is left. */
	if (!die__is_from_gcc(&srcloc->function))
		return true;
	cfg = cfg__of(resolver, body__of(resolver, srcloc));
	shares = find_shares(resolver, cfg, &srcloc->function);
	return !has_side_effect(cfg, shares);
}

/* The instances with code in a unit. */
struct census {
	struct target *target;
	GHashTable *counts; /* by abstract origin */
};

static int census__add_subprogram(Dwarf_Die *subprogram, void *context)
{
	const struct census *census = context;
	g_autoptr(GArray) instances = array__new(Dwarf_Die);
	uint64_t entry;

	if (!die__entry(subprogram, &entry) || !target__is_code(census->target, entry))
		return DWARF_CB_OK;
	die__list_instances(subprogram, instances);
	array_for_each (Dwarf_Die, instance, instances) {
		void *origin = die__origin(instance).addr;

		g_hash_table_insert(
			census->counts, origin,
			GSIZE_TO_POINTER(
				GPOINTER_TO_SIZE(g_hash_table_lookup(census->counts, origin)) + 1));
	}
	return DWARF_CB_OK;
}

static GHashTable *census__counts_of(struct resolver *resolver, Dwarf_Die *subprogram)
{
	struct census census = { resolver->target,
				 g_hash_table_lookup(resolver->censuses, subprogram->cu) };
	Dwarf_Die unit;

	if (census.counts)
		return census.counts;
	census.counts = arena__table(resolver->scratch);
	g_hash_table_insert(resolver->censuses, subprogram->cu, census.counts);
	dwarf_getfuncs(dwarf_diecu(subprogram, &unit, NULL, NULL), census__add_subprogram, &census,
		       0);
	return census.counts;
}

/* A srcloc of a function that may have several instances. */
struct line_copy {
	const void *origin;
	struct srcloc *srcloc;
};

static int line_copy__compare_lines(const struct line_copy *a, const struct line_copy *b)
{
	return COMPARE(a->origin, b->origin) ?: COMPARE(a->srcloc->line, b->srcloc->line);
}

static int line_copy__compare(const void *left, const void *right)
{
	const struct line_copy *a = left, *b = right;

	return line_copy__compare_lines(a, b)
		       ?: COMPARE(a->srcloc->function.addr, b->srcloc->function.addr);
}

void erasure__check_lines(struct resolver *resolver, GArray *srclocs)
{
	autofree(arena) arena = arena__new();
	GPtrArray *censuses = arena__ptr_array(arena);
	GHashTable *units = arena__table(arena);
	GArray *copies = arena__array(arena, struct line_copy);
	const struct line_copy *all;

	array_for_each (struct srcloc, srcloc, srclocs) {
		Dwarf_Die origin = die__origin(&srcloc->function);

		if (die__same(&origin, &srcloc->function) || srcloc__is_go(resolver, srcloc) ||
		    function__is_unoptimised(&srcloc->subprogram))
			continue;
		array__push(copies, line_copy, origin.addr, srcloc);
		if (g_hash_table_add(units, srcloc->subprogram.cu))
			g_ptr_array_add(censuses, census__counts_of(resolver, &srcloc->subprogram));
	}
	g_array_sort(copies, line_copy__compare);
	all = (const void *)copies->data;
	for (guint first = 0, end; first < copies->len; first = end) {
		size_t instances = 1, expected = 0;

		for (end = first + 1;
		     end < copies->len && !line_copy__compare_lines(&all[first], &all[end]); end++)
			instances += !!line_copy__compare(&all[end - 1], &all[end]);
		ptr_array_for_each (GHashTable, counts, censuses)
			expected +=
				GPOINTER_TO_SIZE(g_hash_table_lookup(counts, all[first].origin));
		if (instances < expected)
			srcloc__add_doubt(all[first].srcloc, DOUBT_ERASED);
	}
}
