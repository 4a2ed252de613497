/* The code that gets a user's program its arguments, from wherever one site keeps them. */
#pragma once

#include "util/bpf/call_table.h"

/* Fills the words at REG_RECORD, and ends with an enum trampoline_result in R0. */
void trampoline__emit(const struct site_code *site, const struct call_table *calls);
