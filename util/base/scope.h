/* Scope cleanup for what GLib's g_autofree and g_autoptr() do not cover. */
#pragma once

#include <glib.h>
#include <unistd.h>

/* After DEFINE_AUTOFREE(plan), `autofree(plan) p = ...` calls plan__free(p) as the scope ends. */
#define DEFINE_AUTOFREE(name)                                     \
	static inline void name##__autofree(struct name **object) \
	{                                                         \
		name##__free(*object);                            \
	}
#define autofree(name) __attribute__((cleanup(name##__autofree))) struct name *

static inline void fd__close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* An array of descriptors, which closes them as they are removed. */
static inline GArray *fd_list__new(void)
{
	GArray *fds = g_array_new(FALSE, TRUE, sizeof(int));

	g_array_set_clear_func(fds, (GDestroyNotify)fd__close);
	return fds;
}

/* A descriptor that is closed as the scope ends, unless g_steal_fd() took it. */
#define autoclose __attribute__((cleanup(fd__close)))
