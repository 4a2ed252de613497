/*
 * The kernel runs no program at a kprobe while the CPU is in another one, or in a system call on a
 * BPF map. Some kernels, such as 6.1, do not count that, but it shows as hits without a run.
 */
#pragma once

#include "util/bpf/handler.h"
#include "util/tracefs/live_group.h"

/* Reports them for @group's events from number @first on, which run @handler's programs. */
void skips__add(struct attachment *attachment, const struct handler *handler,
		const struct live_group *group, unsigned int first);
