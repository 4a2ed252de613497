/* One probe: where it goes, and what it reads there. */
#pragma once

#include "util/resolve/code/spot.h"
#include "util/resolve/event/reading.h"

struct site_request {
	const struct spec *spec;
	const struct place *place; /* where the probe should go */
	const struct place *scope; /* whose variables it means: a return's are the entry's */
	enum site_role role;
	bool is_paired;
	const struct spot *detour; /* where the probe has to go instead, or NULL */
};

/*
 * Fills in @site and @readings. If the place takes no probe, that is no error, but *@refusal then
 * completes the sentence "PLACE is ...".
 */
must_check struct error *site__make(struct resolver *resolver, const struct site_request *request,
				    struct site *site, GArray *readings, const char **refusal);
