/*
 * Before x86 Linux turns a kprobe into a jump, can_optimize() decodes the function up to the next
 * symbol. For the last one of a module's init or core text, that is up to the end of the page,
 * through the zeros that fill it. An instruction that straddles that end takes the decoder into the
 * guard page, and the kernel oopses.
 */
#pragma once

#include "util/target/internal.h"
#include "util/target/symbols.h"

/* Whether that would happen for a kprobe in @function, in a module that has a file. */
bool module_text__is_overrun(struct target *target, const struct symbol *function);
