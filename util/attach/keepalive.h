/* Watches over the user probes that are in the traced processes alone, by inherited events. */
#pragma once

#include "util/attach/attachment.h"

/* Adds a batch for the trace events with these uint32_t @ids, if any. They are open already. */
must_check struct error *keepalive__add(struct attachment *attachment, const GArray *ids);
