/* Where the probe for a place goes. */
#pragma once

#include "util/resolve/core/resolver.h"

struct spot {
	uint64_t address;
	/* What the instructions between the place and the spot change. */
	uint64_t changed_registers;
	bool changes_memory;
	bool avoids_loop; /* the place is an entry that heads a loop */
};

/* Notes that @instruction runs between the place and @spot. */
void spot__pass(const struct resolver *resolver, struct spot *spot,
		const struct instruction *instruction);

enum {
	SPOT_CHOICES = 2
};

/*
 * Finds the spots for @place, at or near @detour if that is not NULL, and returns how many there
 * are. With none, *@why completes the sentence "PLACE is ...".
 */
size_t spots__find(struct resolver *resolver, const struct place *place, const struct spot *detour,
		   struct spot spots[SPOT_CHOICES], const char **why);

/* Returns @fetch, made for the place, or an unavailable one if it reads otherwise at @spot. */
const struct fetch *spot__check(struct resolver *resolver, const struct spot *spot,
				const struct fetch *fetch);

/* Fails unless an instruction starts at @place. A probe elsewhere would corrupt the program. */
must_check struct error *place__check_boundary(struct resolver *resolver,
					       const struct place *place);
