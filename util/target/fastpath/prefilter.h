/* Rules out units without decoding them. */
#pragma once

#include "util/target/dwarf/debug_info.h"

struct prefilter;

/* Returns NULL if the names are so many or so short that seeking them does not pay. */
struct prefilter *prefilter__new(const struct debug_info *info, const struct name_set *names);
/* One for the units that may refer to the entries at uint32_t @offsets, which it sorts; or NULL. */
struct prefilter *prefilter__for_references(const struct dwarf_file *file, GArray *offsets);
void prefilter__free(struct prefilter *prefilter);
DEFINE_AUTOFREE(prefilter)

/* These take NULL too, and several threads may ask at once. */

/* It does not if so many strings match that decoding every unit is faster. */
bool prefilter__drops_units(const struct prefilter *prefilter);
/* False only if @unit holds nothing that is sought. */
bool prefilter__passes(const struct prefilter *prefilter, const struct unit *unit);
/* False only if @text, a name in the file, is none of @names. It seldom has to read the text. */
bool prefilter__matches_name(const struct prefilter *prefilter, const struct name_set *names,
			     const char *text);
/* The next bytes in @unit that are like a name's offset or part of its text. It must drop units. */
const uint8_t *prefilter__next_mention(const struct prefilter *prefilter, const struct unit *unit,
				       const uint8_t *from);
