/* Keeps -o and --record off the files that the run, or a process, depends on. */
#pragma once

#include "cmd/options.h"

/* Call it before anything is written. */
must_check struct error *outputs__check(const struct options *options);
