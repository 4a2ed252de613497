/* Types and constants by name, from C itself, from DWARF or from BTF. */
#pragma once

#include "util/resolve/value/expression.h"

/* @name is as an EXPR_CAST has it: "unsigned long", "struct page", "pid_t". */
must_check struct error *lookup__type(const struct eval_context *eval, const char *name,
				      struct ctype *ret);
/* Finds an enumerator, an errno's name, NULL, true or false. */
bool lookup__constant(const struct eval_context *eval, const char *name, struct typed_object *ret);
/* Finds a variable that DWARF does not describe: `current`, or one of BTF or the symbol table. */
bool lookup__undescribed(const struct eval_context *eval, const char *name,
			 struct typed_object *ret);
