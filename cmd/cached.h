/* -a, -l and -d with --cache. */
#pragma once

#include "cmd/actions.h"
#include "util/cache/cache.h"

/* Stores the definitions that @plan came from. */
must_check struct error *cached__store(struct run *run, const struct plan *plan,
				       struct cache *cache);
must_check struct error *cached__list(struct run *run);
must_check struct error *cached__delete(struct run *run);
