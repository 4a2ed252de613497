/*
 * A fetch is a small tree that says how a site gets a value. DWARF, BTF, SDT notes and raw
 * arguments all produce it; tracefs text and BPF code are made from it. Nodes never change.
 */
#pragma once

#include "arch/arch.h"
#include "util/base/arena.h"
#include "util/base/error.h"

enum fetch_op {
	/* Only at the root: */
	FETCH_UNAVAILABLE, /* this site has no such value; @text says why */
	FETCH_STRING, /* the NUL-terminated bytes at address @left + @number */
	FETCH_BYTES, /* @size bytes at address @left + @number: a struct or an array */
	/* @right elements of @size bytes at address @left + @number; none if @right is negative. */
	FETCH_COUNTED,
	/* The strings behind the pointers of @size bytes at @left + @number: @right, or else up to
	 * a NULL. */
	FETCH_STRINGS,
	FETCH_COMM, /* the task's name, as a string */
	FETCH_TEXT, /* the string @text */
	/* A struct in pieces: the low @size bytes of the number @left, then @right unless NULL. */
	FETCH_PIECES,

	/* The rest are 64-bit numbers. */
	FETCH_CONSTANT, /* @number */
	FETCH_REGISTER, /* DWARF register @number */
	FETCH_RAW_DATA, /* at a tracepoint, the address of its fields */
	FETCH_RESULT, /* $retval: the result register, at a SITE_RETURN */
	/*
	 * Where static data is at run time. In the kernel that is symbol @text plus @number, or
	 * @address if that is known (it always is in a live plan). In a program it is the site's
	 * own run-time address plus @number; at a SITE_RETURN too it counts from the function's
	 * entry.
	 */
	FETCH_STATIC,
	/* Only BPF has these three: */
	FETCH_TASK, /* the address of the running task */
	FETCH_CPU, /* the number of this CPU */
	FETCH_TASK_WORD, /* the 8 bytes of kernel memory at @number in the running task */
	FETCH_MEMORY, /* the @size (1, 2, 4 or 8) bytes at address @left + @number, zero-extended */
	FETCH_BITS, /* @size bits of @left from bit @number up, sign-extended if @is_signed */
	FETCH_SWAP, /* the low @size (2, 4 or 8) bytes of @left, in reverse order */
	/*
	 * @left as it was at the call. A return that is another site than its call has no @left,
	 * and takes what that has saved as its site's saved[@number].
	 */
	FETCH_SAVED,

	/* @left OP @right. Division by zero gives 0; shifts take the count's low six bits. */
	FETCH_ADD,
	FETCH_SUBTRACT,
	FETCH_MULTIPLY,
	FETCH_DIVIDE, /* unsigned */
	FETCH_AND,
	FETCH_OR,
	FETCH_XOR,
	FETCH_SHIFT_LEFT,
	FETCH_SHIFT_RIGHT,
	FETCH_SHIFT_SIGNED,
	FETCH_EQUAL, /* 1 or 0 */
	FETCH_LESS, /* 1 or 0, signed */
	FETCH_GUARDED, /* @left, or a fault if @right is 0: an index is out of bounds, say */
};

/* No tree has more nodes than this, counting a shared one each time it is reached. */
enum {
	FETCH_NODE_LIMIT = 512,
	SAVED_LIMIT = 4, /* of the numbers that a call keeps for its return */
};

struct fetch {
	enum fetch_op op;
	bool user; /* the memory is the process's, although the site is in the kernel */
	bool is_signed;
	uint32_t size;
	uint32_t node_count;
	int64_t number;
	uint64_t address;
	const char *text;
	const struct fetch *left, *right;
};

/* The constructors fold constants and offsets, and pass an unavailable operand up. */
const struct fetch *fetch__new(struct arena *arena, struct fetch node);
const struct fetch *fetch__unavailable(struct arena *arena, const char *reason);
const struct fetch *fetch__constant(struct arena *arena, int64_t number);
const struct fetch *fetch__register(struct arena *arena, unsigned int number);
const struct fetch *fetch__offset(struct arena *arena, const struct fetch *base, int64_t offset);
const struct fetch *fetch__binary(struct arena *arena, enum fetch_op op, const struct fetch *left,
				  const struct fetch *right);
/* @condition is 0 or 1. Both sides are read, so a fault of either is one of the whole. */
const struct fetch *fetch__choose(struct arena *arena, const struct fetch *condition,
				  const struct fetch *if_so, const struct fetch *if_not);
const struct fetch *fetch__bits(struct arena *arena, const struct fetch *from, unsigned int shift,
				unsigned int width, bool is_signed);
const struct fetch *fetch__guard(struct arena *arena, const struct fetch *value,
				 const struct fetch *condition);
/* @op is FETCH_MEMORY, FETCH_STRING or FETCH_BYTES. */
const struct fetch *fetch__read(struct arena *arena, enum fetch_op op, const struct fetch *address,
				uint32_t size, bool user);
/*
 * @count is a signed 64-bit number. A hit brings the first VALUE_SIZE_LIMIT bytes, and says if
 * there were more. Its type is type__string or a type__counted().
 */
const struct fetch *fetch__counted(struct arena *arena, const struct fetch *address,
				   const struct fetch *count, uint32_t element_size, bool user);

bool fetch__is_register_plus(const struct fetch *fetch, unsigned int number, int64_t offset);
bool fetch__equal(const struct fetch *a, const struct fetch *b);
bool fetch__has(const struct fetch *fetch, enum fetch_op op);
/* Whether the node itself reads memory, and whether any in its tree does. */
bool fetch__is_read(const struct fetch *fetch);
bool fetch__reads_memory(const struct fetch *fetch);
/* Whether it reads the task, or at an address that takes arithmetic or a narrow read, as tracefs
 * cannot. */
bool fetch__computes_address(const struct fetch *fetch);

/* The number that a FETCH_BITS, FETCH_SWAP or binary @node gives for these operands. */
uint64_t fetch__apply(const struct fetch *node, uint64_t left, uint64_t right);

/* What the text of a fetch depends on. */
struct fetch_site {
	const struct arch *arch;
	bool in_kernel;
	uint64_t place; /* the file offset of a user site */
	bool is_return_probe; /* so the program counter is the caller's */
};

/*
 * Appends the tracefs text of @fetch, without a type: "+8(%di)". A string, a run of bytes and a
 * bitfield print as the memory that holds them. Returns false, and appends nothing, if tracefs has
 * no way to say it. The kernel's limits on length and depth are the caller's to check.
 */
bool fetch__print(const struct fetch *fetch, const struct fetch_site *site, GString *out);
