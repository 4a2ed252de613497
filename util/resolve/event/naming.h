/* The names of groups, events and arguments: C identifiers within the kernel's limits. */
#pragma once

#include "util/resolve/core/resolver.h"

enum {
	ARGUMENT_NAME_LIMIT = 32
};

/* Makes an identifier of @wanted and @suffix. One that is cut gets a hash to tell it apart. */
const char *identifier__make(struct arena *arena, const char *wanted, const char *suffix,
			     size_t limit);

bool argument_name__is_reserved(const char *name);

const char *naming__group(struct resolver *resolver, const struct spec *spec,
			  const struct srcloc *srcloc);
/* @copy tells apart the events that one name would get; the first is 0. */
const char *naming__event(struct resolver *resolver, const struct spec *spec,
			  const struct srcloc *srcloc, unsigned int copy);
