/*
 * Keeps an eye on the probed programs' files. A probe is an offset in a file, and in other code
 * that offset may be inside an instruction, where a breakpoint would corrupt the program.
 */
#pragma once

#include "cmd/actions.h"

struct binaries;

/* @process is the first of -p, or 0. */
struct binaries *binaries__new(struct targets *targets, pid_t process);
void binaries__free(struct binaries *binaries);

/*
 * Call it for each target before resolving. With -p in a container, it changes @spec to mean the
 * container's file if that has one of the name.
 */
void binaries__watch(struct binaries *binaries, struct target_spec *spec);

/* Fails if a name no longer leads to the code that was resolved. */
must_check struct error *binaries__check_names(const struct binaries *binaries);
/* Fails if a probed file has been written over. */
must_check struct error *binaries__check_contents(const struct binaries *binaries);
/* Says so if another file has taken the name of a probed one. */
void binaries__note_replaced(const struct binaries *binaries, const struct log *log);
