/* What any error needs before a person reads it, whichever code has worded it. */
#pragma once

#include "util/base/error.h"

/* Each returns @err. @words is the command line, which ends in NULL. */

/* Demangles the C++ and Rust names in it, but for those that the user has typed. */
error_result struct error *error__demangle(struct error *err, char *const *words);
/* Names the characters that only look like ASCII, as those pasted from a web page may. */
error_result struct error *error__show_look_alikes(struct error *err, char *const *words);
