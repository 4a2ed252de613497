/* Finding the sites that make a whole batch fail. */
#include <errno.h>

#include "util/attach/backend.h"

bool error__may_blame_site(const struct error *err)
{
	/* The last is the kernel's own ENOTSUPP, for an instruction that takes no uprobe. */
	static const int errnums[] = {
		EINVAL, ENOENT, EILSEQ, EBUSY, ENOEXEC, ERANGE, EIO, EADDRNOTAVAIL, 524,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(errnums); i++)
		if (err->kind == ERROR_SYSTEM && err->errnum == errnums[i])
			return true;
	return false;
}

struct error *attachment__bisect(struct attachment *attachment, const struct bisection *bisection,
				 const struct probe *probes, size_t count)
{
	struct error *err = count ? bisection->attempt(bisection->context, probes, count) : NULL;

	if (!err || !bisection->blames_site(err))
		return err;
	if (count == 1) {
		attachment__refuse(attachment, probes, err);
		return NULL;
	}
	error__free(err);
	TRY(attachment__bisect(attachment, bisection, probes, count / 2));
	return attachment__bisect(attachment, bisection, probes + count / 2, count - count / 2);
}
