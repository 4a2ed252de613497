/* The instructions of one function, and the jumps between them. */
#pragma once

#include "util/resolve/code/cfi.h"

struct body {
	GArray *instructions; /* of struct instruction, by address */
	uint64_t entry; /* or 0 if neither a symbol nor the debug data knows the function */
	bool is_whole; /* every byte of the function was decoded */
	/* For each instruction, a list of those that jump to it. -1 ends a list. */
	int *first_jumper, *next_jumper;
};

/* The function that holds @srcloc, cold parts included. @resolver owns it. It may be empty. */
const struct body *body__of(struct resolver *resolver, const struct srcloc *srcloc);
/* The same by symbols and FDEs alone, which is quicker. */
const struct body *body__around(struct resolver *resolver, uint64_t address);

/* For code that no target has. @instructions must last as long as @arena. */
const struct body *body__from_instructions(struct arena *arena, GArray *instructions,
					   uint64_t entry);

static inline const struct instruction *body__at(const struct body *body, int index)
{
	return &g_array_index(body->instructions, struct instruction, index);
}

/* The index of the instruction that covers @address, or -1. */
int body__find(const struct body *body, uint64_t address);
/* Whether the instruction before @index runs on into it. */
bool body__falls_into(const struct body *body, int index);
/* The first instruction at or after @address, or their number. */
size_t body__find_from(const struct body *body, uint64_t address);
/* Whether @index runs exactly when the instruction before it has. */
bool body__only_follows(const struct body *body, int index);

/* Whether @index is a no-op that nothing leads to. */
bool body__is_dead_padding(const struct body *body, int index);
/* Each appends, as ints, the instructions that run right before or after @index. */
void body__push_predecessors(const struct body *body, int index, GArray *indexes);
void body__push_successors(const struct body *body, int index, GArray *indexes);

/* Whether all of it is known to be instructions. Without unwind rules, some may be data. */
bool body__is_reliable(struct resolver *resolver, const struct body *body);

/* Whether the jump at @index may be one through a table, to the cases of a switch. */
bool body__may_switch(struct resolver *resolver, const struct body *body, int index);
/* Whether @index may be a tail call: a jump that leaves the function with its frame taken down. */
bool body__is_tail_call(struct resolver *resolver, const struct body *body, int index);

/* Whether @index stores, calls or branches, which the optimiser lets happen only where the source
 * does. */
bool body__has_effect(const struct resolver *resolver, const struct body *body, int index);

bool instruction__decode(struct resolver *resolver, uint64_t address, struct instruction *ret);

static inline bool instruction__jumps(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
}

/* A bit for each callee-saved register that a function changes. */
struct frame_registers {
	uint64_t saved; /* and restores, by its unwind rules */
	uint64_t clobbered; /* against the ABI */
};

struct frame_registers frame__registers(struct resolver *resolver, const struct body *body);
