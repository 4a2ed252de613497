/* Where a variable is at one moment. A location that may be stale is none. */
#pragma once

#include "util/resolve/value/evaluate.h"
#include "util/resolve/value/scope.h"

struct ctype variable__type(const struct variable *variable);
const struct location *variable__locate(const struct moment *moment,
					const struct variable *variable);
