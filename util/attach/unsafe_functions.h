/* The kernel functions that a glob must not probe. */
#pragma once

#include "util/attach/backend.h"
#include "util/target/name_set.h"

struct name_set *hazards__new(void);

/* Whether @probe came from a glob, and lies in code that a hit itself runs or depends on. */
bool probe__is_hazard(const struct probe *probe, const struct name_set *hazards);
