/* Questions about debugging entries that libdw leaves to its callers. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <glib.h>
#include <stdint.h>

#include "util/target/debug.h"

/* Deeper nesting than this, of entries or of references, only occurs in a damaged file. */
enum {
	DIE_DEPTH_LIMIT = 200
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments form declarations */
#define die_for_each_child(child, parent)                                      \
	for (Dwarf_Die child##_die,                                            \
	     *child = dwarf_child(parent, &child##_die) ? NULL : &child##_die; \
	     child; child = dwarf_siblingof(child, child) ? NULL : child)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool die__same(const Dwarf_Die *a, const Dwarf_Die *b)
{
	return a->addr == b->addr;
}

static inline bool die__is_struct(Dwarf_Die *die)
{
	const int tag = dwarf_tag(die);

	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* These follow abstract origins and specifications. A missing number is 0. */
uint64_t die__number(Dwarf_Die *die, unsigned int attribute);
bool die__flag(Dwarf_Die *die, unsigned int attribute);
bool die__reference(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *ret);
/* The path in DW_AT_decl_file or DW_AT_call_file, or NULL. */
const char *die__file(Dwarf_Die *die, unsigned int attribute);

/* Follows abstract origins to their end: the same entry for all instances of a function. */
Dwarf_Die die__origin(Dwarf_Die *die);
/* Whether it is declared within a function. */
bool die__is_local(Dwarf_Die *die);
/* Finds the class that @function is a member of. */
bool die__class(Dwarf_Die *function, Dwarf_Die *ret);
/* Returns "ns::Class::name", for the caller to free. */
char *die__qualified_name(Dwarf_Die *die);

enum language {
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_RUST,
	LANGUAGE_GO,
	LANGUAGE_OTHER
};

enum language die__language(Dwarf_Die *die);
/* The compiler's name and flags, or "". */
const char *die__producer(Dwarf_Die *die);
bool die__is_from_gcc(Dwarf_Die *die);
/* gcc's -flto. */
bool die__is_from_lto(Dwarf_Die *die);
/* rustc names clang too. */
bool die__is_from_clang(Dwarf_Die *die);
/* The folder that relative source paths start from, or NULL. */
const char *die__build_folder(Dwarf_Die *die);

/* The first instruction of a subprogram or an inlined instance. */
bool die__entry(Dwarf_Die *function, uint64_t *ret);
/* How far @address is from @die's code: 0 inside, 1 at an end or at its entry, and so on. */
uint64_t die__distance(Dwarf_Die *die, uint64_t address);

/* Finds the instance, inlined directly into @function, that covers @address. */
bool die__inlined_at(Dwarf_Die *function, uint64_t address, Dwarf_Die *ret);
/* Appends the entries from below @ancestor down to @die, without @die itself. */
bool die__path(Dwarf_Die *ancestor, Dwarf_Die *die, GArray *path);

/* Appends @function and each instance that is inlined into it, outermost first. */
void die__list_instances(Dwarf_Die *function, GArray *instances);

/* The size of an address in the unit of @die. */
unsigned int die__word_size(const Dwarf_Die *die);

/* gcc may split a function and then inline the second part back, as a call at the declaration. */
bool instance__is_part(Dwarf_Die *instance, Dwarf_Die *caller);
