/*
 * Keeps an eye on the probed programs' files. A probe is an offset in a file, and in other code
 * that offset may be inside an instruction, where a breakpoint would corrupt the program.
 */
#pragma once

#include "cmd/actions.h"

struct binaries;

/* Call it before resolving. */
struct binaries *binaries__new(const struct run *run);
void binaries__free(struct binaries *binaries);

/* Fails if a name no longer leads to the code that was resolved. */
must_check struct error *binaries__check_names(const struct binaries *binaries);
/* Fails if a probed file has been written over. */
must_check struct error *binaries__check_contents(const struct binaries *binaries);
/* Says so if another file has taken the name of a probed one. */
void binaries__note_replaced(const struct binaries *binaries, const struct log *log);
