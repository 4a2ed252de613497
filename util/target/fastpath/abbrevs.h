/* A unit's abbreviations, boiled down to what it takes to step from one entry to the next. */
#pragma once

#include "util/target/dwarf/debug_info.h"

enum {
	SIZE_VARIES = UINT16_MAX,
	COMMON_FORMS = 0x30,
};

struct attribute {
	uint16_t name, form;
	uint16_t size; /* or SIZE_VARIES */
};

struct abbrev {
	uint32_t first_attribute, attribute_count;
	uint16_t tag; /* 0 for a code that is not defined */
	uint16_t size; /* of all attributes, or SIZE_VARIES */
	uint16_t sibling_at; /* where a 4-byte DW_AT_sibling is among them, or SIZE_VARIES */
	bool has_children;
};

struct abbrevs {
	const struct unit *unit; /* that they were read for, or NULL */
	uint16_t form_sizes[COMMON_FORMS];
	struct abbrev *by_code;
	struct attribute *attributes;
	size_t code_count, code_room, attribute_count, attribute_room;
};

/* Replaces what @abbrevs held, which starts out zeroed. False if they are invalid or unusual. */
bool abbrevs__read(struct abbrevs *abbrevs, const struct dwarf_file *file, const struct unit *unit);
void abbrevs__exit(struct abbrevs *abbrevs);

/* Whether some entry may take its name from another unit. It errs on the side of yes. */
bool debug_info__has_far_origins(const struct debug_info *info);
