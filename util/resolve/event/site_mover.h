/*
 * A uprobe on an instruction that the kernel must single-step costs many times as much as one on an
 * instruction that it emulates. This moves a live plan's sites to the latter, where they then fire
 * as often and fetch the same values.
 */
#pragma once

#include "util/resolve/core/resolver.h"

struct move_options {
	bool shows_hits; /* so none may be lost to a crash, as the last before it matters most */
	bool has_stacks;
};

struct site_mover;

struct site_mover *site_mover__new(const struct move_options *options);
void site_mover__free(struct site_mover *mover);
DEFINE_AUTOFREE(site_mover)

/* Takes over @arena, which owns some resolvers, for the code that they have decoded. */
void site_mover__adopt(struct site_mover *mover, struct arena *arena, const GPtrArray *resolvers);
/* Once all events are in @plan, and while the options that they were resolved with last. */
void site_mover__run(struct site_mover *mover, struct plan *plan);
