/* The plan's own type tree: as much of a C type as printing a value needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/spec/spec.h"

enum type_kind {
	TYPE_INTEGER,
	TYPE_CHAR,
	TYPE_BOOL,
	TYPE_ENUM,
	TYPE_POINTER,
	TYPE_SYMBOL, /* an address, shown as SYMBOL+OFFSET */
	TYPE_FLOAT,
	TYPE_STRING,
	TYPE_ARRAY,
	TYPE_STRUCT, /* or a union */
	TYPE_PART, /* @size bytes that stand for the value's part @count, which is an @element */
};

enum {
	TYPE_ARRAY_LIMIT = 64, /* the most elements that tracefs takes in an array */
	VALUE_SIZE_LIMIT = 4096, /* the most bytes that a hit has of a string or a counted array */
};

/* How a number or a run of bytes is written, where not as its kind says. */
enum notation {
	NOTATION_NONE,
	NOTATION_FLAGS, /* the enumerators are bits */
	NOTATION_DEVICE, /* the kernel's dev_t, as major and minor */
	NOTATION_IP, /* v4 or v6 by its size, in network order */
	NOTATION_SOCKADDR,
	NOTATION_MAC,
	NOTATION_UUID,
};

enum {
	DEVICE_MINOR_BITS = 20
};

struct enumerator {
	const char *name;
	int64_t value;
};

/* Orders them by value. */
int enumerator__compare(const void *left, const void *right);

/* The parts of a Go interface. */
enum {
	/* 0 for nil. Its type is an enum from each INTERFACE_TYPE to a text such as "{2}: {3}". */
	INTERFACE_TABLE,
	INTERFACE_TYPE, /* an enum of the dynamic types, in order */
	INTERFACE_MEMBERS, /* the first that such a text names */
};

/* A Rust enum is a struct with at most one tag, which comes first, and then its variants. */
enum member_role {
	MEMBER_PLAIN,
	MEMBER_TAG,
	MEMBER_VARIANT, /* active if the tag is @tag */
	MEMBER_DEFAULT_VARIANT, /* active if no other is */
};

struct member {
	const char *name; /* NULL for an anonymous struct or union */
	const struct type *type;
	uint64_t bit_offset; /* from the lowest bit of the struct's first byte */
	unsigned int bit_size; /* 0 unless it is a bitfield */
	enum member_role role;
	uint64_t tag;
};

/* What a 64-bit register of no known type holds, which says when a query takes it for signed. */
enum untyped {
	UNTYPED_NONE,
	UNTYPED_ARGUMENT, /* only in a test of its sign, since it is as often a large size */
	UNTYPED_RESULT,
	UNTYPED_WIDE_RESULT, /* the two before are an int if their upper half is 0 */
};

struct type {
	enum type_kind kind;
	uint32_t size; /* in bytes; 0 for a string */
	bool is_signed;
	bool is_hex; /* an integer that was cast to x, or has no known type; a string of any bytes
		      */
	bool is_octal;
	bool is_big_endian; /* in a struct or an array; a value of its own is swapped by its fetch
			     */
	bool may_be_errno; /* a kernel function's result: -4095 to -1 name an error */
	enum untyped untyped;
	size_t count; /* of enumerators, members or elements */
	const struct enumerator *enumerators;
	const struct member *members;
	const struct type *element;
	bool is_exact; /* an open array whose values end with no padding */
	bool is_open; /* an array that is as long as each value says, up to @count */
	bool is_counted; /* an open array that is known to hold elements, and not text */
	bool is_interface; /* a string that describes a Go interface, and is empty for nil */
	bool has_nil; /* a pointer of Go's */
	bool has_parts; /* its values are joined to them: see hit/parts.h */
	uint32_t part_stride; /* by how much the numbers of an element's parts exceed the last's */
	enum notation notation;
	const char *separator; /* between flags, or a device's numbers; NULL for the usual */
};

/* Whether a value is a number of up to 64 bits (a float's bits too), and not a run of bytes. */
static inline bool type__is_scalar(const struct type *type)
{
	return type->kind < TYPE_STRING;
}

/* Whether its values have a text, which a condition can hold against a string. */
static inline bool type__has_notation(const struct type *type)
{
	return type->notation || type->kind == TYPE_ENUM;
}

static inline bool type__has_variants(const struct type *type)
{
	return type->kind == TYPE_STRUCT && type->count && type->members[0].role != MEMBER_PLAIN;
}

/* Cuts @bits to the size of the scalar @type, and extends the sign if it has one. */
uint64_t type__normalize(const struct type *type, uint64_t bits);

/* Returns NULL for a type that is not known, or an array that is too long. */
const struct type *type__from_cast(struct arena *arena, const struct cast *cast);

/* The array that a FETCH_COUNTED of @element brings. For text, use type__string instead. */
const struct type *type__counted(struct arena *arena, const struct type *element);

extern const struct type type__x64, type__string;
