/* A hit of a site that was moved to a cheaper instruction shows where the site stands for. */
#pragma once

#include "util/hit/hit.h"

/* A sink that sets the address back, in the hit and in its stack. */
struct sink *moved_sites_sink__new(struct sink *next);
