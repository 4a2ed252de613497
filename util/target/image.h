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
struct symbol;
/*
 * The end of the no-ops in the first @limit bytes of @function, or its start if it has no other
 * code.
 */
uint64_t target__skip_padding(struct target *target, const struct symbol *function, size_t limit);

/* Whether @address is in executable code. The linker points dropped functions elsewhere. */
bool target__is_code(struct target *target, uint64_t address);
bool target__has_section(struct target *target, const char *name);
/* The address at which the section @name starts, or 0. */
uint64_t target__section_start(struct target *target, const char *name);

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

/* How a binary reaches a thread-local variable: at @offset from what the model gives. */
struct tls_access {
	enum {
		TLS_UNKNOWN,
		TLS_LOCAL_EXEC, /* the thread pointer */
		TLS_INITIAL_EXEC, /* that plus the number in the GOT at @slot */
		TLS_DYNAMIC, /* the thread's block for the module whose ID is at @slot */
		TLS_DESCRIPTOR, /* either of those, as the word after @slot says */
	} model;
	bool has_offset_slot; /* the number after @slot is added too */
	uint64_t slot;
	int64_t offset;
	uint64_t size; /* of a symbol that the binary defines */
};

/* For what lies @offset bytes into the binary's own thread-local block. */
struct tls_access target__tls_access(struct target *target, uint64_t offset);
/* False if the binary neither defines nor uses a thread-local symbol called @name. */
bool target__tls_symbol(struct target *target, const char *name, struct tls_access *ret);

/* An entry of a binary's global offset table (GOT), which the loader fills in. */
struct got_slot {
	uint64_t address;
	const char *name; /* of the symbol that it is bound to, in whichever file; or NULL */
	uint64_t value; /* without a name, an address in the same binary */
	bool is_ifunc; /* @value is that of a resolver, whose result the slot gets */
	bool is_tls; /* its symbol is thread-local, so it holds no address */
};

/* Of struct got_slot, by address. The target owns it. */
const GArray *target__got_slots(struct target *target);
/* NULL if there is none at @address. */
const struct got_slot *target__got_slot(struct target *target, uint64_t address);
/* The address that position-independent code counts from, or 0 on a CPU where it needs none. */
uint64_t target__got_base(struct target *target);

/*
 * Appends a struct symbol, with only its name, address and kind, for each function that a binary
 * offers to others: under @name in any version or, if that is NULL, at @address.
 */
void target__list_exported(struct target *target, const char *name, uint64_t address,
			   GArray *symbols);

/* The name by which programs ask for a library, or NULL. */
const char *target__soname(struct target *target);
/* Whether a binary asks for a library whose name matches @glob. */
bool target__needs(struct target *target, const char *glob);
/* Appends the struct target of each library that a binary needs. False if one is missing. */
bool target__list_needed(struct target *target, GPtrArray *libraries);

struct address_range {
	uint64_t start, end;
};

/* 0 inside, 1 at an end, and so on. */
static inline uint64_t address_range__distance(struct address_range range, uint64_t address)
{
	if (address < range.start)
		return range.start - address + 1;
	return address < range.end ? 0 : address - range.end + 1;
}

static inline bool address_range__holds(struct address_range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

/* Finds the code that one FDE of .eh_frame covers: a function, even in a stripped file. */
bool target__fde_range(struct target *target, uint64_t address, struct address_range *ret);

/* Some of a file's bytes, as they are loaded. */
struct loaded_bytes {
	uint64_t address;
	const uint8_t *data;
	size_t size;
	bool is_code;
};

/* Appends a struct loaded_bytes for each section that has any. */
void target__list_loaded(struct target *target, GArray *sections);

struct marker {
	const char *provider, *name;
	const char *operands; /* "-4@%edi 8@16(%rsp)" */
	uint64_t address, semaphore; /* addresses, corrected for prelinking; no semaphore is 0 */
};

/* Appends a struct marker for each SDT note. */
must_check struct error *target__markers(struct target *target, GArray *markers);
