/* Tracepoints with arguments, which a BPF program fetches, tests and adds up as at any site. */
#pragma once

#include "util/attach/attachment.h"

/* Attaches those of @plan's events. */
must_check struct error *tracepoints__attach(struct attachment *attachment,
					     const struct plan *plan);
