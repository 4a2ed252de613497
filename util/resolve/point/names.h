/* Matches C++ and Rust names. */
#pragma once

#include "util/resolve/core/resolver.h"

/* Whether @glob has a scope or a parameter list. */
bool name__is_qualified(const char *glob);
/* The function's own name in @name, without scope, template arguments or parameters. Free it. */
char *name__last_word(const char *name);
/* A glob for the mangled names that may stand for the function called @last_word. Free it. */
char *name__mangled_glob(const char *last_word);

bool name__matches_symbol(const char *glob, const char *mangled);
bool name__matches_function(const char *glob, Dwarf_Die *function);

/* Whether @name is that of a piece that the compiler split off: f.part.0, f.cold. */
bool symbol__is_part(const char *name);
/* Whether @name is that of a whole instance, made for some callers: f.isra.0, f.constprop.1. */
bool symbol__is_clone(const char *name);

/*
 * Go names each instance of a generic by its arguments: main.Map[int], main.(*List[int]).Push.
 * Returns the globs for those of @name, which has a dot, for the caller to free.
 */
char **name__go_instance_globs(const char *name);
