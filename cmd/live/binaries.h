/*
 * Keeps an eye on the probed programs' files. A probe is an offset in a file, and in other code
 * that offset may be inside an instruction, where a breakpoint would corrupt the program.
 */
#pragma once

#include "cmd/actions.h"
#include "cmd/live/subjects.h"
#include "util/target/find/traced_files.h"

/* The files that they run now, or that the command will. NULL for the whole machine. */
struct traced_files *subjects__files(const struct subjects *subjects, const struct options *options,
				     struct targets *targets);

struct binaries;

/* @files may be NULL. */
struct binaries *binaries__new(struct targets *targets, struct traced_files *files);
void binaries__free(struct binaries *binaries);

/* Call it for each target before resolving. */
void binaries__watch(struct binaries *binaries, const struct target_spec *spec);
/* Adds the files that resolving has led to: by a tail call, or in search of a function. */
void binaries__watch_plan(struct binaries *binaries, const struct plan *plan);

/* Fails if a name no longer leads to the code that was resolved. */
must_check struct error *binaries__check_names(const struct binaries *binaries);
/* Fails if a probed file has been written over. */
must_check struct error *binaries__check_contents(const struct binaries *binaries);
/* Says so if another file has taken the name of a probed one. */
void binaries__note_replaced(const struct binaries *binaries, const struct log *log);
