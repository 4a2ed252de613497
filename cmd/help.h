/* What the program says about its own use. */
#pragma once

#include <stdio.h>

/* Examples, the forms of the command, and every option. */
void help__print(FILE *out);
/* Only the forms of the command, for after a usage error. */
void help__print_usage(FILE *out);
