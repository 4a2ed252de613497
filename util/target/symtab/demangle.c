#include <libiberty/demangle.h>

#include "util/target/symbols.h"

char *symbol__demangle(const char *name, bool with_parameters)
{
	/* libiberty would also take plain C names for Ada or D. */
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return NULL;
	return cplus_demangle(name, DMGL_AUTO | (with_parameters ? DMGL_PARAMS | DMGL_ANSI : 0));
}
