/* What the call frame information (CFI) says of a function's frame at an address. */
#pragma once

#include <stdlib.h>

#include "util/resolve/core/resolver.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dwarf_Frame, free)

/* The usual rule: the frame address is a register plus an offset. */
struct cfa_rule {
	uint64_t base;
	int64_t offset;
};

static inline struct cfa_rule cfa_rule__at_entry(const struct arch *arch)
{
	return (struct cfa_rule){ arch->stack_pointer, arch->pushed_by_call };
}

static inline bool cfa_rule__equal(struct cfa_rule a, struct cfa_rule b)
{
	return a.base == b.base && a.offset == b.offset;
}

/* A rule of any other form has no register as its base. With none at all, it is the entry's. */
struct cfa_rule cfa_rule__at(struct resolver *resolver, uint64_t address);

bool frame__saves(struct resolver *resolver, uint64_t address, int number);
bool frame__has_rules(struct resolver *resolver, uint64_t address);
/* Whether the stack at @address is as it was at the entry, or nothing says otherwise. */
bool frame__is_bare(struct resolver *resolver, uint64_t address);
/* Whether the code at @address is reached by a call, or nothing says otherwise. */
bool frame__is_called(struct resolver *resolver, uint64_t address);
