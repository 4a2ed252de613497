#include "util/base/error.h"

#include <errno.h>

#include "util/base/text.h"

static int errnum_of(enum error_kind kind)
{
	static const int errnums[] = {
		[ERROR_ABSENT] = ENOENT,   [ERROR_USAGE] = EINVAL,
		[ERROR_SPEC] = EINVAL,	   [ERROR_NOT_FOUND] = ENOENT,
		[ERROR_NO_POINT] = ENODEV, [ERROR_NO_DEBUG] = ENODATA,
		[ERROR_EXISTS] = EEXIST,   [ERROR_TOO_BIG] = E2BIG,
		[ERROR_DAMAGED] = EBADMSG, [ERROR_UNSUPPORTED] = EOPNOTSUPP,
		[ERROR_SYSTEM] = EIO,
	};

	return errnums[kind];
}

struct error *error__new(enum error_kind kind, const char *format, ...)
{
	struct error *err = g_new(struct error, 1);

	*err = (struct error){ kind, errnum_of(kind), text__from_varargs(format) };
	return err;
}

struct error *error__system(int errnum, const char *format, ...)
{
	g_autofree char *what = text__from_varargs(format);
	struct error *err = error__new(ERROR_SYSTEM, "%s: %s", what, g_strerror(errnum));

	err->errnum = errnum;
	return err;
}

struct error *error__copy(const struct error *err)
{
	return err ? g_memdup2(&(struct error){ err->kind, err->errnum, g_strdup(err->text) },
			       sizeof(*err))
		   : NULL;
}

void error__free(struct error *err)
{
	if (err)
		g_free(err->text);
	g_free(err);
}

static struct error *surround(struct error *err, const char *before, const char *gap,
			      const char *after)
{
	g_autofree char *old = err->text;

	err->text = g_strconcat(before, old, gap, after, NULL);
	return err;
}

struct error *error__prefix(struct error *err, const char *format, ...)
{
	g_autofree char *prefix = text__from_varargs(format);

	return surround(err, prefix, "", "");
}

struct error *error__hint(struct error *err, const char *format, ...)
{
	g_autofree char *hint = text__from_varargs(format);

	return surround(err, "", "\n", hint);
}

bool error__dismiss(struct error **err, enum error_kind kind)
{
	if (!*err || (*err)->kind != kind)
		return false;
	error__free(g_steal_pointer(err));
	return true;
}
