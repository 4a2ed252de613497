/* Where the probe for a source location goes. */
#pragma once

#include "util/resolve/core/resolver.h"

struct probe_addr {
	uint64_t address;
	/* What the instructions between the srcloc and the probe address change. */
	uint64_t changed_registers;
	bool changes_memory;
	bool avoids_loop; /* the srcloc is an entry that heads a loop */
	uint8_t skip; /* the probe lies so many bytes on, past an ftrace site that changes nothing
		       */
};

/* Notes that @instruction runs between the srcloc and @probe_addr. */
void probe_addr__pass(const struct resolver *resolver, struct probe_addr *probe_addr,
		      const struct instruction *instruction);

enum {
	PROBE_ADDR_CHOICES = 2
};

/*
 * Finds the probe addresses for @srcloc, at or near @moved_to if that is not NULL, and returns how
 * many there are. With none, *@why completes the sentence "PLACE is ...".
 */
size_t probe_addrs__find(struct resolver *resolver, const struct srcloc *srcloc,
			 const struct probe_addr *moved_to,
			 struct probe_addr probe_addrs[PROBE_ADDR_CHOICES], const char **why);

/* Whether a probe at @address would be on an ftrace site, where the run must have none. */
bool address__needs_ftrace(struct resolver *resolver, uint64_t address);
/* Sets the skip that such a probe needs. False if there is no place for it. */
bool probe_addr__avoid_ftrace(struct resolver *resolver, enum site_role role,
			      struct probe_addr *probe_addr);

/*
 * Returns @fetch, made for the srcloc, or an unavailable one if it reads otherwise at
 * @probe_addr.
 */
const struct fetch *probe_addr__check(struct resolver *resolver,
				      const struct probe_addr *probe_addr,
				      const struct fetch *fetch);

/* Fails unless an instruction starts at @srcloc. A probe elsewhere would corrupt the program. */
must_check struct error *srcloc__check_boundary(struct resolver *resolver,
						const struct srcloc *srcloc);
