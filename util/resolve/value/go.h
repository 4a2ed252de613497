/* What only Go has: the dynamic types of interfaces, goroutines, and named results. */
#pragma once

#include "util/resolve/value/expression.h"

/* As package reflect numbers them. */
enum go_kind {
	GO_KIND_NONE,
	GO_KIND_SLICE = 23,
	GO_KIND_STRING = 24,
};

enum go_kind go__kind(Dwarf_Die *type);

/* The types that have a descriptor at run time, which is what an interface knows them by. */
struct go_types {
	uint64_t start; /* of the descriptors */
	uint64_t origin; /* the address that their offsets count from */
	const struct type *names; /* an enum of the offsets, in order, named as %T prints them */
	GHashTable *entries; /* of Dwarf_Die, by their names */
};

/* @any_type is an entry of the unit in which the linker puts all types. NULL if none are known. */
const struct go_types *go_types__of(struct resolver *resolver, Dwarf_Die *any_type);
/* Returns the offset of the descriptor of the type @name, such as *io/fs.PathError, or 0. */
uint64_t go_types__find(const struct go_types *types, const char *name, struct ctype *ret);

/* The offset of the descriptor of what the interface @object holds. @table is its first word. */
const struct fetch *go__dynamic_type(const struct eval_context *eval,
				     const struct typed_object *object, const struct fetch *table);
/* Moves from an interface to what it holds, which is a fault unless it has @assertion's type. */
must_check struct error *go__assert_type(const struct eval_context *eval,
					 const struct expr *assertion, struct typed_object *object);

/* Whether @function, which has the symbol @symbol, follows the ABI that passes in registers. */
bool go__uses_registers(Dwarf_Die *function, const char *symbol);
/* Returns a Dwarf_Die for each of its results, for the caller to release. */
GArray *go__results(Dwarf_Die *function);

/* Finds the ID of the running goroutine. False if the site is not in Go code. */
bool go__goroutine(const struct eval_context *eval, struct typed_object *ret);

/* Which result of the function is called @name, from 1. 0 if none is. */
unsigned int go__result_number(const struct srcloc *srcloc, const char *name);
