/* How one program that runs at many sites finds out at which one it is. */
#pragma once

#include "util/attach/backend.h"
#include "util/bpf/compile.h"

enum site_key_kind {
	SITE_KEY_COOKIE, /* a link's, which is the cookie itself */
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
 * Sites at one place look alike to a program, so they need one each. Gives each of @probes the
 * number of a layer in which it looks like no other. The caller frees the result.
 */
uint32_t *dispatch__layers(const struct probe *probes, size_t count, enum site_key_kind site_key);

/* Holds the tables of programs until they are loaded, and what it has learned of the kernel. */
struct dispatch;

struct dispatch *dispatch__new(void);
void dispatch__free(struct dispatch *dispatch);
DEFINE_AUTOFREE(dispatch)

enum {
	DISPATCH_BUFFER_SIZE = 128
};

/*
 * Leaves the site's cookie in R0, or goes to @unknown. @sites are of one layer. With
 * @wants_address, it also sets the compiler's site_address for a user site. It spoils R1 to R5 and
 * @buffer.
 */
must_check struct error *dispatch__emit(struct dispatch *dispatch, const struct probe_list *sites,
					const struct compiler *compiler, bool wants_address,
					struct slot buffer, struct label unknown);
