/*
 * A candidate is the sites that one source location needs, before it is known which event they
 * join.
 */
#pragma once

#include "util/resolve/event/resolved_arg.h"

struct candidate {
	struct srcloc srcloc;
	struct site *sites; /* one, or a function's entry and its returns */
	size_t site_count;
	GArray *resolved_args; /* each with the fetch of the site that reads it */
	GPtrArray *signature; /* what the sites of its event must agree on; NULL until asked for */
	bool is_paired;
	bool lacks_argument; /* one that was asked for by name */
};

/* Appends a struct candidate for each of @srclocs that takes a probe. Fails if none does. */
must_check struct error *candidates__make(struct resolver *resolver, const struct spec *spec,
					  const GArray *srclocs, GArray **ret);

/* Fails if an argument can be had at no site, and says why and where it can. */
must_check struct error *candidates__check_arguments(struct resolver *resolver,
						     const struct spec *spec, GArray *candidates);

/* Adds the sites to @plan, in as few events as their names and arguments allow. */
must_check struct error *candidates__add_events(struct resolver *resolver, const struct spec *spec,
						const GArray *candidates,
						const struct plan_target *target,
						struct plan *plan);

/*
 * Whether a probe at @srcloc is best moved past a prologue, where the variables have been stored.
 */
bool spec__wants_prologue_skipped(const struct spec *spec);
