/* The system calls that put one BPF program on many sites at once. */
#pragma once

#include "util/attach/strategy.h"
#include "util/bpf/dispatch.h"

struct multi_attach {
	enum site_key_kind site_key;
	int kernel_attach_type, user_attach_type; /* which the program must be loaded for */
	/* Orders two user sites, or returns 0 if one call can take both. NULL if it always can. */
	int (*compare)(const struct probe *a, const struct probe *b);
	/*
	 * Puts @program on all of @sites, which are one group, or on none. Appends the descriptors
	 * that own the probes to @fds, an fd_list. The program runs at once, and for any task.
	 */
	struct error *(*open)(const struct probe_list *sites, int program, GArray *fds);
	/* How many hits the kernel has missed at such a descriptor. May be NULL. */
	uint64_t (*count_missed)(int fd);
};

extern const struct multi_attach link_attach, probe_cnt_attach;

/* Each says why the kernel cannot take sites of that kind, and leaves nothing behind. */
struct error *link_attach__check(bool in_kernel);
struct error *probe_cnt_attach__check(bool in_kernel);

/*
 * Whether kernel links catch returns with a rethook, as before Linux 6.14. The function graph
 * tracer, which took its place, does not always give a program the stack pointer.
 */
bool link_attach__returns_by_rethook(void);
