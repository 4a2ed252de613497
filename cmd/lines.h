/* -L, for a live run that counts its lines. */
#pragma once

#include "cmd/actions.h"
#include "util/report/report.h"
#include "util/resolve/listing.h"

must_check struct error *listing__find(const struct run *run, struct listing *ret);
/* The source with each line's count beside it. @listing must outlive the result. */
struct sink *listing_report__new(const struct listing *listing,
				 const struct report_options *options);
