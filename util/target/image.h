/* The bytes and the layout of a target's own file. */
#pragma once

#include "util/target/target.h"

/*
 * Returns the bytes from @address to the end of their section, or NULL if no file at hand has them.
 * A module's code is not relocated.
 */
const uint8_t *target__bytes(struct target *target, uint64_t address, size_t *size);
/* Returns the name of the section that holds @address, or NULL. */
const char *target__section_at(struct target *target, uint64_t address);
/* Whether @address is in executable code. The linker points dropped functions elsewhere. */
bool target__is_code(struct target *target, uint64_t address);
bool target__has_section(struct target *target, const char *name);

/* Between a binary's addresses and its file offsets. False if no segment holds the value. */
bool target__file_offset(struct target *target, uint64_t address, uint64_t *ret);
bool target__address_of_offset(struct target *target, uint64_t file_offset, uint64_t *ret);

/* Whether a binary takes a symbol that matches @glob from a library. */
bool target__imports(struct target *target, const char *glob);

/* Whether a binary runs at the addresses in its file: it is not position-independent. */
bool target__has_fixed_addresses(const struct target *target);
/* Finds the table entry through which a binary reaches the data symbol @name, wherever that is. */
bool target__address_slot(struct target *target, const char *name, uint64_t *ret);
/* Reads the pointer at @address as the loader leaves it, if it points into the same binary. */
bool target__pointer_at(struct target *target, uint64_t address, uint64_t *ret);

struct marker {
	const char *provider, *name;
	const char *operands; /* "-4@%edi 8@16(%rsp)" */
	uint64_t address, semaphore; /* addresses, corrected for prelinking; no semaphore is 0 */
};

/* Appends a struct marker for each SDT note. */
must_check struct error *target__markers(struct target *target, GArray *markers);
