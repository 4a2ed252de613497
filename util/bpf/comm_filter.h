/* Tests the name of the current process against a glob, in BPF. */
#pragma once

#include "util/bpf/code.h"

struct comm_filter;

must_check struct error *comm_filter__new(const char *glob, struct comm_filter **ret);
void comm_filter__free(struct comm_filter *filter);
DEFINE_AUTOFREE(comm_filter)

/* Goes to @other unless the name matches. It spoils R0 to R5, and COMM_SIZE bytes at @buffer. */
void comm_filter__emit(const struct comm_filter *filter, struct code *code, struct slot buffer,
		       struct label other);
