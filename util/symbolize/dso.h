/*
 * A DSO, as perf calls any file or other range of code that stacks pass through, and what each
 * address in it means.
 */
#pragma once

#include "util/hit/stack.h"
#include "util/target/debug.h"

enum dso_kind {
	DSO_FILE,
	DSO_KERNEL,
	DSO_MODULE,
	DSO_SYMBOL, /* one function that the kernel made, such as a BPF program */
	DSO_ANONYMOUS,
};

/* What the sideband says of it. */
struct dso_id {
	enum dso_kind kind;
	const char *name; /* a path, "[kernel.kallsyms]SYMBOL", "[MODULE]", or the function */
	const char *build_id; /* in hex, or NULL */
	uint64_t inode; /* 0 if unknown */
	uint64_t start; /* of anything in the kernel; for the kernel itself, that of SYMBOL */
};

struct dsos;
struct dso;

/* @targets and @log must outlive the result. */
struct dsos *dsos__new(struct targets *targets, bool is_live, const struct log *log);
void dsos__free(struct dsos *dsos);

/* Equal IDs give one object, which @dsos owns. Nothing is opened yet. */
struct dso *dsos__get(struct dsos *dsos, const struct dso_id *id);

/* One address. It lives as long as its object. */
struct resolved_ip {
	const struct frame *frames; /* the inlined ones, and then their function */
	size_t frame_count;
	Dwarf_Frame *rules; /* for unwinding a user frame, or NULL */
	bool is_entry;
};

/*
 * @address is an offset in a file, and else the address at run time; if @is_return, the call before
 * it is meant. A live file is found through @pid. One that is missing, or is another build, gives
 * frames without names.
 */
const struct resolved_ip *dso__resolve_ip(struct dso *dso, uint64_t address, bool is_return,
					  pid_t pid);

/* Finds only the symbol at a kernel @address, which needs no debug data. */
bool dso__symbol(struct dso *dso, uint64_t address, const char **name, uint64_t *offset);

/* Where a process has some of a file's code. */
struct file_mapping {
	pid_t pid;
	uint64_t start, size, offset;
};

/* Finds the function or the variable at the run-time @address, which may lie outside @code. */
bool dso__mapped_symbol(struct dso *dso, const struct file_mapping *code, uint64_t address,
			const char **name, uint64_t *offset);
