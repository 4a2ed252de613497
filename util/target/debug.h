/*
 * A target's debug data. The searches narrow down to the few units that can matter, and give
 * exactly what a walk over all units gives, in the same order. Split and partial units are
 * followed, so the entries are always the real ones. They live as long as the target.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/base/source_path.h"
#include "util/target/name_set.h"
#include "util/target/target.h"

/* Fails with ERROR_NO_DEBUG if there is no DWARF, naming the build ID and what supplies it. */
must_check struct error *target__need_dwarf(struct target *target);
/* If the DWARF is still to be inflated, and that takes long, the target goes on as if it had none.
 */
bool target__forgo_costly_dwarf(struct target *target);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments form declarations */
/* Gives @start and @end each range of @die's code in turn. */
#define die_for_each_range(start, end, die)         \
	for (Dwarf_Addr start, end, base_, at_ = 0; \
	     (ptrdiff_t)(at_ = dwarf_ranges(die, (ptrdiff_t)at_, &base_, &start, &end)) > 0;)
/* NOLINTEND(bugprone-macro-parentheses) */

/* NULL if @die lacks @attribute. It follows abstract origins and specifications. */
static inline const char *die__string(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

/* Either may be NULL. */
struct die_names {
	const char *name, *linkage_name;
};

/* Follows abstract origins and specifications. */
struct die_names die__names(const Dwarf_Die *die);

struct function_match {
	uint32_t pattern; /* its index in the name set */
	Dwarf_Die die; /* a subprogram with code, or an inlined subroutine */
	Dwarf_Die subprogram; /* the subprogram that holds @die, or @die itself */
	struct die_names names;
};

/*
 * Appends a struct function_match for each pattern and each instance of a function whose name or
 * linkage name it matches, through abstract origins and specifications in any unit. A name
 * matches with or without its template arguments. If only the functions that one unit defines are
 * wanted, @only_unit is its top entry, and otherwise NULL.
 */
must_check struct error *target__match_functions(struct target *target,
						 const struct name_set *names, Dwarf_Die *only_unit,
						 GArray *matches);

/*
 * Returns the path in @die's DW_AT_decl_file, for the caller to free, or NULL. Unlike libdw, it
 * does not decode the unit's rows to get it.
 */
char *target__declaration_file(struct target *target, Dwarf_Die *die);

/* A statement in a line table. */
struct statement_row {
	uint64_t address;
	uint32_t view; /* how many rows before it share its address */
	uint32_t file, line, column;
	bool repeats_position; /* the statement before it has the same file, line and column */
};

enum {
	ROW_REQUEST_LINES = 1024
};

struct row_request {
	Dwarf_Die die; /* any entry of the unit */
	GArray *rows; /* gets a struct statement_row for each wanted statement; with @paths, row */
	GPtrArray *paths; /* by number, those of the wanted files, and NULL for the others */
	bool lines[ROW_REQUEST_LINES]; /* without @paths, the wanted lines, by their remainders */
};

/* An array of struct row_request that owns what they hold. */
GArray *row_requests__new(void);

/* Answers @count requests together. It is for a few lines of many units. */
void target__read_statements(struct target *target, struct row_request *requests, size_t count);

/*
 * Gives an answered struct row_request, with the top entry, for each unit that has rows from
 * files whose paths end in @suffix. The caller frees the array, even after a failure.
 */
must_check struct error *target__units_with_file(struct target *target, const char *suffix,
						 GArray **ret);

/*
 * Calls @visit on one unit after another until it returns true, and says whether it did. It may
 * pass over those in which nothing is called @name, unless that is NULL.
 */
bool target__search_units(struct target *target, const char *name,
			  bool (*visit)(Dwarf_Die *unit, void *), void *context);

/* Finds the unit that covers @address, with or without .debug_aranges. */
bool target__unit_at(struct target *target, uint64_t address, Dwarf_Die *ret);

/* Finds the out-of-line function that covers @address, in any unit or in that of @near. */
bool target__function_at(struct target *target, uint64_t address, Dwarf_Die *ret);
bool target__function_in(struct target *target, Dwarf_Die *near, uint64_t address, Dwarf_Die *ret);

/* Returns the unwind rules at @address, from .eh_frame or .debug_frame, or NULL. Use free(). */
Dwarf_Frame *target__frame_at(struct target *target, uint64_t address);

/* Asks debuginfod for a source file. Returns a local path for the caller to free, or NULL. */
char *target__fetch_source(struct target *target, const char *path);

struct btf;

/* The BTF of the kernel, or of a module on top of it. Fails with ERROR_ABSENT if there is none. */
must_check struct error *target__btf(struct target *target, const struct btf **ret);
