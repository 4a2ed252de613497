/* Rules out units without decoding them. */
#pragma once

#include "util/target/dwarf/debug_info.h"

struct sieve;

/* Returns NULL if the names are so many or so short that seeking them does not pay. */
struct sieve *sieve__new(const struct debug_info *info, const struct name_set *names);
/* One for the units that may refer to the entries at uint32_t @offsets, which it sorts; or NULL. */
struct sieve *sieve__for_references(const struct dwarf_file *file, GArray *offsets);
void sieve__free(struct sieve *sieve);
DEFINE_AUTOFREE(sieve)

/* These take NULL too, and several threads may ask at once. */

/* It does not if so many strings match that decoding every unit is faster. */
bool sieve__drops_units(const struct sieve *sieve);
/* False only if @unit holds nothing that is sought. */
bool sieve__passes(const struct sieve *sieve, const struct unit *unit);
/* False only if @text, a name in the file, is none of @names. It seldom has to read the text. */
bool sieve__matches_name(const struct sieve *sieve, const struct name_set *names, const char *text);
