#include "util/resolve/code/result_width.h"

#include "util/resolve/code/body.h"

enum {
	CALLEE_DEPTH = 2
};

struct widths {
	bool has_wide, has_narrow;
};

/* The register @number, as it is before the instruction @index. */
struct use {
	int index;
	unsigned int number;
};

static void add_widths(struct resolver *resolver, const struct body *body, int depth,
		       struct widths *widths);

static void add_callee(struct resolver *resolver, const struct instruction *call, int depth,
		       struct widths *widths)
{
	if (depth && call->destination)
		add_widths(resolver, body__around(resolver, call->destination), depth - 1, widths);
}

/* Goes back from each return, through copies, to the instructions that make the result. */
static void add_widths(struct resolver *resolver, const struct body *body, int depth,
		       struct widths *widths)
{
	const unsigned int result = resolver->arch->result;
	g_autofree uint64_t *seen = g_new0(uint64_t, body->instructions->len);
	g_autoptr(GArray) uses = array__new(struct use);
	g_autoptr(GArray) before = array__new(int);

	for (int i = 0; i < (int)body->instructions->len; i++)
		if (body__at(body, i)->flow == FLOW_RETURN)
			array__push(uses, use, i, result);
		else if (body__at(body, i)->flow == FLOW_JUMP &&
			 body__is_tail_call(resolver, body, i))
			add_callee(resolver, body__at(body, i), depth, widths);
	for (guint next = 0; next < uses->len; next++) {
		const struct use use = g_array_index(uses, struct use, next);
		const uint64_t bit = UINT64_C(1) << use.number;

		body__push_predecessors(body, use.index, g_array_set_size(before, 0));
		array_for_each (const int, index, before) {
			const struct instruction *at = body__at(body, *index);

			if (seen[*index] & bit)
				continue;
			seen[*index] |= bit;
			if (at->flow == FLOW_CALL && use.number == result)
				add_callee(resolver, at, depth, widths);
			else if (!(at->written & bit))
				array__push(uses, use, *index, use.number);
			else if (at->move.kind == MOVES_SUM && !at->move.offset)
				array__push(uses, use, *index, at->move.base);
			else if (at->width)
				*(at->width == 64 ? &widths->has_wide : &widths->has_narrow) = true;
		}
	}
}

bool result__is_wide(struct resolver *resolver, const struct srcloc *srcloc)
{
	struct widths widths = { 0 };

	add_widths(resolver, body__of(resolver, srcloc), CALLEE_DEPTH, &widths);
	return widths.has_wide && !widths.has_narrow;
}
