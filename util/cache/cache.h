/*
 * The definitions that --cache stores. An entry holds only what the user typed, and for which
 * build. It is resolved anew whenever it is used, so it can never be stale.
 */
#pragma once

#include "util/spec/spec.h"

struct cache_entry {
	struct target_spec target; /* named by a module's name or a binary's real path */
	const char *build_id; /* "" if the target has none */
	const char *group, *event;
	const char *definition;
};

struct cache {
	struct arena *arena;
	const char *path;
	int lock;
	GArray *entries; /* of struct cache_entry, with those of one target together */
};

/* Reads the user's cache, which may not exist yet. Other runs wait while it is open @to_change. */
must_check struct error *cache__open(bool to_change, struct cache **ret);
void cache__free(struct cache *cache);
DEFINE_AUTOFREE(cache)

/* Copies @entry in, in place of an equal definition or an event of that name in the same target. */
void cache__put(struct cache *cache, const struct cache_entry *entry);
must_check struct error *cache__save(const struct cache *cache);

bool cache_entry__same_target(const struct cache_entry *a, const struct cache_entry *b);
