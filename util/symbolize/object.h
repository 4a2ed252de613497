/* A file or other stretch of code that stacks pass through, and what each address in it means. */
#pragma once

#include "util/hit/stack.h"
#include "util/target/debug.h"

enum object_kind {
	OBJECT_FILE,
	OBJECT_KERNEL,
	OBJECT_MODULE,
	OBJECT_SYMBOL, /* one function that the kernel made, such as a BPF program */
	OBJECT_ANONYMOUS,
};

/* What the sideband says of it. */
struct object_id {
	enum object_kind kind;
	const char *name; /* a path, "[kernel.kallsyms]SYMBOL", "[MODULE]", or the function */
	const char *build_id; /* in hex, or NULL */
	uint64_t inode; /* 0 if unknown */
	uint64_t start; /* of anything in the kernel; for the kernel itself, that of SYMBOL */
};

struct objects;
struct object;

/* @targets and @log must outlive the result. */
struct objects *objects__new(struct targets *targets, bool is_live, const struct log *log);
void objects__free(struct objects *objects);

/* Equal IDs give one object, which @objects owns. Nothing is opened yet. */
struct object *objects__get(struct objects *objects, const struct object_id *id);

/* One address. It lives as long as its object. */
struct place {
	const struct frame *frames; /* the inlined ones, and then their function */
	size_t frame_count;
	Dwarf_Frame *rules; /* for unwinding a user frame, or NULL */
	bool is_entry;
};

/*
 * @address is an offset in a file, and else the address at run time; if @is_return, the place is
 * that of the call before it. A live file is found through @pid. One that is missing, or is another
 * build, gives frames without names.
 */
const struct place *object__place(struct object *object, uint64_t address, bool is_return,
				  pid_t pid);

/* Finds only the symbol at a kernel @address, which needs no debug data. */
bool object__symbol(struct object *object, uint64_t address, const char **name, uint64_t *offset);
