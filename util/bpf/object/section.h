/* A BPF program's section name that says where it runs: `exec=./app;work=do_work n req->len`. */
#pragma once

#include "util/resolve/resolve.h"

enum section_kind {
	SECTION_OF_LIBBPF, /* kprobe/NAME and the like, which libbpf loads and attaches */
	SECTION_DEFINITION,
	SECTION_TRACEPOINT, /* GROUP:EVENT */
	SECTION_UNATTACHED, /* !GROUP:EVENT: a tracepoint program for tail calls */
};

struct program_section {
	enum section_kind kind;
	const char *text; /* without the terms */
	struct spec spec; /* of a definition */
	enum inlines inlines;
	bool force;
};

/* Whether probe generates the program that calls it: see user program.h. */
static inline bool section__has_user_program(const struct program_section *section)
{
	return section->kind == SECTION_DEFINITION || section->kind == SECTION_TRACEPOINT;
}

/* For a name that libbpf does not know. @target is for a definition that names none. */
must_check struct error *section__parse(struct arena *arena, const char *name,
					const struct target_spec *target,
					struct program_section *ret);
