/*
 * An error is a value: a function returns NULL, or an error that its caller then owns. The code
 * that knows the cause words it, with a way out, and only cmd/ prints it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The errno beside a kind is perf's for that failure; the exit status is 256 minus it. */
enum error_kind {
	ERROR_ABSENT, /* ENOENT: not in this source, so the next one may be tried */
	ERROR_USAGE, /* a bad option or option value; the status is 129 */
	ERROR_SPEC, /* EINVAL: a definition that cannot mean anything */
	ERROR_NOT_FOUND, /* ENOENT: no such file, symbol, line, variable or event */
	ERROR_NO_POINT, /* ENODEV: no place that takes the probe */
	ERROR_NO_DEBUG, /* ENODATA: debug data is needed and missing */
	ERROR_EXISTS, /* EEXIST */
	ERROR_TOO_BIG, /* E2BIG: past a limit */
	ERROR_UNSUPPORTED, /* EOPNOTSUPP: meaningful, but not possible here */
	ERROR_DAMAGED, /* EBADMSG: a file breaks its own format */
	ERROR_SYSTEM, /* a system call failed with @errnum */
};

struct error {
	enum error_kind kind;
	int errnum;
	char *text; /* whole sentences on one or more lines, without a final newline */
};

#define must_check __attribute__((warn_unused_result))
#define error_result must_check __attribute__((returns_nonnull))

error_result struct error *error__new(enum error_kind kind, const char *format, ...)
	G_GNUC_PRINTF(2, 3);
/* An ERROR_SYSTEM that reads "TEXT: strerror(@errnum)". */
error_result struct error *error__system(int errnum, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* NULL stays NULL. */
must_check struct error *error__copy(const struct error *err);
void error__free(struct error *err);

/* Each returns @err, with text put before it or a line added after it. */
error_result struct error *error__prefix(struct error *err, const char *format, ...)
	G_GNUC_PRINTF(2, 3);
error_result struct error *error__hint(struct error *err, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

/* If *@err is of @kind, frees and clears it, and returns true. */
bool error__dismiss(struct error **err, enum error_kind kind);

/* Returns from the calling function if @call fails. */
#define TRY(call)                                \
	do {                                     \
		struct error *failure_ = (call); \
		if (failure_)                    \
			return failure_;         \
	} while (0)
