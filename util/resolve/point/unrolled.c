#include "util/resolve/point/unrolled.h"

#include "util/resolve/code/body.h"
#include "util/resolve/dwarf/rows.h"
#include "util/resolve/dwarf/views.h"

struct search {
	struct resolver *resolver;
	const struct statement *line;
	struct rows rows;
	GArray *places;
	guint first;
};

static const struct place *place_at(const struct search *search, guint index)
{
	return &g_array_index(search->places, struct place, index);
}

/* Adds a place at @address, unless the round from @start to @end has one. */
static void add_round(struct search *search, uint64_t start, uint64_t address, uint64_t end)
{
	struct place place = search->line->place;

	for (guint i = search->first; i < search->places->len; i++)
		if (place_at(search, i)->address >= start && place_at(search, i)->address < end)
			return;
	place.address = address;
	place.view = VIEW_LAST;
	place.is_entry = false;
	g_array_append_val(search->places, place);
}

static bool is_of_line(const struct search *search, uint64_t address, struct row *row)
{
	Dwarf_Die function = search->line->place.function;

	return rows__covering(&search->rows, address, row) &&
	       row->line == search->line->place.line &&
	       source_path__same(row->file, search->line->file) &&
	       dwarf_haspc(&function, address) > 0;
}

static bool has_effect(const struct body *body, const struct instruction *instruction)
{
	return instruction->writes_memory || instruction->flow == FLOW_CALL ||
	       (instruction->flow == FLOW_JUMP && instruction->destination &&
		body__find(body, instruction->destination) < 0);
}

/* Appends the line's stores and calls in the straight code from @start, and says if that loops. */
static bool list_effects(const struct search *search, uint64_t start, GArray *addresses)
{
	const struct body *body = body__of(search->resolver, &search->line->place);
	struct row row;

	for (int i = body__find(body, start); i >= 0; i++) {
		const struct instruction *at = body__at(body, i);

		if (has_effect(body, at) && is_of_line(search, at->address, &row))
			g_array_append_val(addresses, at->address);
		if (!body__only_follows(body, i + 1))
			return at->flow == FLOW_BRANCH && at->destination <= start;
	}
	return false;
}

/* Splits each loop that does a multiple of what the shortest copy of the line does. */
static void add_by_effects(struct search *search)
{
	const guint end = search->places->len;
	g_autoptr(GArray) effects = array__new(uint64_t);
	guint each = UINT_MAX;

	for (guint i = search->first; i < end; i++) {
		list_effects(search, place_at(search, i)->address, g_array_set_size(effects, 0));
		each = MIN(each, effects->len);
	}
	for (guint i = search->first; i < end && each; i++) {
		if (!list_effects(search, place_at(search, i)->address,
				  g_array_set_size(effects, 0)) ||
		    effects->len % each)
			continue;
		for (guint at = each; at < effects->len; at += each) {
			const uint64_t address = g_array_index(effects, uint64_t, at);

			add_round(search, g_array_index(effects, uint64_t, at - 1) + 1, address,
				  address + 1);
		}
	}
}

/* An entry of a location list. @number is its constant, or what it adds to a register. */
struct round {
	uint64_t start, end, number;
	bool is_constant;
};

static struct round read_round(uint64_t start, uint64_t end, const Dwarf_Op *ops, size_t count)
{
	struct round round = { start, end, .is_constant = count == 2 };

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		const bool has_register = op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;

		round.is_constant &= !has_register;
		if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
			round.number = op->atom - DW_OP_lit0;
		else if (has_register || op->atom == DW_OP_plus_uconst ||
			 (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts))
			round.number = op->number;
	}
	return round;
}

/* What a round has of the line. */
struct share {
	uint64_t address; /* its first instruction, or 0 */
	uint64_t columns; /* a bit for each, modulo 64 */
	bool has_effect;
};

static struct share share_of(const struct search *search, const struct round *round)
{
	const struct body *body = body__of(search->resolver, &search->line->place);
	struct share share = { 0 };
	struct row row;

	for (int i = body__find(body, round->start);
	     i >= 0 && i < (int)body->instructions->len && body__at(body, i)->address < round->end;
	     i++) {
		if (!is_of_line(search, body__at(body, i)->address, &row))
			continue;
		share.address = share.address ?: body__at(body, i)->address;
		share.columns |= 1ULL << row.column % 64;
		share.has_effect |= has_effect(body, body__at(body, i));
	}
	return share;
}

/* Even steps are a loop's rounds if the same piece of the line runs after each. */
static void add_steps(struct search *search, const struct round *rounds, size_t count)
{
	uint64_t columns = UINT64_MAX;

	/* The last constant is mostly the one that ends the loop. */
	count -= rounds->is_constant && !share_of(search, &rounds[count - 1]).has_effect;
	for (size_t i = 0; i < count && columns; i++) {
		const struct share share = share_of(search, &rounds[i]);

		/* The first round of several is often simplified. */
		if (i || count == 2 || !share.address)
			columns &= share.columns;
	}
	for (size_t i = 1; i < count && columns; i++)
		add_round(search, rounds[i].start, share_of(search, &rounds[i]).address,
			  rounds[i].end);
}

/* How many of @rounds follow each other in even steps. */
static size_t count_steps(const struct round *rounds, size_t most)
{
	size_t count = 1;

	while (count < most && rounds[count].start == rounds[count - 1].end &&
	       rounds[count].is_constant == rounds->is_constant &&
	       rounds[1].number != rounds->number &&
	       rounds[count].number - rounds[count - 1].number == rounds[1].number - rounds->number)
		count++;
	return count;
}

/* Constants in a variable of the whole function may as well be the `n++` of a repeated macro. */
static void add_by_counter(struct search *search, Dwarf_Die *variable, bool trusts_constants)
{
	g_autoptr(GArray) rounds = NULL;
	Dwarf_Attribute list;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &list))
		return;
	rounds = array__new(struct round);
	for (struct list_entry entry = { 0 }; list_entry__next(&list, &entry);) {
		const struct round round =
			read_round(entry.start, entry.end, entry.ops, entry.count);

		g_array_append_val(rounds, round);
	}
	for (size_t at = 0; at + 2 < rounds->len; at += MAX(count - 1, 1)) {
		count = count_steps(&g_array_index(rounds, struct round, at), rounds->len - at);
		if (count > 2 &&
		    (trusts_constants || !g_array_index(rounds, struct round, at).is_constant))
			add_steps(search, &g_array_index(rounds, struct round, at), count);
	}
}

static void add_by_counters(struct search *search, Dwarf_Die *scope, int depth)
{
	die_for_each_child (child, scope) {
		const int tag = dwarf_tag(child);

		/* A copy that is inlined into the loop may get the counter as a parameter. */
		if ((tag == DW_TAG_variable &&
		     die__number(child, DW_AT_decl_line) < search->line->place.line) ||
		    (tag == DW_TAG_formal_parameter && search->line->place.is_inlined))
			add_by_counter(search, child,
				       tag == DW_TAG_formal_parameter || depth < DIE_DEPTH_LIMIT);
		else if (tag == DW_TAG_lexical_block && depth)
			add_by_counters(search, child, depth - 1);
	}
}

void unrolled__add_rounds(struct resolver *resolver, const struct statement *line, GArray *places,
			  guint first)
{
	Dwarf_Die function = line->place.function;
	struct search search = { resolver, line, rows__of(&function), places, first };

	if (places->len - first > 1)
		add_by_effects(&search);
	add_by_counters(&search, &function, DIE_DEPTH_LIMIT);
}
