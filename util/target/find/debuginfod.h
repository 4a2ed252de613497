/* Downloads from the servers in DEBUGINFOD_URLS. */
#pragma once

#include "util/base/error.h"
#include "util/base/log.h"

bool debuginfod__is_set_up(void);

/*
 * Gives the local path of a build's debug file or, with @source, of that source file; the caller
 * frees it. Fails with ERROR_ABSENT if no server is set.
 */
must_check struct error *debuginfod__fetch(const char *build_id, const char *source,
					   const struct log *log, char **ret);
