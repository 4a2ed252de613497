/* Where a variable is at one moment. A location that may be stale is none. */
#pragma once

#include "util/resolve/value/location.h"
#include "util/resolve/value/scope.h"

struct ctype variable__type(const struct variable *variable);
const struct location *variable__locate(const struct moment *moment,
					const struct variable *variable);

/* What the debug data says of @die, taken at its word. */
const struct location *variable__read_location(const struct moment *moment, Dwarf_Die *die);
