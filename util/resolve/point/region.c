/*
 * A run begins where control first meets the region: at one of gcc's markers, or else at an
 * instruction of its own. A data-flow pass over the control-flow graph finds, for each block,
 * whether control comes fresh or within a run. It is fresh at the function's entry, and at the head
 * of each loop that repeats the region.
 *
 * The optimiser moves plain computation about freely, but a store, a call or a branch runs when
 * the source says. So only those effects are proof of a run.
 */
#include "util/resolve/point/region.h"

#include "util/resolve/code/cfg.h"
#include "util/resolve/code/imports.h"
#include "util/resolve/code/loop.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/rows.h"

/* What an instruction is to the region. */
enum {
	ROLE_OWN = 1 << 0,
	ROLE_NO_LINE = 1 << 1,
	ROLE_LATER_LINE = 1 << 2, /* of the same function */
	ROLE_SIBLING = 1 << 3, /* the same source, in another instance */
};

/* How control can arrive. */
enum {
	STATE_FRESH = 1 << 0,
	STATE_RUNNING = 1 << 1,
	STATE_DONE = 1 << 2, /* another statement has begun since */
	STATE_COUNTED = STATE_RUNNING | STATE_DONE,
};

/* What one block has of the region. */
struct piece {
	int first; /* its first instruction, or -1 */
	bool has_effect, has_marker, is_dropped;
	bool starts_other_line;
	bool is_in_loop; /* a header whose loop has some of the region */
	bool restarts; /* and repeats it */
	bool is_rotated; /* but its head lies in the middle of a run */
	uint8_t in, out;
};

/* A marker, or the start of another line, in the order of the code. */
struct step {
	int block;
	uint64_t address;
	unsigned int view;
	const struct srcloc *marker;
	bool is_before_label; /* it ends the block before its address */
	bool is_guessed;
};

struct region {
	struct resolver *resolver;
	const struct region_request *request;
	const struct cfg *cfg;
	Dwarf_Die function;
	struct line_rows rows; /* not read for a call that has markers */
	unsigned int top, bottom; /* the lines that can be the function's */
	bool is_from_gcc, has_effect;
	uint8_t *roles;
	struct piece *pieces;
	GArray *steps;
	GArray *srclocs;
	enum doubt doubt;
};

static const struct instruction *instruction_at(const struct region *region, int index)
{
	return body__at(region->cfg->body, index);
}

static const struct instruction *last_of(const struct region *region, int block)
{
	return instruction_at(region, region->cfg->blocks[block].last);
}

static bool is_own(const struct region *region, int index)
{
	return region->roles[index] & ROLE_OWN;
}

static bool has_effect(const struct region *region, int index)
{
	return body__has_effect(region->resolver, region->cfg->body, index);
}

static bool is_line(const struct region *region)
{
	return region->request->model.line;
}

static bool has_markers(const struct region *region)
{
	return region->steps->len;
}

static void add_doubt(struct region *region, enum doubt doubt)
{
	region->doubt = MAX(region->doubt, doubt);
}

/* Padding and jumps between blocks get the line of whatever is near. Go marks a call by a no-op. */
static bool is_glue(const struct region *region, int index)
{
	const struct instruction *instruction = instruction_at(region, index);

	return !region->request->is_literal &&
	       ((instruction->is_padding &&
		 !srcloc__is_go(region->resolver, &region->request->model)) ||
		(instruction->flow == FLOW_JUMP && !has_effect(region, index)));
}

static void set_roles(struct region *region, uint64_t start, uint64_t end, uint8_t role)
{
	const struct body *body = region->cfg->body;

	for (size_t i = body__find_from(body, start);
	     i < body->instructions->len && body__at(body, i)->address < end; i++)
		region->roles[i] = role;
}

static void set_roles_of(struct region *region, Dwarf_Die *die, uint8_t role)
{
	die_for_each_range (start, end, die)
		set_roles(region, start, end, role);
}

static bool is_in_function(const struct region *region, unsigned int line)
{
	return line >= region->top && line < region->bottom;
}

static void find_line_roles(struct region *region)
{
	const struct line_map *map = region->request->line_map;
	const unsigned int own = region->request->model.line;

	region->rows = map->rows;
	region->top = die__number(&region->function, DW_AT_decl_line);
	region->bottom = line_map__bottom(map, own);
	for (guint i = 0; i < region->cfg->body->instructions->len; i++) {
		if (map->lines[i] == own)
			region->roles[i] = ROLE_OWN;
		else if (!map->lines[i])
			region->roles[i] = ROLE_NO_LINE;
		else if (map->lines[i] > own && is_in_function(region, map->lines[i]))
			region->roles[i] = ROLE_LATER_LINE;
	}
}

static bool has_piece(const struct region *region, int block)
{
	return region->pieces[block].first >= 0 && !region->pieces[block].is_dropped;
}

static void find_pieces(struct region *region)
{
	for (int block = 0; block < region->cfg->count; block++) {
		const struct block *own = &region->cfg->blocks[block];
		struct piece *piece = &region->pieces[block];

		piece->first = -1;
		for (int i = own->last; i >= own->first; i--) {
			if (!is_own(region, i) || is_glue(region, i))
				continue;
			piece->first = i;
			piece->has_effect |= has_effect(region, i);
		}
		region->has_effect |= piece->has_effect;
	}
}

/* The last effect in @block before the instruction @end, or -1. */
static int effect_before(const struct region *region, int block, int end)
{
	while (end-- > region->cfg->blocks[block].first)
		if (has_effect(region, end))
			return end;
	return -1;
}

/* Whether the effect before @index has one of @roles, on some path of at most @depth edges. */
static bool follows_effect_of(const struct region *region, int block, int end, uint8_t roles,
			      int depth)
{
	const int effect = effect_before(region, block, end);

	if (effect >= 0)
		return region->roles[effect] & roles;
	edges_for_each (from, region->cfg->blocks[block].predecessors)
		if (depth && (region->pieces[from].has_marker ||
			      follows_effect_of(region, from, region->cfg->blocks[from].last + 1,
						roles, depth - 1)))
			return true;
	return false;
}

/* Loops */

/* Whether the last statement of the instance @function runs within the loop. */
static bool holds_last_statement(const struct region *region, int header, Dwarf_Die function)
{
	const struct line_rows rows = line_rows__of(&function);
	const char *file = die__file(&function, DW_AT_decl_file);
	const unsigned int top = die__number(&function, DW_AT_decl_line);
	const unsigned int call = die__number(&function, DW_AT_call_line);
	const bool precedes_caller =
		call > top && source_path__same(file, die__file(&function, DW_AT_call_file));
	unsigned int last = 0, last_held = 0;

	/* A statement that needs no instruction may stand at the end of a range. */
	die_for_each_range (start, end, &function) {
		for (size_t i = line_rows__find(&rows, start); i < line_rows__find(&rows, end + 1);
		     i++) {
			const struct line_row row = line_rows__get(&rows, i);
			const int block = cfg__block_at(region->cfg, row.address);

			if (!row.is_statement || (precedes_caller && row.line >= call) ||
			    !source_path__same(row.file, file))
				continue;
			last = MAX(last, row.line);
			if (block >= 0 && cfg__loop_holds(region->cfg, header, block))
				last_held = MAX(last_held, row.line);
		}
	}
	return last_held == last;
}

static bool lies_in(const struct region *region, int header, Dwarf_Die *function)
{
	for (int block = 0; block < region->cfg->count; block++)
		if (cfg__loop_holds(region->cfg, header, block) &&
		    dwarf_haspc(function, last_of(region, block)->address) <= 0)
			return false;
	return true;
}

/*
 * With `while (!poll())`, each return of the instance becomes a jump back or out, so the caller's
 * loop lies within it. Unlike an own loop, that runs to the end of a function with a result.
 */
static bool may_be_callers(const struct region *region, int header)
{
	const uint64_t address = instruction_at(region, region->cfg->blocks[header].first)->address;
	Dwarf_Die function = region->function;
	bool jumps_back = false;

	/* Without markers, a `return` may have no row. But an own loop ends in its test. */
	edges_for_each (from, region->cfg->blocks[header].predecessors)
		jumps_back |= cfg__loop_holds(region->cfg, header, from) &&
			      last_of(region, from)->flow == FLOW_JUMP;
	if (!jumps_back && !has_markers(region))
		return false;
	do
		if (!dwarf_hasattr_integrate(&function, DW_AT_type) ||
		    !holds_last_statement(region, header, function))
			return false;
	while (die__inlined_at(&function, address, &function) &&
	       lies_in(region, header, &function));
	return true;
}

static bool leaves_loop(const struct cfg *cfg, int header, int block)
{
	edges_for_each (next, cfg->blocks[block].successors)
		if (!cfg__loop_holds(cfg, header, next))
			return true;
	return cfg->blocks[block].leaves;
}

static bool has_piece_before(const struct region *region, int header)
{
	for (int block = header; (block = region->cfg->blocks[block].dominator) >= 0;)
		if (region->pieces[block].first >= 0 || region->pieces[block].has_marker)
			return true;
	return false;
}

/* Whether the loop is the region's own, so that its rounds are one run. */
static bool owns_loop(struct region *region, int header)
{
	const struct cfg *cfg = region->cfg;
	bool ends_it = false, has_body = false, is_inside;

	for (int block = 0; block < cfg->count; block++) {
		if (!cfg__loop_holds(cfg, header, block))
			continue;
		ends_it |=
			is_own(region, cfg->blocks[block].last) && leaves_loop(cfg, header, block);
		for (int i = cfg->blocks[block].first; i <= cfg->blocks[block].last; i++) {
			if (region->roles[i] & (ROLE_OWN | ROLE_NO_LINE) || !has_effect(region, i))
				continue;
			if (!(region->roles[i] & ROLE_LATER_LINE))
				return false;
			has_body = true;
		}
	}
	if (!ends_it)
		return false;
	is_inside = has_piece_before(region, header);
	/* A line with a loop has no one count: gcov would give its rounds. */
	if (!is_inside || is_line(region))
		add_doubt(region, DOUBT_LOOP);
	return is_inside || (is_line(region) ? !has_body : !may_be_callers(region, header));
}

static bool ends_foreign(const struct region *region, int block)
{
	const int effect = effect_before(region, block, region->cfg->blocks[block].last + 1);

	return effect >= 0 && !is_own(region, effect) && !(region->roles[effect] & ROLE_NO_LINE);
}

static bool is_rotated(const struct region *region, int header)
{
	const struct cfg *cfg = region->cfg;

	edges_for_each (from, cfg->blocks[header].predecessors)
		if (from == header ||
		    !follows_effect_of(region, from, cfg->blocks[from].last + 1, ROLE_OWN, 1))
			return false;
	for (int block = 0; block < cfg->count && region->pieces[header].has_effect; block++)
		if (cfg->blocks[block].loop == header && ends_foreign(region, block))
			return true;
	return false;
}

static void classify_loops(struct region *region)
{
	const struct cfg *cfg = region->cfg;

	for (int block = 0; block < cfg->count; block++) {
		if (region->pieces[block].first < 0 && !region->pieces[block].has_marker)
			continue;
		for (int loop = cfg->blocks[block].loop;
		     loop >= 0 && !region->pieces[loop].is_in_loop;
		     loop = cfg->blocks[loop].outer_loop) {
			region->pieces[loop].is_in_loop = true;
			region->pieces[loop].restarts = !owns_loop(region, loop);
			region->pieces[loop].is_rotated = region->pieces[loop].restarts &&
							  !has_markers(region) &&
							  is_rotated(region, loop);
		}
	}
}

/* The innermost loop that repeats the region at @block, or -1. */
static int repeating_loop(const struct region *region, int block)
{
	int loop = region->cfg->blocks[block].loop;

	while (loop >= 0 && !region->pieces[loop].restarts)
		loop = region->cfg->blocks[loop].outer_loop;
	return loop;
}

/* Markers */

static bool is_join(const struct cfg *cfg, int block)
{
	return cfg->blocks[block].predecessors.count + (block == cfg->entry) > 1;
}

/* The block that runs on into @block, or -1. */
static int block_before(const struct region *region, int block)
{
	edges_for_each (from, region->cfg->blocks[block].predecessors)
		if (from == block - 1 && last_of(region, from)->flow != FLOW_JUMP)
			return from;
	return -1;
}

static bool ends_in_own_branch(const struct region *region, int block)
{
	return is_own(region, region->cfg->blocks[block].last) &&
	       last_of(region, block)->flow == FLOW_BRANCH;
}

/*
 * Columns show nesting. A statement that a shallower one follows ends a branch, and one that a
 * deeper one follows comes before a loop.
 */
static bool is_before_by_columns(const struct region *region, const struct step *step, bool is_loop)
{
	const struct line_rows *rows = &region->rows;
	const size_t first = line_rows__find(rows, step->address) + step->view;
	struct line_row own, row;

	if (!is_line(region) || first >= rows->count)
		return false;
	own = line_rows__get(rows, first);
	for (size_t i = first + 1;
	     i < rows->count && (row = line_rows__get(rows, i)).address == step->address; i++) {
		if (!row.is_statement || row.line == own.line ||
		    !is_in_function(region, row.line) ||
		    !source_path__same(row.file, region->request->line_map->file) ||
		    row.line == line_rows__line(rows, i - 1))
			continue;
		if (is_loop ? row.column > own.column : row.column < own.column)
			return true;
	}
	return false;
}

/* A marker at a label may end the block before it, and then those who jump there do not pass it. */
static bool is_before_label(const struct region *region, struct step *step, int before)
{
	const struct cfg *cfg = region->cfg;
	const struct piece *piece = &region->pieces[step->block];
	const bool is_loop = cfg->blocks[step->block].loop == step->block;

	/* A run that has begun elsewhere jumps in. */
	edges_for_each (from, cfg->blocks[step->block].predecessors)
		if (!is_loop && piece->first >= 0 && from != before &&
		    ((ends_in_own_branch(region, from) && !ends_in_own_branch(region, before)) ||
		     (region->pieces[from].has_marker && !region->pieces[from].has_effect)))
			return true;
	if (piece->has_effect)
		return false;
	if ((piece->first >= 0) != (region->pieces[before].first >= 0))
		return piece->first < 0;
	step->is_guessed = true;
	return is_before_by_columns(region, step, is_loop);
}

static void place_marker(const struct region *region, struct step *step)
{
	const struct cfg *cfg = region->cfg;
	const struct block *block = &cfg->blocks[step->block];
	const int before = block_before(region, step->block);

	if (!is_join(cfg, step->block) ||
	    instruction_at(region, block->first)->address != step->address)
		return;
	step->is_before_label =
		(block->loop == step->block && !region->pieces[step->block].restarts) ||
		(before >= 0 && is_before_label(region, step, before));
	if (step->is_before_label && before >= 0 && last_of(region, before)->flow != FLOW_BRANCH &&
	    !cfg__dominates(cfg, step->block, before))
		step->block = before;
}

static int step__compare(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return COMPARE(a->block, b->block) ?: COMPARE(a->address, b->address) ?: COMPARE(a->view, b->view);
}

/* A macro's statements all have its position, so only another line between two parts their runs. */
static void add_other_lines(struct region *region)
{
	const GArray *starts = line_map__starts(region->request->line_map);

	array_for_each (const struct line_start, start, starts) {
		if (start->line == region->request->model.line ||
		    !is_in_function(region, start->line))
			continue;
		array__push(region->steps, step, start->block, start->address, start->view);
		region->pieces[start->block].starts_other_line = true;
	}
}

static void list_steps(struct region *region)
{
	array_for_each (const struct srcloc, marker, region->request->markers) {
		const int block = cfg__block_at(region->cfg, marker->address);

		if (block < 0)
			continue;
		array__push(region->steps, step, block, marker->address, marker->view, marker);
		region->pieces[block].has_marker = true;
	}
}

static void place_markers(struct region *region)
{
	const guint count = region->steps->len;

	array_for_each (struct step, step, region->steps)
		place_marker(region, step);
	for (int block = 0; block < region->cfg->count; block++)
		region->pieces[block].has_marker = false;
	array_for_each (struct step, step, region->steps)
		region->pieces[step->block].has_marker = true;
	if (is_line(region) && count > 1)
		add_other_lines(region);
	g_array_sort(region->steps, step__compare);
}

/* The flow of runs */

static struct step *first_step(const struct region *region, int block)
{
	struct step *steps = (struct step *)(void *)region->steps->data;

	return steps + BISECT(at, region->steps->len, steps[at].block < block);
}

static bool is_step_of(const struct region *region, const struct step *step, int block)
{
	return step < (struct step *)(void *)region->steps->data + region->steps->len &&
	       step->block == block;
}

static uint8_t pass_step(const struct step *step, uint8_t state)
{
	if (step->marker)
		return STATE_RUNNING;
	return state & STATE_RUNNING ? (state & ~STATE_RUNNING) | STATE_DONE : state;
}

static uint8_t pass_block(const struct region *region, int block, uint8_t state)
{
	const struct piece *piece = &region->pieces[block];
	const int loop = region->cfg->blocks[block].loop;

	if (loop >= 0 && region->pieces[loop].is_rotated && ends_foreign(region, block))
		return STATE_FRESH;
	if (has_piece(region, block) && state & STATE_FRESH)
		state = (state & ~STATE_FRESH) | STATE_RUNNING;
	if (piece->has_marker || piece->starts_other_line)
		for (const struct step *step = first_step(region, block);
		     is_step_of(region, step, block); step++)
			state = pass_step(step, state);
	return state;
}

/* A landing pad goes on with a run that the exception cut short, unless it has the whole region. */
static bool starts_fresh(const struct region *region, int block, bool is_reached)
{
	return block == region->cfg->entry ||
	       (!is_reached && !region->cfg->blocks[block].predecessors.count);
}

static void find_states(struct region *region)
{
	const struct cfg *cfg = region->cfg;
	bool is_reached = false;

	for (int block = 0; block < cfg->count; block++) {
		region->pieces[block].in = region->pieces[block].out = 0;
		is_reached |= cfg->blocks[block].order >= 0 &&
			      (has_piece(region, block) || region->pieces[block].has_marker);
	}
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (int at = 0; at < (is_reached ? cfg->reached : cfg->count); at++) {
			const int block = is_reached ? cfg->ordered[at] : at;
			struct piece *piece = &region->pieces[block];
			uint8_t in = starts_fresh(region, block, is_reached) ? STATE_FRESH : 0;

			edges_for_each (from, cfg->blocks[block].predecessors)
				in |= region->pieces[from].out;
			in = piece->restarts && !piece->is_rotated ? STATE_FRESH : in;
			has_changed |= in != piece->in;
			piece->in = in;
			piece->out = pass_block(region, block, in);
		}
	}
}

static bool is_mixed(uint8_t state)
{
	return state & STATE_FRESH && state & STATE_COUNTED;
}

/* Marks the blocks that control reaches from @start without going round a loop. */
static void mark_ahead(const struct cfg *cfg, int start, bool *is_ahead)
{
	is_ahead[start] = true;
	for (int at = MAX(cfg->blocks[start].order, 0); at < cfg->reached; at++)
		if (is_ahead[cfg->ordered[at]])
			edges_for_each (next, cfg->blocks[cfg->ordered[at]].successors)
				is_ahead[next] |= cfg->blocks[next].order > at;
}

/* Whether the optimiser has moved this piece, which has no effect, from where the runs begin. */
static bool is_displaced(const struct region *region, int block)
{
	const struct cfg *cfg = region->cfg;
	const int loop = repeating_loop(region, block);
	g_autofree bool *is_ahead = g_new0(bool, cfg->count);
	bool leads_to_effect = false;

	mark_ahead(cfg, block, is_ahead);
	for (int other = 0; other < cfg->count; other++) {
		const struct piece *piece = &region->pieces[other];
		int other_loop;

		if (other == block || !has_piece(region, other))
			continue;
		if (piece->has_effect && loop >= 0 && !cfg__loop_holds(cfg, loop, other) &&
		    cfg__dominates(cfg, other, block))
			return true;
		if (!is_ahead[other])
			continue;
		other_loop = repeating_loop(region, other);
		if ((other_loop >= 0 && !cfg__loop_holds(cfg, other_loop, block)) ||
		    (is_mixed(piece->in) &&
		     (cfg__post_dominates(cfg, other, block) || piece->has_effect)))
			return true;
		if (piece->has_effect && cfg__runs_as_often(cfg, block, other))
			return false;
		leads_to_effect |= piece->has_effect;
	}
	/* LLVM takes the line from what it runs ahead of a branch, and gcc does not. */
	return leads_to_effect ? region->is_from_gcc : region->has_effect;
}

/* A comparison stays with the branch that it is for. */
static bool feeds_branch(const struct region *region, int block)
{
	const struct block *own = &region->cfg->blocks[block];

	return own->last > own->first && last_of(region, block)->flow == FLOW_BRANCH &&
	       is_own(region, own->last - 1) && !instruction_at(region, own->last - 1)->written;
}

static void drop_displaced(struct region *region)
{
	const struct cfg *cfg = region->cfg;

	for (int block = 0; block < cfg->count && has_markers(region); block++)
		region->pieces[block].is_dropped = !region->pieces[block].has_effect;
	find_states(region);
	for (int at = 0; at < cfg->reached && !region->request->is_literal; at++) {
		const int block = cfg->ordered[at];
		struct piece *piece = &region->pieces[block];

		if (!has_piece(region, block) || piece->has_effect || !(piece->in & STATE_FRESH) ||
		    feeds_branch(region, block) || !is_displaced(region, block))
			continue;
		piece->is_dropped = true;
		add_doubt(region, DOUBT_SPLIT);
		find_states(region);
	}
}

/* Sites */

static struct srcloc srcloc_at(const struct region *region, int index)
{
	struct srcloc srcloc = region->request->model;
	const uint64_t address = instruction_at(region, index)->address;

	if (srcloc.address != address || is_line(region)) {
		srcloc.address = address;
		srcloc.view = VIEW_LAST;
		srcloc.is_outside_ranges = false;
	}
	if (is_line(region))
		srcloc.is_entry = !srcloc.is_inlined && address == region->cfg->body->entry;
	return srcloc;
}

static void add_moved(struct region *region, struct srcloc srcloc, struct probe_addr probe_addr)
{
	srcloc.moved_to = arena__copy(region->resolver->scratch, &probe_addr, sizeof(probe_addr));
	g_array_append_val(region->srclocs, srcloc);
}

/* Appends probe addresses for the fresh edges into @block. False if one has no instruction. */
static bool list_fresh_edges(const struct region *region, int block, struct probe_addr passed,
			     int depth, GArray *probe_addrs)
{
	const struct cfg *cfg = region->cfg;

	if (block == cfg->entry || !depth)
		return false;
	edges_for_each (from, cfg->blocks[block].predecessors) {
		const struct block *source = &cfg->blocks[from];
		const uint8_t state = region->pieces[from].out;
		struct probe_addr probe_addr = passed;

		if (!(state & STATE_FRESH))
			continue;
		if (source->successors.count > 1 || source->leaves)
			return false;
		for (int i = is_mixed(state) ? source->first : source->last; i <= source->last; i++)
			probe_addr__pass(region->resolver, &probe_addr, instruction_at(region, i));
		probe_addr.address = last_of(region, from)->address;
		if (!is_mixed(state))
			g_array_append_val(probe_addrs, probe_addr);
		else if (!list_fresh_edges(region, from, probe_addr, depth - 1, probe_addrs))
			return false;
	}
	return true;
}

/* For a @srcloc in a block that some runs begin at, and others go on through. */
static void add_on_edges(struct region *region, int block, struct srcloc srcloc)
{
	enum {
		FARTHEST_EDGE = 4
	};
	const struct cfg *cfg = region->cfg;
	const int loop = cfg->blocks[block].loop;
	const bool opens_loop = loop >= 0 && !region->pieces[loop].restarts;
	g_autoptr(GArray) probe_addrs = array__new(struct probe_addr);
	struct probe_addr passed = { .avoids_loop = opens_loop };

	for (int i = cfg->blocks[block].first; instruction_at(region, i)->address < srcloc.address;
	     i++)
		probe_addr__pass(region->resolver, &passed, instruction_at(region, i));
	add_doubt(region, opens_loop ? DOUBT_NONE : DOUBT_SPLIT);
	if (!list_fresh_edges(region, block, passed, FARTHEST_EDGE, probe_addrs) &&
	    (!opens_loop || has_piece_before(region, loop) ||
	     !loop__list_exits(region->resolver, cfg, loop, g_array_set_size(probe_addrs, 0)))) {
		add_doubt(region, DOUBT_SPLIT);
		if (!has_piece_before(region, block))
			g_array_append_val(region->srclocs, srcloc);
		return;
	}
	array_for_each (const struct probe_addr, probe_addr, probe_addrs)
		add_moved(region, srcloc, *probe_addr);
}

static void add_marker(struct region *region, const struct step *step, uint8_t state)
{
	struct probe_addr probe_addr = { last_of(region, step->block)->address };

	if (is_line(region) && state == STATE_RUNNING)
		return;
	if (step->is_guessed || (!is_line(region) && state & STATE_RUNNING))
		add_doubt(region, DOUBT_MERGED);
	if (step->address > probe_addr.address) {
		probe_addr__pass(region->resolver, &probe_addr, last_of(region, step->block));
		add_moved(region, *step->marker, probe_addr);
	} else if (step->is_before_label && is_mixed(state)) {
		add_on_edges(region, step->block, *step->marker);
	} else {
		add_doubt(region, step->is_before_label ? DOUBT_MERGED : DOUBT_NONE);
		g_array_append_vals(region->srclocs, step->marker, 1);
	}
}

static bool leads_to_marker(const struct region *region, int block)
{
	g_autofree bool *is_ahead = g_new0(bool, region->cfg->count);

	mark_ahead(region->cfg, block, is_ahead);
	array_for_each (const struct step, step, region->steps)
		if (step->marker && is_ahead[step->block])
			return true;
	return false;
}

/*
 * The scheduler may put an instruction of a call ahead of the caller's own, which compute its
 * arguments. Returns the first one past those, within the same line and before any effect.
 */
static int skip_hoisted(const struct region *region, int block)
{
	int first = region->pieces[block].first;
	struct line_row opening, row;

	if (is_line(region) ||
	    !line_rows__covering(&region->rows, instruction_at(region, first)->address, &opening))
		return first;
	for (int i = first; i <= region->cfg->blocks[block].last; i++) {
		if (!is_own(region, i) || is_glue(region, i))
			continue;
		line_rows__covering(&region->rows, instruction_at(region, i)->address, &row);
		if (row.line != opening.line || row.file != opening.file)
			break;
		if (i > first && !is_own(region, i - 1))
			first = i;
		if (has_effect(region, i))
			break;
	}
	return first;
}

/*
 * Beside markers, this is a path that has lost its own, a tail shared with another run, or code
 * that was hoisted ahead of them.
 */
static void add_piece(struct region *region, int block)
{
	const struct piece *piece = &region->pieces[block];
	const struct srcloc srcloc = srcloc_at(region, skip_hoisted(region, block));

	if (has_markers(region)) {
		add_doubt(region, DOUBT_SPLIT);
		if (is_line(region) || is_mixed(piece->in) || leads_to_marker(region, block) ||
		    follows_effect_of(region, block, piece->first, ROLE_OWN | ROLE_SIBLING, 2))
			return;
	}
	if (is_mixed(piece->in) && !region->request->is_literal)
		add_on_edges(region, block, srcloc);
	else
		g_array_append_val(region->srclocs, srcloc);
}

/* Returns whether a run begins in @block. */
static bool add_starts(struct region *region, int block)
{
	const struct piece *piece = &region->pieces[block];
	const guint before = region->srclocs->len;
	uint8_t state = piece->in;

	if (piece->has_marker) {
		for (const struct step *step = first_step(region, block);
		     is_step_of(region, step, block); step++) {
			if (step->marker)
				add_marker(region, step, state);
			state = pass_step(step, state);
		}
	} else if (has_piece(region, block) && state & STATE_FRESH) {
		add_piece(region, block);
	}
	return region->srclocs->len > before;
}

/* Proof */

/* Whether an effect of the region runs exactly as often as @block. */
static bool is_anchored(const struct region *region, int block)
{
	for (int other = 0; other < region->cfg->count; other++)
		if (region->pieces[other].has_effect &&
		    cfg__runs_as_often(region->cfg, block, other))
			return true;
	return false;
}

static bool is_same_step(const struct region *region, int a, int b)
{
	const struct instruction *one = instruction_at(region, a),
				 *other = instruction_at(region, b);
	struct line_row row, other_row;

	return one->flow == other->flow && one->writes_memory == other->writes_memory &&
	       (one->flow != FLOW_CALL || one->destination == other->destination) &&
	       line_rows__covering(&region->rows, one->address, &row) &&
	       line_rows__covering(&region->rows, other->address, &other_row) &&
	       row.line == other_row.line && row.column == other_row.column &&
	       row.file == other_row.file;
}

/* Whether the first effect of the run that begins in @start comes again, and not as in a macro. */
static bool is_repeated(const struct region *region, int start)
{
	const struct cfg *cfg = region->cfg;
	g_autofree bool *is_ahead = g_new0(bool, cfg->count);
	bool may_repeat = repeating_loop(region, start) >= 0;
	int first = -1;

	mark_ahead(cfg, start, is_ahead);
	for (int at = 0; at < cfg->reached; at++) {
		const struct block *block = &cfg->blocks[cfg->ordered[at]];

		for (int i = block->first; i <= block->last && is_ahead[cfg->ordered[at]]; i++) {
			if (!is_own(region, i))
				may_repeat |= first >= 0 && is_line(region) &&
					      !(region->roles[i] & ROLE_NO_LINE);
			else if (first < 0 && has_effect(region, i))
				first = i;
			else if (first >= 0 && may_repeat && is_same_step(region, first, i))
				return true;
		}
	}
	return false;
}

/* Whether @index is a string instruction or a library call, as compilers put in place of a loop. */
static bool is_loop_idiom(const struct region *region, int index)
{
	static const char *const names[] = { "memset", "memcpy", "memmove", "strlen", NULL };
	const struct instruction *call = instruction_at(region, index);
	const struct got_slot *slot;
	struct symbol symbol;

	if (call->flow == FLOW_NEXT || !has_effect(region, index) || region->resolver->in_kernel)
		return call->is_repeated;
	slot = imports__slot(region->resolver, region->cfg->body, index);
	if (slot)
		return slot->name && g_strv_contains(names, slot->name);
	return target__symbol_at(region->resolver->target, call->destination, &symbol) &&
	       g_strv_contains(names, symbol.name);
}

/* Whether an earlier line, such as the test of an unrolled `for`, starts after this one in @block.
 */
static bool steps_back(const struct region *region, int block)
{
	const GArray *starts = line_map__starts(region->request->line_map);
	const unsigned int own = region->request->model.line;
	bool has_begun = false;

	array_for_each (const struct line_start, start, starts) {
		if (start->block != block)
			continue;
		if (has_begun && start->line < own && is_in_function(region, start->line))
			return true;
		has_begun |= start->line == own;
	}
	return false;
}

/* Vector instructions also copy structs, which gcc's markers tell from the rounds of a loop. */
static bool is_vectorised(const struct region *region, int block)
{
	const struct block *own = &region->cfg->blocks[block];
	bool has_vectors = false;

	for (int i = own->first; i <= own->last; i++) {
		if (is_own(region, i) && is_loop_idiom(region, i))
			return true;
		has_vectors |= is_own(region, i) && instruction_at(region, i)->is_vector;
	}
	return has_vectors &&
	       (!has_markers(region) || own->loop == block || steps_back(region, block));
}

/*
 * Whether paths of the source may bypass the start in @block, or others share it. The optimiser
 * drops a test on paths where it knows the answer, and merges equal ends of paths.
 */
static bool may_be_merged(const struct region *region, int block)
{
	const struct cfg *cfg = region->cfg;
	const bool joins = is_join(cfg, block), is_call = !is_line(region);
	bool is_shielded = block == cfg->entry, has_own = false, calls = false, stores = false;

	for (int i = cfg->blocks[block].first; i <= cfg->blocks[block].last; i++) {
		if (!has_effect(region, i))
			continue;
		is_shielded |= !has_own && !is_own(region, i);
		has_own |= is_own(region, i);
		calls |= is_own(region, i) && instruction_at(region, i)->flow == FLOW_CALL;
		stores |= is_own(region, i) && instruction_at(region, i)->flow == FLOW_NEXT;
	}
	if (is_call && joins && repeating_loop(region, block) >= 0)
		return true;
	if (has_markers(region) || calls)
		return false;
	if (is_call && !stores && (region->is_from_gcc || !is_shielded))
		return true;
	return joins && !is_shielded;
}

/* Whether a line's @block can be reached past the entry of its instance, as a shared tail can. */
static bool is_entered_sideways(const struct region *region, int block)
{
	Dwarf_Die function = region->function;
	uint64_t entry;
	int first;

	if (!is_line(region) || !region->request->model.is_inlined ||
	    !die__entry(&function, &entry))
		return false;
	first = cfg__block_at(region->cfg, entry);
	return first >= 0 && !cfg__dominates(region->cfg, first, block);
}

/*
 * Whether paths that join at @block bypass the statement before its first one. After an `if` or a
 * loop they do not, but they do where gcc has merged the equal ends of two branches.
 */
static bool is_shared_tail(const struct region *region, int block)
{
	const struct line_start *first = NULL;
	const GArray *starts;
	unsigned int previous = 0;

	if (!is_line(region) || !has_markers(region) || !is_join(region->cfg, block))
		return false;
	starts = line_map__starts(region->request->line_map);
	array_for_each (const struct line_start, start, starts)
		if (!first && start->block == block && is_in_function(region, start->line))
			first = start;
	array_for_each (const struct line_start, start, starts)
		if (first && start->line < first->line && start->column <= first->column &&
		    is_in_function(region, start->line))
			previous = MAX(previous, start->line);
	array_for_each (const struct line_start, start, starts)
		if (start->line == previous && cfg__dominates(region->cfg, start->block, block))
			return false;
	return previous;
}

static enum doubt judge_start(const struct region *region, int block)
{
	if ((is_line(region) && is_vectorised(region, block)) ||
	    (!has_markers(region) && is_repeated(region, block)))
		return DOUBT_UNROLLED;
	/* gcc keeps the marker of a statement that needs no code, but not of a whole call. */
	if (!is_anchored(region, block) &&
	    (region->has_effect || !is_line(region) || !has_markers(region)))
		return DOUBT_NO_EFFECT;
	return may_be_merged(region, block) || is_entered_sideways(region, block) ||
			       is_shared_tail(region, block)
		       ? DOUBT_MERGED
		       : DOUBT_NONE;
}

static void find_roles(struct region *region)
{
	const struct region_request *request = region->request;

	if (request->is_literal) {
		array_for_each (const struct srcloc, marker, request->markers)
			set_roles(region, marker->address, marker->address + 1, ROLE_OWN);
		return;
	}
	if (is_line(region)) {
		find_line_roles(region);
		return;
	}
	if (!request->markers->len)
		region->rows = line_rows__of(&region->function);
	array_for_each (Dwarf_Die, sibling, request->siblings)
		set_roles_of(region, sibling, ROLE_SIBLING);
	set_roles_of(region, &region->function, ROLE_OWN);
}

static uint64_t probe_address(const struct srcloc *srcloc)
{
	return srcloc->moved_to ? srcloc->moved_to->address : srcloc->address;
}

/* A start of a call that is no marker, and that always leads to another, would count it twice. */
static void drop_early_starts(struct region *region, guint first)
{
	const struct cfg *cfg = region->cfg;
	GArray *srclocs = region->srclocs;

	for (guint i = srclocs->len; i-- > first;) {
		const struct srcloc *start = &g_array_index(srclocs, struct srcloc, i);
		const int block = cfg__block_at(cfg, probe_address(start));
		bool is_early = false;

		for (guint j = first; j < srclocs->len && block >= 0 && start->view == VIEW_LAST;
		     j++) {
			const int later = cfg__block_at(
				cfg, probe_address(&g_array_index(srclocs, struct srcloc, j)));

			is_early |= later >= 0 && later != block &&
				    cfg__post_dominates(cfg, later, block);
		}
		if (is_early)
			g_array_remove_index(srclocs, i);
	}
}

static void add_all_starts(struct region *region)
{
	g_autoptr(GArray) starts = array__new(int);
	const guint before = region->srclocs->len;

	for (int block = 0; block < region->cfg->count; block++)
		if (add_starts(region, block))
			g_array_append_val(starts, block);
	if (!starts->len) {
		g_array_append_val(region->srclocs, region->request->model);
		add_doubt(region, DOUBT_NO_EFFECT);
	}
	if (region->request->is_literal)
		return;
	if (region->srclocs->len > before + 1)
		add_doubt(region, DOUBT_SPLIT);
	if (!is_line(region))
		drop_early_starts(region, before);
	array_for_each (const int, block, starts)
		add_doubt(region, judge_start(region, *block));
	for (guint i = before; i < region->srclocs->len; i++)
		g_array_index(region->srclocs, struct srcloc, i).doubt = region->doubt;
}

void region__choose_srclocs(struct resolver *resolver, const struct region_request *request,
			    GArray *srclocs)
{
	const struct cfg *cfg = cfg__of(resolver, body__of(resolver, &request->model));
	Dwarf_Die function = request->model.function;
	g_autofree uint8_t *roles = g_new0(uint8_t, cfg->body->instructions->len);
	g_autofree struct piece *pieces = g_new0(struct piece, cfg->count);
	g_autoptr(GArray) steps = array__new(struct step);
	struct region region = { resolver,
				 request,
				 cfg,
				 function,
				 .is_from_gcc = die__is_from_gcc(&function),
				 .roles = roles,
				 .pieces = pieces,
				 .steps = steps,
				 .srclocs = srclocs };

	find_roles(&region);
	find_pieces(&region);
	if (!request->is_literal) {
		list_steps(&region);
		classify_loops(&region);
		place_markers(&region);
	}
	drop_displaced(&region);
	add_all_starts(&region);
}

static bool is_same_point(const struct srcloc *a, const struct srcloc *b)
{
	return a->line == b->line && a->is_inlined == b->is_inlined && !strcmp(a->name, b->name);
}

/* Moves @srcloc on within its block, to an instruction that is not @taken. */
static void step_aside(struct resolver *resolver, struct srcloc *srcloc, GHashTable *taken)
{
	const struct cfg *cfg = cfg__of(resolver, body__of(resolver, srcloc));
	struct probe_addr probe_addr =
		srcloc->moved_to ? *srcloc->moved_to : (struct probe_addr){ srcloc->address };

	for (int i = body__find(cfg->body, probe_addr.address);
	     i >= 0 && i < cfg->blocks[cfg->block_of[i]].last &&
	     body__at(cfg->body, i)->flow == FLOW_NEXT;
	     i++) {
		probe_addr__pass(resolver, &probe_addr, body__at(cfg->body, i));
		probe_addr.address = body__at(cfg->body, i + 1)->address;
		if (g_hash_table_add(taken, GSIZE_TO_POINTER(probe_addr.address))) {
			srcloc->moved_to =
				arena__copy(resolver->scratch, &probe_addr, sizeof(probe_addr));
			return;
		}
	}
	srcloc__add_doubt(srcloc, DOUBT_MERGED);
}

/* Whether paths join at @srcloc, other than at the head of a loop. */
static bool is_label(struct resolver *resolver, const struct srcloc *srcloc)
{
	const struct cfg *cfg = cfg__of(resolver, body__of(resolver, srcloc));
	const int block = cfg__block_at(cfg, srcloc->address);

	return block >= 0 && is_join(cfg, block) && cfg->blocks[block].loop != block &&
	       body__at(cfg->body, cfg->blocks[block].first)->address == srcloc->address;
}

/* The srcloc of another instance of the same point at @address, from @view on, or NULL. */
static struct srcloc *find_sibling(GArray *srclocs, const struct srcloc *srcloc, uint64_t address,
				   unsigned int view)
{
	struct srcloc *all = (struct srcloc *)(void *)srclocs->data;

	for (size_t i = BISECT(at, srclocs->len, all[at].address < address);
	     i < srclocs->len && all[i].address == address; i++)
		if (!all[i].moved_to && all[i].view >= view && is_same_point(&all[i], srcloc) &&
		    !die__same(&all[i].function, &srcloc->function))
			return &all[i];
	return NULL;
}

/* The srcloc of another instance that @srcloc does nothing but jump to or fall into, or NULL. */
static struct srcloc *find_merge_target(struct resolver *resolver, struct srcloc *srcloc,
					GArray *srclocs)
{
	struct srcloc *target = NULL;
	struct instruction jump;

	if (!srcloc->is_inlined || srcloc->doubt == DOUBT_UNCHECKED)
		return NULL;
	if (srcloc->view != VIEW_LAST && !srcloc->moved_to)
		target = find_sibling(srclocs, srcloc, srcloc->address, srcloc->view + 1);
	if (target && dwarf_haspc(&srcloc->function, srcloc->address) <= 0 &&
	    is_label(resolver, srcloc))
		return target;
	return instruction__decode(resolver, probe_address(srcloc), &jump) && jump.flow == FLOW_JUMP
		       ? find_sibling(srclocs, srcloc, jump.destination, 0)
		       : NULL;
}

/* Where gcc has merged two instances, one keeps its start and goes on to that of the other. */
static void drop_merged(struct resolver *resolver, GArray *srclocs)
{
	for (guint i = srclocs->len; i--;) {
		struct srcloc *target = find_merge_target(
			resolver, &g_array_index(srclocs, struct srcloc, i), srclocs);

		if (!target)
			continue;
		srcloc__add_doubt(target, DOUBT_MERGED);
		/* Its constants are those of only one of the two. */
		target->is_outside_ranges = true;
		g_array_remove_index(srclocs, i);
	}
}

void srclocs__separate(struct resolver *resolver, GArray *srclocs)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);

	srclocs__sort(srclocs);
	drop_merged(resolver, srclocs);
	array_for_each (const struct srcloc, srcloc, srclocs)
		g_hash_table_add(taken, GSIZE_TO_POINTER(probe_address(srcloc)));
	for (guint i = 1; i < srclocs->len; i++) {
		struct srcloc *srcloc = &g_array_index(srclocs, struct srcloc, i);

		for (const struct srcloc *other = srcloc;
		     other-- > (struct srcloc *)(void *)srclocs->data &&
		     other->address == srcloc->address;)
			if (probe_address(other) == probe_address(srcloc) &&
			    other->view != srcloc->view &&
			    (srcloc->view != VIEW_LAST || other->doubt == DOUBT_NO_CODE) &&
			    srcloc->doubt != DOUBT_UNCHECKED && is_same_point(other, srcloc))
				step_aside(resolver, srcloc, taken);
	}
}

struct budget budget__new(const struct resolver *resolver)
{
	enum {
		/* A live run takes far longer to attach to so many sites. */
		LIVE_BYTES = 2 << 20,
		BINARY_BYTES = 512 << 10,
		KERNEL_BYTES = 64 << 10,
	};

	return (struct budget){ g_hash_table_new(NULL, NULL), resolver->options->live ? LIVE_BYTES
							      : resolver->in_kernel
								      ? KERNEL_BYTES
								      : BINARY_BYTES };
}

void budget__exit(struct budget *budget)
{
	g_hash_table_unref(budget->subprograms);
}

void budget__charge(struct budget *budget, Dwarf_Die *subprogram)
{
	if (budget->bytes_left >= 0 && g_hash_table_add(budget->subprograms, subprogram->addr))
		die_for_each_range (start, end, subprogram)
			budget->bytes_left -= (int64_t)MIN(end - start, UINT32_MAX);
}
