/* From the definitions and spans of a live run to the events of its plan. */
#pragma once

#include "cmd/actions.h"
#include "cmd/live/extras.h"

/* Adds the events of the definitions that bound no span. */
must_check struct error *definitions__resolve(const struct run *run,
					      const struct query_options *query,
					      const struct resolve_options *options);
/* Adds each span, with the events of its ends. */
must_check struct error *definitions__resolve_spans(const struct run *run,
						    const struct query_options *query,
						    const struct resolve_options *options,
						    struct extras *extras);
