/*
 * Splits a body into basic blocks, with edges for jump tables and none after a call that never
 * returns. Dominators are found by iteration, as by Cooper, Harvey and Kennedy.
 */
#include "util/resolve/code/cfg.h"

#include "util/resolve/code/jump_table.h"
#include "util/resolve/code/noreturn.h"

/* An edge between instructions, and later between blocks. */
struct edge {
	int from, to;
};

struct cfg_builder {
	struct resolver *resolver;
	struct cfg *cfg;
	const struct body *body;
	GArray *edges;
	GArray *blind_jumps; /* of int: switches whose tables were not found */
	bool *is_landing, *runs_on, *leaves; /* for each instruction */
};

static void add_jump(struct cfg_builder *builder, int index)
{
	const struct body *body = builder->body;
	const struct instruction *jump = body__at(body, index);
	const int landing = body__find(body, jump->destination);
	g_autoptr(GArray) cases = NULL;

	if (landing >= 0) {
		array__push(builder->edges, edge, index, landing);
		return;
	}
	cases = array__new(int);
	if (jump->destination || !jump_table__read(builder->resolver, body, index, cases)) {
		builder->leaves[index] = true;
		if (body__may_switch(builder->resolver, body, index))
			g_array_append_val(builder->blind_jumps, index);
	}
	array_for_each (const int, to, cases)
		array__push(builder->edges, edge, index, *to);
}

/* Only where something else explains the code after a call is it worth asking about the callee. */
static bool runs_on(const struct cfg_builder *builder, int index)
{
	const struct body *body = builder->body;

	return body__falls_into(body, index + 1) &&
	       !(body__at(body, index)->flow == FLOW_CALL &&
		 (builder->is_landing[index + 1] || body__at(body, index + 1)->is_padding) &&
		 call__never_returns(builder->resolver, body, index));
}

/* A switch without a table may lead to any code that nothing else leads to. */
static void add_blind_edges(struct cfg_builder *builder, int entry)
{
	bool is_reached = false;

	for (int i = 0; i < (int)builder->body->instructions->len; i++) {
		const struct instruction *instruction = body__at(builder->body, i);

		is_reached = (is_reached && builder->runs_on[i - 1]) || builder->is_landing[i] ||
			     i == entry;
		if (is_reached || instruction->is_padding || instruction->flow == FLOW_TRAP)
			continue;
		is_reached = builder->is_landing[i] = true;
		array_for_each (const int, jump, builder->blind_jumps)
			array__push(builder->edges, edge, *jump, i);
		builder->cfg->is_complete &= !builder->blind_jumps->len;
	}
}

static void split_blocks(struct cfg_builder *builder, int entry)
{
	struct cfg *cfg = builder->cfg;
	const int count = (int)builder->body->instructions->len;

	for (int i = 0; i < count; i++) {
		cfg->count += !i || i == entry || builder->is_landing[i] ||
			      !builder->runs_on[i - 1] ||
			      body__at(builder->body, i - 1)->flow == FLOW_BRANCH;
		cfg->block_of[i] = cfg->count - 1;
	}
	cfg->blocks = arena__make(builder->resolver->scratch, struct block, cfg->count);
	for (int i = 0; i < count; i++) {
		struct block *block = &cfg->blocks[cfg->block_of[i]];

		if (!i || cfg->block_of[i - 1] != cfg->block_of[i])
			*block = (struct block){ i, .order = -1, -1, -1, -1, -1 };
		block->last = i;
		block->leaves |= builder->leaves[i];
	}
	cfg->entry = entry < 0 ? -1 : cfg->block_of[entry];
}

static int edge__compare(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to);
}

static void link_blocks(struct cfg_builder *builder)
{
	struct cfg *cfg = builder->cfg;
	GArray *edges = builder->edges;
	int *successors, *predecessors;

	for (int i = 0; i < cfg->count; i++) {
		const int last = cfg->blocks[i].last;

		if (builder->runs_on[last] &&
		    (builder->is_landing[cfg->blocks[i].first] ||
		     (i && builder->runs_on[cfg->blocks[i].first - 1]) || i == cfg->entry))
			array__push(edges, edge, last, last + 1);
	}
	array_for_each (struct edge, edge, edges)
		*edge = (struct edge){ cfg->block_of[edge->from], cfg->block_of[edge->to] };
	g_array_sort(edges, edge__compare);
	/* One more, so that a graph without edges has no null pointer to add to. */
	successors = arena__make(builder->resolver->scratch, int, 2 * (size_t)edges->len + 1);
	predecessors = successors + edges->len;
	array_for_each (const struct edge, edge, edges) {
		struct edges *own = &cfg->blocks[edge->from].successors;

		if (own->count && successors[-1] == edge->to)
			continue;
		own->blocks = own->blocks ?: successors;
		own->count++;
		*successors++ = edge->to;
		cfg->blocks[edge->to].predecessors.count++;
	}
	for (int i = 0; i < cfg->count; i++)
		cfg->blocks[i].predecessors.blocks = predecessors +=
			cfg->blocks[i].predecessors.count;
	for (int i = cfg->count; i--;)
		edges_for_each (to, cfg->blocks[i].successors)
			*(int *)--cfg->blocks[to].predecessors.blocks = i;
}

/* The graph, or its reverse, below a root whose number is the count of blocks. */
struct rooted_graph {
	const struct cfg *cfg;
	bool is_reversed;
	int *ordered, *order, *parent;
	int reached;
};

static struct edges edges_of(const struct cfg *cfg, int block, bool is_reversed)
{
	return is_reversed ? cfg->blocks[block].predecessors : cfg->blocks[block].successors;
}

static bool is_below_root(const struct rooted_graph *graph, int block)
{
	const struct block *own = &graph->cfg->blocks[block];

	return graph->is_reversed ? own->leaves || !own->successors.count
				  : block == graph->cfg->entry;
}

/* Numbers the blocks in postorder. */
static void rooted_graph__walk(struct rooted_graph *graph)
{
	const int count = graph->cfg->count;
	g_autofree int *stack = g_new(int, count), *visited = g_new0(int, count);

	for (int start = 0; start < count; start++) {
		int depth = 0;

		if (visited[start] || !is_below_root(graph, start))
			continue;
		visited[stack[depth++] = start] = 1;
		while (depth) {
			const int block = stack[depth - 1];
			const struct edges edges = edges_of(graph->cfg, block, graph->is_reversed);
			const int at = visited[block]++ - 1;

			if (at == edges.count)
				graph->ordered[graph->order[block] = graph->reached++] =
					stack[--depth];
			else if (!visited[edges.blocks[at]])
				visited[stack[depth++] = edges.blocks[at]] = 1;
		}
	}
	graph->order[count] = graph->reached;
}

static int rooted_graph__meet(const struct rooted_graph *graph, int a, int b)
{
	while (a != b)
		if (graph->order[a] < graph->order[b])
			a = graph->parent[a];
		else
			b = graph->parent[b];
	return a;
}

static void find_dominators(struct cfg *cfg, bool is_reversed)
{
	const int root = cfg->count;
	g_autofree int *room = g_new(int, 3 * ((size_t)root + 1));
	struct rooted_graph graph = { cfg, is_reversed, room, room + root + 1,
				      room + 2 * (root + 1L) };

	for (int i = 0; i < root; i++)
		graph.parent[i] = -1;
	rooted_graph__walk(&graph);
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (int at = graph.reached; at--;) {
			const int block = graph.ordered[at];
			int parent = is_below_root(&graph, block) ? root : -1;

			edges_for_each (from, edges_of(cfg, block, !is_reversed))
				if (graph.parent[from] >= 0)
					parent = parent < 0
							 ? from
							 : rooted_graph__meet(&graph, from, parent);
			has_changed |= parent != graph.parent[block];
			graph.parent[block] = parent;
		}
	}
	for (int at = graph.reached; at--;) {
		const int block = graph.ordered[at];
		const int parent = graph.parent[block] == root ? -1 : graph.parent[block];

		if (is_reversed) {
			cfg->blocks[block].post_dominator = parent;
			continue;
		}
		cfg->blocks[block].dominator = parent;
		cfg->blocks[block].order = cfg->reached;
		cfg->ordered[cfg->reached++] = block;
	}
}

/* An outer loop's header comes first in the order, so the inner ones overwrite what it set. */
static void find_loops(struct cfg *cfg)
{
	g_autofree int *pending = g_new(int, cfg->count + 1);

	for (int at = 0; at < cfg->reached; at++) {
		const int header = cfg->ordered[at], outer = cfg->blocks[header].loop;
		int count = 0;

		for (pending[count++] = header; count--;) {
			const int block = pending[count];

			edges_for_each (from, cfg->blocks[block].predecessors) {
				if (cfg->blocks[from].order < at ||
				    cfg->blocks[from].loop == header ||
				    (block == header && !cfg__dominates(cfg, header, from)))
					continue;
				cfg->blocks[header].loop = cfg->blocks[from].loop = header;
				cfg->blocks[header].outer_loop = outer;
				if (from != header)
					pending[count++] = from;
			}
		}
	}
}

static struct cfg *cfg__new(struct resolver *resolver, const struct body *body)
{
	const int count = (int)body->instructions->len, entry = body__find(body, body->entry);
	g_autoptr(GArray) edges = array__new(struct edge);
	g_autoptr(GArray) blind_jumps = array__new(int);
	g_autofree bool *flags = g_new0(bool, 3 * (size_t)count + 1);
	struct cfg *cfg = arena__struct(resolver->scratch, cfg, body,
					.block_of = arena__make(resolver->scratch, int, count),
					.is_complete = body->is_whole && entry >= 0);
	struct cfg_builder builder = { resolver,    cfg,   body,	  edges,
				       blind_jumps, flags, flags + count, flags + 2L * count };

	for (int i = 0; i < count; i++) {
		builder.leaves[i] = body__at(body, i)->flow == FLOW_RETURN;
		if (instruction__jumps(body__at(body, i)))
			add_jump(&builder, i);
	}
	array_for_each (const struct edge, edge, edges)
		builder.is_landing[edge->to] = true;
	for (int i = 0; i < count; i++)
		builder.runs_on[i] = runs_on(&builder, i);
	add_blind_edges(&builder, entry);
	split_blocks(&builder, entry);
	link_blocks(&builder);
	cfg->ordered = arena__make(resolver->scratch, int, cfg->count);
	find_dominators(cfg, false);
	find_dominators(cfg, true);
	find_loops(cfg);
	return cfg;
}

const struct cfg *cfg__of(struct resolver *resolver, const struct body *body)
{
	struct cfg *cfg = g_hash_table_lookup(resolver->cfgs, body);

	if (!cfg)
		g_hash_table_insert(resolver->cfgs, (void *)body, cfg = cfg__new(resolver, body));
	return cfg;
}

int cfg__block_at(const struct cfg *cfg, uint64_t address)
{
	const int index = body__find(cfg->body, address);

	return index < 0 ? -1 : cfg->block_of[index];
}

bool cfg__dominates(const struct cfg *cfg, int dominator, int block)
{
	while (block >= 0 && cfg->blocks[block].order > cfg->blocks[dominator].order)
		block = cfg->blocks[block].dominator;
	return block == dominator;
}

bool cfg__post_dominates(const struct cfg *cfg, int post_dominator, int block)
{
	while (block >= 0 && block != post_dominator)
		block = cfg->blocks[block].post_dominator;
	return block >= 0;
}

bool cfg__loop_holds(const struct cfg *cfg, int header, int block)
{
	int loop = cfg->blocks[block].loop;

	while (loop >= 0 && loop != header)
		loop = cfg->blocks[loop].outer_loop;
	return loop >= 0;
}

/* Whether every way on from @start meets @goal before it ends or comes back to @start. */
static bool always_meets(const struct cfg *cfg, int start, int goal, bool is_reversed)
{
	g_autofree bool *is_seen = g_new0(bool, cfg->count);
	g_autofree int *pending = g_new(int, cfg->count);
	int count = 0;

	for (pending[count++] = start; count--;) {
		const int block = pending[count];
		const struct edges edges = edges_of(cfg, block, is_reversed);

		if (!edges.count || (is_reversed ? block == cfg->entry : cfg->blocks[block].leaves))
			return false;
		edges_for_each (next, edges) {
			if (next == start)
				return false;
			if (next != goal && !is_seen[next])
				is_seen[pending[count++] = next] = true;
		}
	}
	return true;
}

bool cfg__runs_as_often(const struct cfg *cfg, int earlier, int later)
{
	return earlier == later || (always_meets(cfg, earlier, later, false) &&
				    always_meets(cfg, later, earlier, true));
}
