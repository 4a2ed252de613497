/* A user's BPF program, which runs first at an event's sites and may drop the hit. */
#pragma once

#include "util/bpf/dispatch.h"

/* A way gets the events of one wrapper in a call of their own. */
struct wrapper {
	/*
	 * Replaces *@program with one that goes on in it for the hits that pass, or that returns 1
	 * for them if it is -1. The new descriptor stays the wrapper's.
	 */
	struct error *(*wrap)(struct wrapper *wrapper, const struct probe_list *sites,
			      int attach_type, int *program);
};

/* As stacks__attach(), for probes that have a wrapper. */
must_check struct error *wrapped_stacks__attach(struct attachment *attachment, bool one_per_site,
						const struct probe *probes, size_t count);
