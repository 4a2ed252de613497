/*
 * A call that its statement always makes runs as often as that statement. So where the text has
 * one, and the code has neither a call nor an inlined instance for it, the statement is probed.
 */
#include "util/resolve/point/erased_calls.h"

#include <string.h>

#include "util/base/glob.h"
#include "util/resolve/code/cfg.h"
#include "util/resolve/code/imports.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/point/callers_in_source.h"
#include "util/resolve/point/lines.h"
#include "util/resolve/point/name_lookup.h"
#include "util/resolve/point/region.h"

struct erasure_search {
	struct resolver *resolver;
	struct arena *arena;
	GHashTable *source_ranges; /* by struct calling_file */
	/* Of the function in hand: */
	const struct source_callee *callee;
	GArray *found; /* of struct srcloc */
	bool has_uncertain_calls;
};

static bool is_within(const struct written_call *call, unsigned int line)
{
	return line >= call->first_line && line <= call->last_line;
}

static bool has_instance(const struct source_callee *callee, const struct source_call *call)
{
	array_for_each (struct srcloc, srcloc, callee->query->srclocs)
		if (srcloc->is_inlined &&
		    is_within(call->call, die__number(&srcloc->function, DW_AT_call_line)) &&
		    source_path__same(call->file->path,
				      source_path__last_part(
					      die__file(&srcloc->function, DW_AT_call_file) ?: "")))
			return true;
	return false;
}

/* Whether @call may lead to the function, or to another of its name. */
static bool may_call(const struct erasure_search *search, const struct instruction *call)
{
	struct resolver *resolver = search->resolver;
	const struct got_slot *slot;
	const struct body *body;
	struct symbol symbol;
	int index;

	if (!call->destination)
		return call->flow == FLOW_CALL;
	array_for_each (const struct srcloc, srcloc, search->callee->query->srclocs)
		if (!srcloc->is_inlined && srcloc->address == call->destination)
			return true;
	if (!imports__is_stub(resolver, call->destination))
		return target__symbol_at(resolver->target, call->destination, &symbol) &&
		       symbol.address == call->destination &&
		       strstr(symbol.name, search->callee->word);
	body = body__around(resolver, call->address);
	index = body__find(body, call->address);
	slot = index < 0 ? NULL : imports__slot(resolver, body, index);
	return !slot || !slot->name || strstr(slot->name, search->callee->word);
}

/* What the line table has at the statement of a written call. */
struct line_code {
	bool has_call, has_effect;
	bool has_columns, is_edited;
};

static void line_code__add(struct line_code *code, const struct erasure_search *search,
			   uint64_t start, uint64_t end)
{
	struct instruction at = { .flow = FLOW_NEXT };

	for (; start < end && at.flow != FLOW_JUMP && at.flow != FLOW_RETURN &&
	       instruction__decode(search->resolver, start, &at);
	     start += at.length) {
		code->has_call |= may_call(search, &at);
		code->has_effect |= at.flow == FLOW_CALL || at.flow == FLOW_BRANCH;
	}
}

static struct line_code line_code__of(const struct erasure_search *search,
				      const struct source_call *call, const GArray *source_ranges)
{
	enum {
		NEARBY_LINES = 10,
		LONGEST_ROW = 256 /* bytes, where the next row is not known */
	};
	const unsigned int line = call->call->first_line;
	struct line_code code = { 0 };

	array_for_each (const struct source_range, unit, source_ranges) {
		array_for_each (const struct statement_row, row, unit->rows) {
			const bool has_next =
				row + 1 < row_end && row[1].address - row->address < LONGEST_ROW;

			if (is_within(call->call, row->line))
				line_code__add(&code, search, row->address,
					       has_next ? row[1].address
							: row->address + LONGEST_ROW);
			if (!row->column || row->line + NEARBY_LINES < line ||
			    row->line > line + NEARBY_LINES)
				continue;
			code.has_columns = true;
			code.is_edited |=
				!source__starts_token(call->file->source, row->line, row->column);
		}
	}
	return code;
}

/* Whether @address is the start of an instance. */
static bool is_instance_at(const GArray *srclocs, uint64_t address)
{
	array_for_each (const struct srcloc, srcloc, srclocs)
		if (srcloc->is_inlined && srcloc->address == address)
			return true;
	return false;
}

/* Whether the straight code from @address joins other code, and then calls the function. */
static bool joins_call(const struct erasure_search *search, const struct cfg *cfg, uint64_t address)
{
	enum {
		FARTHEST = 64
	};
	int index = body__find(cfg->body, address);
	bool has_joined = false;

	for (int steps = 0; index >= 0 && steps < FARTHEST; steps++) {
		const struct instruction *at = body__at(cfg->body, index);
		const struct block *block = &cfg->blocks[cfg->block_of[index]];

		if (steps && block->first == index && block->loop == cfg->block_of[index])
			return false;
		has_joined |= cfg->body->first_jumper[index] >= 0;
		if (may_call(search, at) ||
		    is_instance_at(search->callee->query->srclocs, at->address))
			return has_joined;
		if (at->flow != FLOW_JUMP && at->flow != FLOW_NEXT && at->flow != FLOW_CALL)
			return false;
		index = body__find(cfg->body, at->flow == FLOW_JUMP ? at->destination
								    : at->address + at->length);
	}
	return false;
}

/*
 * Equal calls on several paths become one, which has the line of one or of none. A function that
 * is called where it could be inlined is seldom erased there, but for a recursion made into a loop.
 */
static bool may_be_merged(const struct erasure_search *search, const struct srcloc *statement)
{
	const struct body *body = body__of(search->resolver, statement);
	const struct cfg *cfg = cfg__of(search->resolver, body);
	const int block = cfg__block_at(cfg, statement->address);
	bool is_iteration = false;

	array_for_each (struct srcloc, srcloc, search->callee->query->srclocs) {
		if (!die__same(&srcloc->subprogram, &statement->subprogram))
			continue;
		if (srcloc->is_inlined && !die__number(&srcloc->function, DW_AT_call_line))
			return true;
		is_iteration |= !srcloc->is_inlined && block >= 0 && cfg->blocks[block].loop >= 0;
	}
	array_for_each (const struct instruction, call, body->instructions)
		if (!is_iteration && call->destination && may_call(search, call))
			return true;
	return joins_call(search, cfg, statement->address);
}

/* Only with -flto does a compiler see into a C function that another unit defines. */
static bool is_out_of_reach(Dwarf_Die *function, Dwarf_Die *caller)
{
	return dwarf_hasattr(function, DW_AT_declaration) &&
	       die__language(function) == LANGUAGE_C && !die__is_from_lto(caller);
}

static void add_srcloc(struct erasure_search *search, const struct source_call *call,
		       struct srcloc srcloc)
{
	const char *name = search->callee->query->point->name;
	struct overloads overloads = { call->call->form == CALL_PLAIN };

	if (call->namesakes)
		overloads = overloads__at(call->namesakes, name, call->call, &srcloc.function);
	search->has_uncertain_calls |= overloads.matching && overloads.others;
	if (!overloads.matching || overloads.others ||
	    (call->namesakes && is_out_of_reach(&overloads.die, &srcloc.subprogram)) ||
	    function__is_unoptimised(&srcloc.subprogram) || may_be_merged(search, &srcloc))
		return;
	/* It is counted with the function's other calls, unless that may be one of several. */
	if (overloads.matching == 1 && call->namesakes) {
		srcloc.function = overloads.die;
		srcloc.name = dwarf_diename(&overloads.die);
	} else {
		srcloc.name = arena__adopt(search->resolver->arena, glob__unescape(name));
	}
	/* Statements that share an instruction are told apart by their views. */
	srcloc.view = srcloc.line;
	srcloc.line = 0;
	srcloc.is_entry = srcloc.is_inlined = srcloc.stands_for_call = true;
	srcloc.doubt = DOUBT_NO_CODE;
	g_array_append_val(search->found, srcloc);
}

static GArray *source_ranges_of(struct erasure_search *search, const struct calling_file *file)
{
	GArray *source_ranges = g_hash_table_lookup(search->source_ranges, file);

	if (source_ranges)
		return source_ranges;
	error__free(source_ranges__of_file(search->resolver, file->path, &source_ranges));
	source_ranges = arena__own(search->arena, g_array_unref,
				   source_ranges ?: array__new(struct source_range));
	g_hash_table_insert(search->source_ranges, (void *)file, source_ranges);
	return source_ranges;
}

static void add_statement(struct erasure_search *search, const struct source_call *call)
{
	GArray *source_ranges = source_ranges_of(search, call->file);
	const struct line_code code = line_code__of(search, call, source_ranges);
	g_autoptr(GArray) srclocs = array__new(struct srcloc);

	search->has_uncertain_calls |= code.is_edited;
	/* An assertion that is switched off drops its arguments, and leaves only a marker. */
	if (code.has_call || code.is_edited || !code.has_columns ||
	    (call->may_be_dropped && !code.has_effect))
		return;
	source_ranges__find_line(search->resolver, source_ranges, call->call->first_line, srclocs);
	search->has_uncertain_calls |= !srclocs->len;
	array_for_each (const struct srcloc, srcloc, srclocs)
		add_srcloc(search, call, *srcloc);
}

static void add_statements(struct erasure_search *search)
{
	GArray *answer = search->callee->query->srclocs;

	array_for_each (const struct source_call, call, search->callee->calls)
		if (!call->call->is_certain)
			search->has_uncertain_calls = true;
		else if (!has_instance(search->callee, call))
			add_statement(search, call);
	/* For a function that has no code at all, the error says more than a part of its count. */
	if (search->found->len && (answer->len || !search->has_uncertain_calls))
		srclocs__separate(search->resolver, g_array_append_vals(answer, search->found->data,
									search->found->len));
}

void erased_calls__add_srclocs(struct resolver *resolver, const GArray *queries)
{
	autofree(arena) arena = arena__new();
	const GPtrArray *callees = source_callees__find(resolver, queries, arena);
	GHashTable *source_ranges = arena__table(arena);

	ptr_array_for_each (const struct source_callee, callee, callees)
		add_statements(&(struct erasure_search){ resolver, arena, source_ranges, callee,
							 arena__array(arena, struct srcloc) });
}
