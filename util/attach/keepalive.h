/*
 * Keeps uprobes in all traced processes.
 *
 * The kernel leaves a breakpoint in a process only while some event has one of its threads as the
 * target. But to switch between two tasks whose events were inherited alike, it just swaps their
 * events. When one task then exits, it takes the other's along, and the other's probes fall silent.
 */
#pragma once

#include "util/perf/rings.h"

struct keepalive;

/* @ids, of uint32_t, are the uprobe events. Call it before a command runs. *@ret may stay NULL. */
must_check struct error *keepalive__new(struct rings *rings, const struct traced_tasks *traced,
					const GArray *ids, struct keepalive **ret);
void keepalive__free(struct keepalive *keepalive);
DEFINE_AUTOFREE(keepalive)
