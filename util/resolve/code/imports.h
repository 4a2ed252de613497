/*
 * Where a call or a jump leads once the loader has bound it: through a PLT stub, the GOT or an
 * IFUNC.
 */
#pragma once

#include "util/resolve/code/body.h"

/* An address in one of the files that a process maps. */
struct code_address {
	struct resolver *resolver;
	uint64_t address;
};

/*
 * The files that a process with @resolver's binary is known to map, as struct resolver: those of
 * resolve_options.traced_files, that binary, and all that these need. *@is_whole, unless that is
 * NULL, says whether each needed one was found. They last as long as @resolver.
 */
const GPtrArray *link_map__files(struct resolver *resolver, bool *is_whole);

bool imports__is_stub(struct resolver *resolver, uint64_t address);
/* The GOT slot through which the call or jump at @index goes, by a PLT stub or not; or NULL. */
const struct got_slot *imports__slot(struct resolver *resolver, const struct body *body, int index);

/*
 * Appends a struct code_address for each address that the call or jump at @index may lead
 * to. A name leads to each of its definitions in the link map. False if it goes through a pointer,
 * or to a name that no file defines.
 */
bool imports__follow(struct resolver *resolver, const struct body *body, int index,
		     GArray *callees);

/* Appends the address of each function that @ifunc may return. Its code is read, and never run. */
void ifunc__list_implementations(struct resolver *resolver, const struct symbol *ifunc,
				 GArray *addresses);
