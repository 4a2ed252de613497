/* Location lists, with gcc's location views. */
#pragma once

#include "util/resolve/dwarf/die.h"

/* An entry of a location list. It starts out zeroed. */
struct list_entry {
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t count;
	ptrdiff_t next; /* after the last, 0, or -1 if the list is damaged */
};

/* Moves on to the next entry. One that libdw cannot decode covers no address. */
bool list_entry__next(Dwarf_Attribute *list, struct list_entry *entry);

/* Finds the entry of @variable's location @list that holds at @view of @address. */
bool views__find_location(Dwarf_Die *variable, Dwarf_Attribute *list, uint64_t address,
			  unsigned int view, Dwarf_Op **ops, size_t *count);
