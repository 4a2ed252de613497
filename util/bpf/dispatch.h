/* How one program that runs at many sites finds out at which one it is. */
#pragma once

#include "util/bpf/offload.h"
#include "util/target/kernel_btf.h"

#define NO_KERNEL_BTF "The kernel has no BTF by which BPF can tell user sites apart."

enum site_key_kind {
	SITE_KEY_COOKIE, /* a link's attach cookie */
	SITE_KEY_OFFSET, /* a perf event's: the kernel address, or the offset in whichever file */
	SITE_KEY_OFFSET_AND_PATH, /* the same, and the kernel was given each target's own path */
};

/* Sites that share a program: all in the kernel or all not, and all SITE_RETURN or all not. */
struct probe_list {
	const struct probe *probes;
	const uint64_t *cookies; /* any number for each */
	size_t count;
	enum site_key_kind site_key;
};

/*
 * Splits @probes into as few lists as can share a program each, and calls @visit on them. Sites at
 * one place look alike to a program, so they go into different ones. The lists last only for that
 * call.
 */
struct list_visitor {
	enum site_key_kind site_key;
	/* Orders two user sites, or returns 0 if they may share. NULL if all may. */
	int (*compare)(const struct probe *a, const struct probe *b);
	struct error *(*visit)(void *context, const struct probe *probes, size_t count);
	void *context;
};

must_check struct error *probes__for_each_list(const struct probe *probes, size_t count,
					       const struct list_visitor *visitor);

/* Whether the user sites among @probes can be told apart on a perf event only with kernel BTF. */
bool probes__need_btf(const struct probe *probes, size_t count);

/* Holds the tables of programs until they are loaded, and what it has learned of the kernel. */
struct dispatch;

struct dispatch *dispatch__new(void);
void dispatch__free(struct dispatch *dispatch);
DEFINE_AUTOFREE(dispatch)

enum {
	DISPATCH_BUFFER_SIZE = 128
};

/*
 * Leaves the site's cookie in R0, or goes to @unknown. With
 * @wants_address, it also sets the compiler's site_address for a user site. It spoils R1 to R5 and
 * @buffer.
 */
must_check struct error *dispatch__emit(struct dispatch *dispatch, const struct probe_list *sites,
					const struct compiler *compiler, bool wants_address,
					struct slot buffer, struct label unknown);
