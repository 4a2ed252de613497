/* -F and -V for the kernel's tracepoints. */
#pragma once

#include "util/resolve/listing.h"
#include "util/spec/filter.h"

/* Appends each "GROUP:EVENT" that @filter takes. The names live in @arena. */
must_check struct error *tracepoints__list(const struct filter *filter, struct arena *arena,
					   GPtrArray *names);

/* Appends a struct listed_site, with its fields, for each that @glob matches. */
must_check struct error *tracepoints__list_fields(const char *glob, struct plan *plan,
						  GArray *sites);
