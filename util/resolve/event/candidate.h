/* A draft is the sites that one place needs, before it is known which event they join. */
#pragma once

#include "util/resolve/event/reading.h"

struct draft {
	struct place place;
	struct site *sites; /* one, or a function's entry and its returns */
	size_t site_count;
	GArray *readings; /* of struct reading, each with the fetch of the site that reads it */
	GPtrArray *signature; /* what the sites of its event must agree on; NULL until asked for */
	bool is_paired;
	bool lacks_argument; /* one that was asked for by name */
};

/* Appends a struct draft for each of @places that takes a probe. Fails if none does. */
must_check struct error *drafts__make(struct resolver *resolver, const struct spec *spec,
				      const GArray *places, GArray **ret);

/* Fails if an argument can be had at no site, and says why and where it can. */
must_check struct error *drafts__check_arguments(struct resolver *resolver, const struct spec *spec,
						 GArray *drafts);

/* Adds the sites to @plan, in as few events as their names and arguments allow. */
must_check struct error *drafts__add_events(struct resolver *resolver, const struct spec *spec,
					    const GArray *drafts, const struct plan_target *target,
					    struct plan *plan);

/* Whether a probe at @place is best moved past a prologue, where the variables have been stored. */
bool spec__wants_prologue_skipped(const struct spec *spec);
