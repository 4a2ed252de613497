/*
 * Tells from its raw bytes that a unit cannot hold any of some names. A name is in a unit either as
 * text, or as its offset in .debug_str: in the unit itself, its relocations or .debug_str_offsets.
 */
#pragma once

#include "util/target/dwarf/debug_info.h"

struct sieve;

/* Returns NULL if the names are so many or so short that decoding every unit is faster. */
struct sieve *sieve__new(const struct dwarf_file *file, const struct name_set *names);
void sieve__free(struct sieve *sieve);
DEFINE_AUTOFREE(sieve)

/* False only if no string in @unit matches. Several threads may ask at once. */
bool sieve__passes(const struct sieve *sieve, const struct unit *unit);
