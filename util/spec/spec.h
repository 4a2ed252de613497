/* A spec is one probe definition, parsed. Nothing here looks at a file or the kernel. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "util/spec/expr.h"

enum {
	SPEC_LENGTH_LIMIT = 65536, /* bytes in a definition; C++ names get long */
	SPEC_ARG_LIMIT = 128, /* the kernel's */
	SPEC_STEP_LIMIT = 32, /* members, indexes and stars in an argument */
	SPEC_NAME_LIMIT = 63, /* the kernel's, for a group and for an event */
	SPEC_COUNT_LIMIT = 100000, /* definitions in a command */
};

enum target_kind {
	TARGET_KERNEL,
	TARGET_MODULE,
	TARGET_BINARY
};

struct target_spec {
	enum target_kind kind;
	const char *name; /* the value of -x or -m as typed; NULL for the kernel */
	pid_t namespace_pid; /* --target-ns, or 0 */
	bool is_implied; /* none was named, so the kernel is only the first place to look */
};

enum point_kind {
	POINT_FUNCTION, /* FUNC[@SRC][:LINE | +OFFSET | %return | ;PATTERN] */
	POINT_SOURCE, /* SRC:LINE or SRC;PATTERN */
	POINT_ADDRESS, /* 0xADDR[+OFFSET][%return]; @offset holds the sum */
	POINT_MARKER, /* %[sdt_PROVIDER:]NAME: an SDT note, or a named cache entry */
	POINT_TRACEPOINT, /* of -e and -V alone: [GROUP:]EVENT, which is all in @name */
};

struct point {
	enum point_kind kind;
	const char *text; /* as typed, without [GROUP:]EVENT= */
	/* A function's or marker's name, as a glob in which literal *?[\ are escaped. */
	const char *name;
	const char *provider; /* a glob, without "sdt_"; NULL for any */
	const char *file; /* SRC without escapes, a marker's @FILE or @BUILDID, or NULL */
	const char *pattern; /* a glob over a whole source line, or NULL */
	uint64_t offset;
	unsigned int line; /* from the declaration for a function, else absolute; 0 for none */
	unsigned int last_line; /* of FUNC:*, which is each line from @line to this; else 0 */
	bool is_return;
	const char *echo; /* as perf prints it back: f+16 for f+0x10, @t.c:17 for t.c:17 */
};

static inline bool point__names_lines(const struct point *point)
{
	return point->line || point->last_line || point->pattern;
}

enum cast_kind {
	CAST_UNKNOWN, /* only the kernel may know it */
	CAST_INTEGER,
	CAST_BITFIELD, /* bWIDTH@SHIFT/BITS */
	CAST_CHAR,
	CAST_SYMBOL,
	CAST_STRING,
	CAST_HEX,
	CAST_OCTAL,
	CAST_IP,
};

/* An argument's :TYPE. */
struct cast {
	const char *text;
	enum cast_kind kind;
	uint32_t size; /* in bytes; 0 for a string, and for a bare s, u or x */
	bool is_signed, is_hex;
	bool user; /* ustring */
	uint64_t count; /* of TYPE[COUNT], or 0 */
	bool is_open; /* TYPE[]: up to the first 0 */
	uint64_t bit_width, bit_shift;
};

extern const struct cast cast__string;

/* @text must live as long as @arena. One that is not known has no kind. */
const struct cast *cast__parse(struct arena *arena, const char *text);

enum arg_kind {
	ARG_EXPRESSION, /* in C's syntax */
	ARG_RAW, /* tracefs's own syntax: %di, $retval, +8(%si), @sym, \5 */
	ARG_PARAMS,
	ARG_VARS,
};

struct arg_spec {
	enum arg_kind kind;
	const char *text; /* the whole word, as typed */
	const char *name; /* NAME=, or NULL */
	const char *value; /* for messages: the word without NAME=, :TYPE, @user and @return */
	const struct expr *expr; /* that, parsed; EXPR_UNKNOWN for $params and $vars */
	const struct cast *cast; /* or NULL */
	bool user; /* @user */
	bool at_return; /* @return */
	bool is_implied; /* by an option, and not part of the definition */
};

/* Whether it reads a register, $stack or $argN, all of which a prologue may change. */
bool arg_spec__reads_registers(const struct arg_spec *arg);
/* Whether it names a variable, or anything else that takes debug data to find. */
bool arg_spec__is_named(const struct arg_spec *arg);
/* Whether it reads $argN. */
bool arg_spec__reads_numbered(const struct arg_spec *arg);

/* The text by which an option finds it, besides its name. NULL if a type changes the value. */
const char *arg_spec__expression(const struct arg_spec *arg);

/* Whether it is more than a variable and stars. */
bool arg_spec__has_steps(const struct arg_spec *arg);
/* Its last member, or else its variable; NULL if it is raw or the result of arithmetic. */
const char *arg_spec__last_name(const struct arg_spec *arg);

struct spec {
	const char *text; /* the whole definition, as typed */
	const char *origin; /* "FILE:LINE" if it came from --from, else NULL */
	struct target_spec target;
	const char *group, *event; /* as typed, or NULL */
	struct point point;
	const struct arg_spec *args;
	size_t arg_count;
	const struct arg_spec *implied; /* what --if and --by need besides */
	size_t implied_count;
	unsigned int span; /* which --until it belongs to, from 1; or 0 */
	bool ends_span;
	bool is_callee; /* nobody typed it: it stands for the functions that --depth finds */
};

/* What -L takes. Lines count from the declaration if there is a function. */
struct line_range {
	const char *function; /* a glob, or NULL */
	const char *file; /* or NULL */
	unsigned int first;
	unsigned int last; /* inclusive; UINT_MAX if open */
};

/* The results live in @arena. Bad syntax is an ERROR_SPEC, and a passed limit an ERROR_TOO_BIG. */
must_check struct error *spec__parse(struct arena *arena, const char *text,
				     const struct target_spec *target, struct spec *ret);
must_check struct error *line_range__parse(struct arena *arena, const char *text,
					   struct line_range *ret);

/* Parses a definition, and appends its struct spec to @specs. @origin may be NULL. */
must_check struct error *specs__add(struct arena *arena, const char *text, const char *origin,
				    const struct target_spec *target, GArray *specs);
/* Whether @text starts with GROUP:EVENT, and so is no other point. */
bool point__is_tracepoint(const char *text);
/* Appends a struct spec for each [ALIAS=]EVENT [ARG...] in @text, which commas part. */
must_check struct error *specs__add_events(struct arena *arena, const char *text, GArray *specs);
/*
 * Appends a struct spec to @specs for each definition in the file at @path, or on standard input
 * for "-". An error names the line.
 */
must_check struct error *specs__read(struct arena *arena, const char *path,
				     const struct target_spec *target, GArray *specs);

/* The length of the first item of a list with commas, which may have others in brackets. */
size_t spec__item_length(const char *list);

/* Appends the function @name as a definition must spell it: as it is, or else in quotes. */
void spec__append_function(GString *out, const char *name);
/* The end of @path that perf shows in a point. */
const char *source_path__shorten(const char *path);
