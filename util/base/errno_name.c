#include "util/base/errno_name.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

/* From the kernel's include/linux/errno.h. */
enum {
	FIRST_INTERNAL = 512
};
static const char *const internal_names[] = {
	"ERESTARTSYS",
	"ERESTARTNOINTR",
	"ERESTARTNOHAND",
	"ENOIOCTLCMD",
	"ERESTART_RESTARTBLOCK",
	"EPROBE_DEFER",
	"EOPENSTALE",
	"ENOPARAM",
	NULL,
	"EBADHANDLE",
	"ENOTSYNC",
	"EBADCOOKIE",
	"ENOTSUPP",
	"ETOOSMALL",
	"ESERVERFAULT",
	"EBADTYPE",
	"EJUKEBOX",
	"EIOCBQUEUED",
	"ERECALLCONFLICT",
	"ENOGRACE",
};
enum {
	NAMED_END = FIRST_INTERNAL + G_N_ELEMENTS(internal_names)
};

const char *errno__name(int number)
{
	if (number <= 0 || number >= NAMED_END)
		return NULL;
	return number < FIRST_INTERNAL ? strerrorname_np(number)
				       : internal_names[number - FIRST_INTERNAL];
}

int errno__from_name(const char *name)
{
	if (strcmp(name, "EWOULDBLOCK") == 0)
		return EWOULDBLOCK;
	if (strcmp(name, "ENOTSUP") == 0)
		return ENOTSUP;
	for (int number = 1; *name == 'E' && number < NAMED_END; number++) {
		if (g_strcmp0(errno__name(number), name) == 0)
			return number;
	}
	return 0;
}
