/* How a result of some type is returned. */
#pragma once

#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/ctype.h"

struct result_layout {
	enum result_class class;
	uint64_t second_offset; /* of the bytes that the second register has, or 0 for none */
};

/* Not for Go. For LANGUAGE_OTHER only numbers are known. */
struct result_layout result_layout__of(struct resolver *resolver, const struct ctype *type,
				       enum language language);
