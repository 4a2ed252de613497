/* A function's control-flow graph. It needs only a struct body, so DWARF is optional. */
#pragma once

#include "util/resolve/code/body.h"

struct edges {
	const int *blocks;
	int count;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument forms a declaration */
#define edges_for_each(block, edges)    \
	for (int block, block##_at = 0; \
	     block##_at < (edges).count && (block = (edges).blocks[block##_at], 1); block##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Blocks go by their numbers, in the order of their addresses. -1 is none. */
struct block {
	int first, last; /* instructions of the body. A call that returns ends no block */
	struct edges successors, predecessors;
	/*
	 * Its place in reverse postorder. -1 if no known edge leads here from the entry: padding, a
	 * landing pad, or code that the kernel patches in. Such a block has no dominator or loop.
	 */
	int order;
	int dominator, post_dominator; /* the immediate ones */
	int loop; /* the header of the innermost natural loop that holds it */
	int outer_loop; /* of a header: that of the loop around its own */
	bool leaves; /* it may return, or jump to another function */
};

struct cfg {
	const struct body *body;
	struct block *blocks;
	int count, entry;
	int *block_of; /* for each instruction */
	int *ordered; /* the @reached blocks, in reverse postorder */
	int reached;
	/* All is decoded, and each jump's table was read. If not, a jump may land within a block.
	 */
	bool is_complete;
};

/* @resolver owns it. */
const struct cfg *cfg__of(struct resolver *resolver, const struct body *body);

/* The block that covers @address, or -1. */
int cfg__block_at(const struct cfg *cfg, uint64_t address);
/* Each block dominates and post-dominates itself. */
bool cfg__dominates(const struct cfg *cfg, int dominator, int block);
bool cfg__post_dominates(const struct cfg *cfg, int post_dominator, int block);
bool cfg__loop_holds(const struct cfg *cfg, int header, int block);
/*
 * Whether each run of @earlier is followed by one of @later, and @later has no other, unless a call
 * between them fails to return.
 */
bool cfg__runs_as_often(const struct cfg *cfg, int earlier, int later);
