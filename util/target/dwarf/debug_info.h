/* A target's DWARF, opened for libdw, and the list of its units. */
#pragma once

#include "util/base/cursor.h"
#include "util/target/debug.h"
#include "util/target/file/relocation.h"
#include "util/target/internal.h"

#define ORIGIN_LIMIT 16 /* how many dwarf_attr_integrate() follows */

struct unit {
	Dwarf_CU *handle;
	uint64_t offset, end; /* in .debug_info */
	const uint8_t *first_entry;
	struct cursor string_offsets; /* its part of .debug_str_offsets, if any */
	uint64_t abbrev_offset;
	uint16_t version;
	uint8_t type, address_size, offset_size;
	unsigned int last_search; /* the last one that scanned it */
	bool is_relocated;
	bool has_split; /* a skeleton whose .dwo file was found */
};

/* The DWARF of one file. A missing section is empty. */
struct dwarf_file {
	struct elf_file *file;
	Dwarf *dwarf;
	struct section info, abbrev, str, str_offsets, line, line_str, aranges;

	/* Units are listed only as far as needed, since each header lies on a page of its own. */
	GPtrArray *units;
	uint64_t listed_size, released_size;
	bool is_damaged; /* the list ended early */

	/* Those of a module's .debug_info, which are applied a unit at a time. */
	struct relocations relocations;
};

struct debug_info {
	struct error *failure; /* why the rest cannot be used */
	struct dwarf_file main;
	struct dwarf_file supplement; /* from dwz; its file is ours, or NULL */
	GArray *listed_ranges, *other_ranges; /* which unit covers which addresses */
	unsigned int search_count;
	GHashTable *subprogram_indexes; /* by unit: which function covers which addresses */
	bool noted_missing_split;
};

/* Returns NULL if target__need_dwarf() fails. */
struct debug_info *target__debug_info(struct target *target);

error_result struct error *dwarf_file__damaged(const struct dwarf_file *file);

/* Returns a unit by its number, or NULL after the last. */
struct unit *dwarf_file__unit(struct dwarf_file *file, size_t number);
/* The same for a walk that needs only each unit's top entry, and so keeps few pages. */
struct unit *dwarf_file__peek_unit(struct dwarf_file *file, size_t number);
/* Returns the unit that starts at @offset, or NULL. */
struct unit *dwarf_file__unit_at_offset(struct dwarf_file *file, uint64_t offset);

/* Lets go of the pages of @count units that follow one another. They can still be read. */
void dwarf_file__release_units(const struct dwarf_file *file, struct unit *const *units,
			       size_t count);

struct relocations unit__relocations(const struct dwarf_file *file, const struct unit *unit);
/* Makes all of a unit's entries fit to read. Before that, only its top entry is. */
void unit__prepare(struct dwarf_file *file, struct unit *unit);
/* The top entry in this file, which for a split unit is only the skeleton. */
bool unit__top(const struct unit *unit, Dwarf_Die *ret);
/* Prepares a unit and gives its real top entry. False if that is in a missing .dwo file. */
bool target__open_unit(struct target *target, struct unit *unit, Dwarf_Die *ret);
