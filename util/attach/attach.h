/* Carries out a strategy: offers the probes to each back end in turn, and accounts for the rest. */
#pragma once

#include "util/attach/attachment.h"

/*
 * Puts every site in place, with nothing reported yet. A site that the kernel refuses fails the
 * call, with its name, unless it came from a glob. Adds those that it goes on without to the set
 * @left_out.
 */
must_check struct error *attach__place_probes(struct attachment *attachment, GHashTable *left_out);
