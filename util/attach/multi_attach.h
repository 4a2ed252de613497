/* The system calls that put one BPF program on many sites at once. */
#pragma once

#include "util/bpf/dispatch.h"

struct multi_attach {
	enum site_key_kind site_key;
	int kernel_attach_type, user_attach_type; /* which the program must be loaded for */
	/* Orders two user sites, or returns 0 if one call can take both. NULL if it always can. */
	int (*compare)(const struct probe *a, const struct probe *b);
	/*
	 * Puts @program on all of @sites, which are one group, or on none. Appends the descriptors
	 * that own the probes to @fds, an fd_list. The program runs at once, and may for any task.
	 */
	struct error *(*open)(const struct probe_list *sites, int program,
			      const struct traced_tasks *traced, GArray *fds);
	/* Whether it places user sites in the traced processes alone. */
	bool (*spares_others)(const struct traced_tasks *traced);
	/* How many hits the kernel has missed at such a descriptor. May be NULL. */
	uint64_t (*count_missed)(int fd);
};

extern const struct multi_attach link_attach, probe_cnt_attach;

/*
 * Splits @probes into as few groups as @call can take in one go each, and calls @visit on each.
 * The groups last only for that call.
 */
struct group_visitor {
	struct error *(*visit)(void *context, const struct probe *probes, size_t count);
	void *context;
};

must_check struct error *multi_attach__for_each_group(const struct multi_attach *call,
						      const struct probe *probes, size_t count,
						      const struct group_visitor *visitor);

/* Each is a way's @check. */
struct error *link_attach__check(bool in_kernel);
struct error *probe_cnt_attach__check(bool in_kernel);

/*
 * Whether kernel links catch returns with a rethook, as before Linux 6.14. The function graph
 * tracer, which took its place, does not always give a program the stack pointer.
 */
bool link_attach__returns_by_rethook(void);

/* A way's @obstacle for a kernel site that it knows by its address alone. */
const char *probe__address_obstacle(const struct probe *probe, const struct attach_options *options,
				    bool is_forced);
