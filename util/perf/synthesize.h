/*
 * The kernel sends sideband only for what changes. These make the same records, with time 0, for
 * what exists already. Call them once the events are enabled, so that nothing falls in between.
 */
#pragma once

#include <sys/types.h>

#include "util/hit/hit.h"
#include "util/hit/records.h"

/* A COMM for each thread, and an MMAP2 for each executable mapping, unless the process is gone. */
must_check struct error *synthesize__process(struct sink *sink, pid_t pid);

/* An MMAP2 with pid -1 for the kernel, and for each module as "[NAME]", unless they are hidden. */
must_check struct error *synthesize__kernel(struct sink *sink);

/* A KSYMBOL for each function of each loaded BPF program, and a BPF_EVENT for the program. */
must_check struct error *synthesize__bpf_programs(struct sink *sink);

/* Passes on a record made of @size bytes at @head, which begin with a header, and then @name. */
must_check struct error *synthesize__record(struct sink *sink, const struct origin *origin,
					    const void *head, size_t size, const char *name);

/* Puts the build ID @hex in place of the inode, unless it is NULL or too long. */
void mmap2_record__set_build_id(struct mmap2_record *record, const char *hex);
