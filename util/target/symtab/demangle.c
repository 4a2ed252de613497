#include <libiberty/demangle.h>
#include <string.h>

#include "util/target/symbols.h"

char *symbol__demangle(const char *name, bool with_parameters)
{
	int style;

	/* libiberty would also take plain C names for Ada or D. */
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return NULL;
	/* Trying Rust first is slow, and its older names end in a hash of 17 characters. */
	style = name[1] == 'R' || strstr(name, "17h") ? DMGL_AUTO : DMGL_GNU_V3;
	return cplus_demangle(name, style | (with_parameters ? DMGL_PARAMS | DMGL_ANSI : 0));
}
