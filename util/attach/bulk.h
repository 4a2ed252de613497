/* The system calls that put one BPF program on many sites at once. */
#pragma once

#include "util/bpf/dispatch.h"

struct bulk_call {
	enum site_clue clue;
	int kernel_attach_type, user_attach_type; /* which the program must be loaded for */
	/* Orders two user sites, or returns 0 if one call can take both. NULL if it always can. */
	int (*compare)(const struct probe *a, const struct probe *b);
	/*
	 * Puts @program on all of @sites, which are one group, or on none. Appends the descriptors
	 * that own the probes to @fds, an fd_list. The program runs at once, and may for any task.
	 */
	struct error *(*open)(const struct tagged_probes *sites, int program,
			      const struct traced_tasks *traced, GArray *fds);
	/* Whether it places user sites in the traced processes alone. */
	bool (*spares_others)(const struct traced_tasks *traced);
	/* How many hits the kernel has missed at such a descriptor. May be NULL. */
	uint64_t (*count_missed)(int fd);
};

extern const struct bulk_call bulk_link, bulk_multi;

/*
 * Splits @probes into as few groups as @call can take in one go each, and calls @visit on each.
 * The groups last only for that call.
 */
struct group_visitor {
	struct error *(*visit)(void *context, const struct probe *probes, size_t count);
	void *context;
};

must_check struct error *bulk_call__for_each_group(const struct bulk_call *call,
						   const struct probe *probes, size_t count,
						   const struct group_visitor *visitor);

/* Each is a way's @check. */
struct error *bulk_link__check(bool in_kernel);
struct error *bulk_multi__check(bool in_kernel);

/*
 * Whether kernel links catch returns with a rethook, as before Linux 6.14. The function graph
 * tracer, which took its place, does not always give a program the stack pointer.
 */
bool bulk_link__returns_by_rethook(void);

/* A way's @obstacle for a kernel site that it knows by its address alone. */
const char *probe__address_obstacle(const struct probe *probe, const struct attach_options *options,
				    bool is_forced);
