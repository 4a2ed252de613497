/* Tells apart functions that have one name. */
#pragma once

#include "util/resolve/core/resolver.h"

struct function_identity {
	const char *name; /* demangled, with its scopes; NULL if there is none */
	struct resolver *resolver;
	struct srcloc srcloc;
	struct event *event;
	/* The rest is worked out only once the name turns out not to be enough. */
	bool is_complete, is_local;
	const char *signature; /* with the types of the parameters */
	const char *symbol; /* where there is no debug data */
	const char *file;
	unsigned int line;
};

struct function_identity function_identity__of(struct resolver *resolver,
					       const struct srcloc *srcloc);
/* For two that have the same name. */
bool function_identity__equal(struct function_identity *a, struct function_identity *b);

/*
 * Sets the function of the event of each of @identities, so that different ones read differently.
 */
void namesakes__name_events(const GPtrArray *identities);
