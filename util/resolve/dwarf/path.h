/* The paths of source files, as compilers record them. */
#pragma once

#include <stdbool.h>

/* Whether two recorded paths name one file, although either may be relative. */
bool source_path__same(const char *a, const char *b);
