/*
 * The prototypes of the running kernel's functions and function pointers, from BTF. Linux calls a
 * function only through a pointer of exactly its type, as control-flow integrity demands.
 */
#pragma once

#include "util/resolve/callees/origins.h"

struct btf;

/* A type in the kernel's BTF or a module's. With an @id of 0, it is not known. */
struct btf_ref {
	const struct btf *btf;
	uint32_t id;
};

struct signatures;

/* NULL if the kernel has no BTF. @arena owns it. */
struct signatures *signatures__open(struct arena *arena);

/* The prototype of the function @name, in @module or for NULL in the kernel. */
struct btf_ref signatures__prototype(struct signatures *signatures, const char *module,
				     const char *name);
/* The type of the parameter at @index, or for -1 of the result. */
struct btf_ref prototype__part(struct btf_ref prototype, int index);
/* Equal for equal prototypes, whichever BTF they are in. */
uint64_t prototype__hash(struct btf_ref prototype);
/* Whether no parameter points to a struct, as in many functions that have nothing in common. */
bool prototype__is_generic(struct btf_ref prototype);
/* False if @type points to a struct, and the parameter at @index to anything else. */
bool prototype__takes(struct btf_ref prototype, int index, struct btf_ref type);

/* Appends a struct btf_ref for each prototype that @origin's loads lead to from a @root pointer. */
void prototypes__follow(struct btf_ref root, const struct pointer_origin *origin,
			GArray *prototypes);
/* The same from any struct of @module and the kernel. */
void signatures__guess(struct signatures *signatures, const char *module,
		       const struct pointer_origin *origin, GArray *prototypes);
