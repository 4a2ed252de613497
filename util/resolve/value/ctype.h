/* A source-level type, from DWARF or from BTF, with its typedefs and qualifiers peeled off. */
#pragma once

#include "util/resolve/core/resolver.h"
#include "util/spec/integer.h"

enum ctype_kind {
	CTYPE_VOID, /* or unknown */
	CTYPE_INTEGER,
	CTYPE_CHAR,
	CTYPE_BOOL,
	CTYPE_ENUM,
	CTYPE_FLOAT,
	CTYPE_POINTER,
	CTYPE_REFERENCE,
	CTYPE_ARRAY,
	CTYPE_STRUCT, /* or a union or class */
	CTYPE_FUNCTION,
	CTYPE_OPAQUE, /* bytes with no better form */
};

struct ctype {
	enum ctype_kind kind;
	bool is_signed;
	bool is_declaration; /* a struct whose members are described elsewhere, if at all */
	bool is_const;
	bool is_big_endian; /* by a typedef that ctype__names_big_endian() */
	uint64_t size;
	uint64_t count; /* of an array's elements; 0 if it is open */
	const char *name; /* or NULL */

	const struct ctype_source *source;
	Dwarf_Die die;
	unsigned int dimension; /* DWARF keeps all dimensions of an array in one entry */
	const struct btf *btf;
	uint32_t id;
	const struct ctype *pointee; /* of a pointer that no debug data describes */
};

/* A member of a struct, or a parameter of a function. */
struct ctype_field {
	const char *name; /* NULL for an anonymous member or a base class */
	struct ctype type;
	uint64_t bit_offset;
	unsigned int bit_size; /* 0 unless it is a bitfield */
	bool is_virtual; /* a virtual base class, whose offset varies */
	enum member_role role;
	uint64_t tag;
};

struct ctype_source {
	struct ctype (*inner)(const struct ctype *type);
	void (*list_fields)(const struct ctype *type, GArray *fields);
	void (*list_enumerators)(const struct ctype *type, GArray *enumerators);
	const void *(*identity)(const struct ctype *type);
};

/* The type of a variable, or of a function's result. */
struct ctype ctype__of_die(Dwarf_Die *die);
/* The type that @die describes. For a subprogram, that of the function itself. */
struct ctype ctype__from_die(Dwarf_Die *die);
struct ctype ctype__from_btf(const struct btf *btf, uint32_t id);
/* Finds the one function or struct called @name in the target's BTF. */
bool ctype__find_in_btf(struct resolver *resolver, enum ctype_kind kind, const char *name,
			struct ctype *ret);

enum name_space {
	NAMES_OF_TAGS, /* structs, unions and enums */
	NAMES_OF_TYPES, /* typedefs and base types */
	NAMES_OF_ENUMERATORS, /* each stands for its enum */
	NAMES_OF_VARIABLES, /* each stands for its type */
};

bool ctype__has_btf(struct resolver *resolver);
/* Fails if @name has several meanings in the target's BTF. */
bool ctype__find_named_in_btf(struct resolver *resolver, enum name_space space, const char *name,
			      struct ctype *ret);

/* Finds the offset of a variable in the per-CPU section, by BTF. */
bool resolver__find_per_cpu(struct resolver *resolver, const char *name, uint64_t *ret);

/* The types that an expression makes. */
struct ctype ctype__integer(struct integer_type integer);
struct ctype ctype__pointer(struct resolver *resolver, const struct ctype *pointee);

/* Each returns the type as -V prints it, such as "struct file*", for the caller to free. */
char *ctype__spell_die(Dwarf_Die *variable);
char *ctype__spell(const struct ctype *type);

/* What a pointer points to, an array holds, or a function returns. */
struct ctype ctype__inner(const struct ctype *type);
/* Returns an array of struct ctype_field, for the caller to release. */
GArray *ctype__fields(const struct ctype *type);

/* Replaces a struct that is only declared with its definition, if one can be found. */
void ctype__complete(struct resolver *resolver, struct ctype *type);

static inline bool ctype__is_number(const struct ctype *type)
{
	return type->kind >= CTYPE_INTEGER && type->kind <= CTYPE_REFERENCE && type->size &&
	       type->size <= sizeof(uint64_t);
}

/* Whether the typedef @name, which may be NULL, is one of the kernel's __be16, __be32 and __be64.
 */
bool ctype__names_big_endian(const char *name);

/* The plan's form of @type. */
const struct type *ctype__to_plan(struct resolver *resolver, const struct ctype *type);
