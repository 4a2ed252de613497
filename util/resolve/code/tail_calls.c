/*
 * The functions that a call can pass through form a graph, whose edges are jumps. A probe on a jump
 * says where the call has gone, so that a call which longjmp has left is not ended by the next
 * return in its frame. An edge that takes no such probe counts as taken from the start.
 */
#include "util/resolve/code/tail_calls.h"

#include "util/resolve/code/callers.h"
#include "util/resolve/dwarf/die.h"

enum {
	MOST_FUNCTIONS_FOLLOWED = 256,
	/*
	 * Unrelated calls pay for probes after calls through pointers, so those stay in proportion.
	 */
	INDIRECT_RESUMES = 64,
	RESUMES_PER_PEER = 4,
	FILE_SHIFT = 48, /* in a function's ID, above its address */
};

struct jump_edge {
	uint64_t address;
	enum {
		EDGE_RETURN,
		EDGE_PROBED,
		EDGE_UNPROBED
	} kind;
	GPtrArray *to; /* of struct jump_node */
	bool escapes; /* it may lead to code that is not followed */
	bool leaves_file;
	struct shared_exit *shared; /* made on first use */
};

struct jump_node {
	struct resolver *resolver;
	const struct body *body;
	uint64_t id;
	GArray *edges; /* NULL until they are needed */
};

static struct jump_node *jump_node__of(struct resolver *resolver, const struct body *body)
{
	struct jump_node *node = g_hash_table_lookup(resolver->tail_nodes, body);

	if (node)
		return node;
	node = arena__struct(resolver->scratch, jump_node, resolver, body,
			     (uint64_t)resolver->identity->number << FILE_SHIFT | body->entry);
	g_hash_table_insert(resolver->tail_nodes, (void *)body, node);
	return node;
}

static struct jump_edge *add_edge(struct jump_node *node, uint64_t address, int kind)
{
	const struct jump_edge edge = { address, kind, arena__ptr_array(node->resolver->scratch) };

	return &g_array_index(g_array_append_val(node->edges, edge), struct jump_edge,
			      node->edges->len - 1);
}

static bool starts_instruction(const struct body *body, uint64_t address)
{
	const int index = body__find(body, address);

	return index >= 0 && body__at(body, index)->address == address;
}

static void lead_to(const struct jump_node *node, struct jump_edge *edge,
		    struct code_address callee)
{
	const bool is_other_file = callee.resolver != node->resolver;
	const struct body *body;

	edge->leaves_file |= is_other_file;
	if (is_other_file && !node->resolver->options->traced_files) {
		edge->escapes = true;
		return;
	}
	body = body__around(callee.resolver, callee.address);
	if (body->entry && starts_instruction(body, callee.address) &&
	    (callee.address == body->entry || body__is_reliable(callee.resolver, body)))
		g_ptr_array_add(edge->to, jump_node__of(callee.resolver, body));
	else
		edge->escapes = true;
}

static void add_jump(struct jump_node *node, int index, bool is_reliable)
{
	const struct instruction *jump = body__at(node->body, index);
	g_autoptr(GArray) callees = array__new(struct code_address);
	/* The entry's probe and one on the same instruction would fire in no certain order. */
	const bool is_probed = is_reliable && jump->flow == FLOW_JUMP && jump->takes_uprobe &&
			       jump->address != node->body->entry &&
			       frame__is_bare(node->resolver, jump->address);
	struct jump_edge *edge =
		add_edge(node, jump->address, is_probed ? EDGE_PROBED : EDGE_UNPROBED);

	edge->escapes = !imports__follow(node->resolver, node->body, index, callees);
	/* It may be a switch after all. */
	if (edge->escapes && body__may_switch(node->resolver, node->body, index))
		edge->kind = EDGE_UNPROBED;
	array_for_each (const struct code_address, callee, callees)
		lead_to(node, edge, *callee);
}

/* Hand-written code runs on into the next function, perhaps through some padding. */
static void add_fall_through(struct jump_node *node, const struct instruction *last)
{
	struct jump_edge *edge = add_edge(node, last->address, EDGE_UNPROBED);
	uint64_t next = last->address + last->length;
	struct instruction padding;

	while (body__around(node->resolver, next)->entry != next &&
	       instruction__decode(node->resolver, next, &padding) && padding.is_padding)
		next += padding.length;
	lead_to(node, edge, (struct code_address){ node->resolver, next });
}

/* Marks what runs after the entry by direct jumps alone. The caller frees the result. */
static bool *find_reached(const struct body *body, bool *is_sure)
{
	g_autoptr(GArray) stack = array__new(int);
	bool *is_reached = g_new0(bool, body->instructions->len);
	const int first = body__find(body, body->entry);

	g_array_append_val(stack, first);
	while (stack->len) {
		const int index = g_array_index(stack, int, stack->len - 1);
		const struct instruction *instruction = body__at(body, index);

		g_array_set_size(stack, stack->len - 1);
		if (is_reached[index])
			continue;
		/* Data has put the decoder out of step. */
		if (instruction__jumps(instruction) &&
		    body__find(body, instruction->destination) >= 0 &&
		    !starts_instruction(body, instruction->destination)) {
			*is_sure = false;
			continue;
		}
		is_reached[index] = true;
		body__push_successors(body, index, stack);
	}
	return is_reached;
}

static bool runs_on(const struct body *body, int index)
{
	const enum flow flow = body__at(body, index)->flow;

	if ((flow != FLOW_NEXT && flow != FLOW_BRANCH) || body__falls_into(body, index + 1))
		return false;
	/* Padding follows a call that does not return. */
	while (body__at(body, index)->is_padding && body__falls_into(body, index))
		index--;
	return body__at(body, index)->flow != FLOW_CALL && !body__is_dead_padding(body, index);
}

static const GArray *jump_node__edges(struct jump_node *node)
{
	const struct body *body = node->body;
	g_autofree bool *is_reached = NULL;
	bool is_reliable, is_sure = body->is_whole;

	if (node->edges)
		return node->edges;
	node->edges = arena__array(node->resolver->scratch, struct jump_edge);
	is_reliable = body__is_reliable(node->resolver, body);
	if (!is_reliable)
		is_reached = find_reached(body, &is_sure);
	for (int i = 0; i < (int)body->instructions->len; i++) {
		const struct instruction *instruction = body__at(body, i);

		if (is_reached && !is_reached[i])
			continue;
		if (instruction->flow == FLOW_RETURN && instruction->takes_uprobe)
			add_edge(node, instruction->address, EDGE_RETURN);
		else if (instruction->flow == FLOW_RETURN)
			is_sure = false;
		else if (instruction__jumps(instruction) &&
			 body__find(body, instruction->destination) < 0 &&
			 (instruction->destination || !is_reliable ||
			  body__is_tail_call(node->resolver, body, i)))
			add_jump(node, i, is_reliable);
		if (runs_on(body, i))
			add_fall_through(node, instruction);
	}
	if (!is_sure)
		add_edge(node, body->entry, EDGE_UNPROBED)->escapes = true;
	return node->edges;
}

/* Some functions, and what their edges do. */
struct closure {
	GPtrArray *nodes;
	bool returns, escapes, leaves_file;
};

/* Adds all that the nodes so far lead to, by all edges or only by those without a probe. */
static void closure__extend(struct closure *closure, bool passes_probes)
{
	for (guint i = 0; i < closure->nodes->len; i++) {
		array_for_each (const struct jump_edge, edge,
				jump_node__edges(closure->nodes->pdata[i])) {
			if (!passes_probes && edge->kind != EDGE_UNPROBED)
				continue;
			closure->returns |= edge->kind == EDGE_RETURN;
			closure->escapes |= edge->escapes;
			closure->leaves_file |= edge->leaves_file;
			ptr_array_for_each (struct jump_node, next, edge->to) {
				if (g_ptr_array_find(closure->nodes, next, NULL))
					continue;
				if (closure->nodes->len < MOST_FUNCTIONS_FOLLOWED)
					g_ptr_array_add(closure->nodes, next);
				else
					closure->escapes = true;
			}
		}
	}
}

/* Says that a call in @node is in one of @nodes next, or in what follows those with no probe. */
static struct shared_exit *describe_next(const struct jump_node *node, GPtrArray *nodes,
					 bool escapes)
{
	struct arena *arena = node->resolver->arena;
	struct closure closure = { nodes, .escapes = escapes };
	struct shared_exit *shared = arena__make(arena, struct shared_exit, 1);
	uint64_t *next;

	closure__extend(&closure, false);
	next = arena__make(arena, uint64_t, nodes->len);
	for (guint i = 0; i < nodes->len; i++)
		next[i] = ((const struct jump_node *)nodes->pdata[i])->id;
	*shared = (struct shared_exit){ 0, node->id, next, nodes->len,
					.may_escape = closure.escapes };
	return shared;
}

static void add_ends(const struct closure *closure, GArray *ends)
{
	ptr_array_for_each (const struct jump_node, node, closure->nodes) {
		array_for_each (struct jump_edge, edge, node->edges) {
			struct call_end end = { { node->resolver, edge->address },
						edge->kind == EDGE_RETURN ? SITE_EXIT
									  : SITE_TAIL_CALL };

			if (edge->kind == EDGE_UNPROBED)
				continue;
			if (!edge->shared) {
				g_autoptr(GPtrArray) next = g_ptr_array_copy(edge->to, NULL, NULL);

				edge->shared = describe_next(node, next, edge->escapes);
			}
			end.shared = edge->shared;
			g_array_append_val(ends, end);
		}
	}
}

static bool has_only_returns(struct jump_node *node)
{
	array_for_each (const struct jump_edge, edge, jump_node__edges(node))
		if (edge->kind != EDGE_RETURN)
			return false;
	return true;
}

static bool may_be_hand_written(const struct srcloc *entry)
{
	Dwarf_Die function = entry->function;

	return !entry->has_dwarf || die__language(&function) == LANGUAGE_OTHER;
}

/* Returns whether the resumes alone see every call end. */
static bool add_resumes(struct resolver *resolver, const struct body *body, size_t indirect_limit,
			GArray *ends)
{
	g_autoptr(GArray) resumes = array__new(struct code_address);
	const bool are_all = callers__find_resumes(resolver, body, indirect_limit, resumes);
	struct shared_exit *shared = arena__make(resolver->arena, struct shared_exit, 1);

	array_for_each (const struct code_address, resume, resumes)
		array__push(ends, call_end, *resume, SITE_EXIT, shared);
	return are_all;
}

const char *call_ends__find(struct resolver *resolver, const struct srcloc *entry, size_t peers,
			    struct call_ends *ret)
{
	const struct body *body = body__of(resolver, entry);
	g_autoptr(GPtrArray) reached = g_ptr_array_new(), first = g_ptr_array_new();
	struct closure closure = { reached };
	struct jump_node *node;

	if (!body->entry || !starts_instruction(body, body->entry))
		return "its instructions cannot be decoded";
	node = jump_node__of(resolver, body);
	g_ptr_array_add(reached, node);
	closure__extend(&closure, true);
	/*
	 * The callers are fewer than those of a library's function, and no other can stand in for
	 * it.
	 */
	if ((closure.escapes || closure.leaves_file) &&
	    add_resumes(resolver, body,
			closure.escapes ? INDIRECT_RESUMES + RESUMES_PER_PEER * peers : 0,
			ret->ends)) {
		ret->at_entry = describe_next(node, first, true);
		return NULL;
	}
	if (!closure.escapes)
		g_array_set_size(ret->ends, 0);
	if (closure.escapes && !closure.returns && !ret->ends->len)
		return closure.leaves_file && !resolver->options->traced_files
			       ? "it jumps into another file, where a probe would slow every process down unless -p or a command narrows the run"
			       : "it ends by jumping through a pointer, and no call of it was found";
	if (closure.escapes)
		log__verbose(
			resolver->options->log,
			"%s may end in a jump that no probe follows. Such a call is timed if one of %u known callers made it.",
			entry->name ?: resolver__name_address(resolver, entry->address),
			ret->ends->len);
	add_ends(&closure, ret->ends);
	if (has_only_returns(node) &&
	    !(may_be_hand_written(entry) && callers__enter_midway(resolver, body)))
		return NULL;
	g_ptr_array_add(first, node);
	ret->at_entry = describe_next(node, first, false);
	return NULL;
}
