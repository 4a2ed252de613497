/* Instructions that the kernel emulates under a uprobe, and that can stand in for another. */
#pragma once

#include "util/resolve/code/body.h"

/* How to get a register's value: @base + @offset, or the word that lies there. */
struct register_source {
	bool is_known, is_loaded;
	uint8_t base;
	int64_t offset;
};

struct emulated_place {
	uint64_t address;
	bool is_emulated; /* false only where a caller resumes */
	struct flag_test guard; /* with a mask, only the runs that pass it count */
	/* Gives each register as it is at the other instruction. */
	struct register_source registers[ARCH_REGISTER_LIMIT];
	/* What the instructions between the two change: */
	uint64_t written;
	bool writes_frame; /* the part of the stack that a function has just taken */
	bool writes_elsewhere;
};

struct emulated_search {
	struct resolver *resolver;
	enum hazard worst; /* that an instruction between the two may have */
	bool avoids_calls; /* emulation leaves them off a shadow stack */
	GHashTable *occupied; /* addresses that may not be reached or passed; or NULL */
};

/*
 * Appends a struct emulated_place for each of some instructions that together run exactly as often
 * as @instruction. Returns false if there are none.
 */
bool emulated_places__find(const struct emulated_search *search,
			   const struct instruction *instruction, GArray *places);

/* Either stands in for a return to that caller. They are the same if nothing emulated is near. */
struct caller_places {
	struct emulated_place emulated, at_resume;
};

/*
 * Appends a struct caller_places for each call of the function that has the return @instruction.
 * Returns false unless all are known.
 */
bool emulated_places__find_in_callers(const struct emulated_search *search,
				      const struct instruction *instruction, GArray *callers);
