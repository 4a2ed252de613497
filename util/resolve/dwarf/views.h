/*
 * Optimised code runs several statements at one address, and variables change between them. gcc
 * numbers these views, and keeps a pair of them beside each entry of a location list.
 */
#pragma once

#include "util/resolve/dwarf/die.h"

/* Finds the entry of @variable's location @list that holds at @view of @address. */
bool views__find_location(Dwarf_Die *variable, Dwarf_Attribute *list, uint64_t address,
			  unsigned int view, Dwarf_Op **ops, size_t *count);
