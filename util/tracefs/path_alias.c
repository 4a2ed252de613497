/*
 * The kernel keeps the inode, and lists the probe under whatever text led to it. So an alias is a
 * symbolic link whose name is the escaped path, /proc/self/fd/5/%2Fmy%20app, and a listing can be
 * read back. The links are in a private tmpfs, which ends with the process.
 */
#include "util/tracefs/path_alias.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "util/base/scope.h"
#include "util/base/text.h"
#include "util/tracefs/mount.h"

#define OWN_DESCRIPTORS "/proc/self/fd/"

enum {
	LONGEST_PATH = 1024 /* leaves most of a line for the arguments */
};

struct path_aliases {
	int links; /* the tmpfs, or -1 */
	GArray *files; /* of int: the descriptors that aliases name */
	GHashTable *by_path;
};

bool path__suits_tracefs(const char *path)
{
	g_autofree char *safe = text__safe(path);

	/* The kernel splits words at 0xa0 too, which is part of many UTF-8 characters. */
	return !strcmp(path, safe) && !strpbrk(path, " #\xa0") && strlen(path) <= LONGEST_PATH;
}

struct path_aliases *path_aliases__new(void)
{
	struct path_aliases *aliases = g_new(struct path_aliases, 1);

	*aliases = (struct path_aliases){
		-1, fd_list__new(), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)
	};
	return aliases;
}

void path_aliases__free(struct path_aliases *aliases)
{
	fd__close(&aliases->links);
	g_array_unref(aliases->files);
	g_hash_table_unref(aliases->by_path);
	g_free(aliases);
}

/* Without the right to mount, or with a name too long for a link, the descriptor has to do. */
static char *make_alias(struct path_aliases *aliases, const char *path, int fd)
{
	g_autofree char *descriptor = g_strdup_printf(OWN_DESCRIPTORS "%d", fd);
	g_autofree char *name = g_uri_escape_string(path, NULL, false);

	if (aliases->links < 0)
		aliases->links = mount__make_private("tmpfs");
	if (aliases->links < 0 || symlinkat(descriptor, aliases->links, name))
		return g_steal_pointer(&descriptor);
	return g_strdup_printf(OWN_DESCRIPTORS "%d/%s", aliases->links, name);
}

struct error *path_aliases__get(struct path_aliases *aliases, const char *path, const char **ret)
{
	char *alias;
	int fd;

	*ret = path__suits_tracefs(path) ? path : g_hash_table_lookup(aliases->by_path, path);
	if (*ret)
		return NULL;
	fd = open(path, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return error__system(errno, "Failed to open %s", path);
	g_array_append_val(aliases->files, fd);
	*ret = alias = make_alias(aliases, path, fd);
	g_hash_table_insert(aliases->by_path, g_strdup(path), alias);
	return NULL;
}

char *path__from_listing(const char *listed)
{
	const char *name;

	if (!g_str_has_prefix(listed, OWN_DESCRIPTORS))
		return g_strdup(listed);
	name = strchr(listed + strlen(OWN_DESCRIPTORS), '/');
	return name && g_str_has_prefix(name, "/%2F") ? g_uri_unescape_string(name + 1, NULL)
						      : NULL;
}
