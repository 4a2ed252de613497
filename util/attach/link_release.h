#pragma once

#include <glib.h>

/*
 * Closes all of @links, an fd_list, and returns once none of their probes is in place. @last_probes
 * holds the struct probe that each link ends with.
 */
void links__release(GArray *links, const GArray *last_probes);
