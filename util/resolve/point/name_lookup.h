/* Which function a written call means, by the declarations and classes in the debug data. */
#pragma once

#include "util/resolve/point/written_calls.h"

/*
 * Adds the name of each function that @unit declares to @names. Those that are keys of @wanted go
 * in @functions too, which maps a name to an array of Dwarf_Die. @arena owns these.
 */
void unit__list_functions(Dwarf_Die *unit, GHashTable *wanted, struct arena *arena,
			  GHashTable *names, GHashTable *functions);

/* The functions that a call may mean. */
struct overloads {
	unsigned int matching, others;
	Dwarf_Die die; /* one that matches */
};

/* A constructor or a virtual function does not match @glob, since its calls do not show. */
struct overloads overloads__of(const GArray *functions, const char *glob);
/* Leaves out those of @functions that @call cannot mean within @caller. */
struct overloads overloads__at(const GArray *functions, const char *glob,
			       const struct written_call *call, Dwarf_Die *caller);
