/* One probe: where it goes, and what it reads there. */
#pragma once

#include "util/resolve/code/probe_addr.h"
#include "util/resolve/code/tail_calls.h"
#include "util/resolve/event/resolved_arg.h"

/* What the two ends of a call fetch to find each other, besides the frame. */
struct pairing {
	bool is_go;
	bool has_return_address;
	uint64_t registers; /* a bit for each that goes into the fingerprint */
};

struct site_request {
	const struct spec *spec;
	const struct srcloc *srcloc; /* where the probe should go */
	const struct srcloc *scope; /* whose variables it means: a return's are the entry's */
	enum site_role role;
	const struct pairing *pairing; /* NULL unless the event is paired */
	bool returns_at_once; /* the SITE_CALL is on a return instruction */
	const struct probe_addr *moved_to; /* where the probe has to go instead, or NULL */
};

/*
 * Fills in @site and @resolved_args. If the srcloc takes no probe, that is no error, but
 * *@refusal then completes the sentence "PLACE is ...".
 */
must_check struct error *site__make(struct resolver *resolver, const struct site_request *request,
				    struct site *site, GArray *resolved_args, const char **refusal);

/*
 * Fills in @site but for its arguments, and the @probe_addr where it is. False if @end takes no
 * probe.
 */
bool site__make_shared(const struct call_end *end, const struct pairing *pairing, struct site *site,
		       struct probe_addr *probe_addr);
