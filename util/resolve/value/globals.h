/* Entries outside any function: global variables, and the definitions of declared types. */
#pragma once

#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/ctype.h"

/* Appends the variables of the unit that holds @die, those in namespaces too. */
void globals__list(Dwarf_Die *die, GArray *variables);

/* Finds the variable @name as code in @function sees it. */
bool globals__find_in_unit(Dwarf_Die *function, const char *name, Dwarf_Die *ret);
/* The same, or else a constant of a class, or a variable of any unit that defines it. */
bool globals__find_variable(struct resolver *resolver, Dwarf_Die *function, const char *name,
			    Dwarf_Die *ret);

/* Finds a static member of @class that has a value, and needs no definition. */
bool globals__find_constant(Dwarf_Die *class, const char *name, Dwarf_Die *ret);
/* Finds the struct that @declaration only names, in any unit. */
bool globals__find_definition(struct resolver *resolver, Dwarf_Die *declaration, Dwarf_Die *ret);

/* Finds the type that @name, which is no variable's, stands for in @function or its unit. */
bool globals__find_near(Dwarf_Die *function, enum name_space space, const char *name,
			Dwarf_Die *ret);
/* The same in all units, which must agree. */
bool globals__find_far(struct resolver *resolver, enum name_space space, const char *name,
		       Dwarf_Die *ret);
