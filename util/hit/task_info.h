#pragma once

#include "util/hit/hit.h"

/* A sink that gives each hit the latest task_info of its thread. */
struct sink *task_info_sink__new(struct sink *next);
