#include "util/target/find/root.h"

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#define LINK_LIMIT 40

struct path_walk {
	GString *done; /* the root, and the real path so far */
	size_t root_length;
	unsigned int links;
};

static bool follow_path(struct path_walk *walk, const char *path);

static bool follow_name(struct path_walk *walk, const char *name)
{
	GString *done = walk->done;
	size_t parent_length = done->len;
	char link[PATH_MAX];
	ssize_t length;

	if (!*name || !strcmp(name, "."))
		return true;
	if (!strcmp(name, "..")) {
		if (done->len > walk->root_length)
			g_string_truncate(done, strrchr(done->str, '/') - done->str);
		return true;
	}
	g_string_append_printf(done, "/%s", name);
	length = readlink(done->str, link, sizeof(link) - 1);
	if (length < 0)
		return errno == EINVAL;
	link[length] = '\0';
	g_string_truncate(done, parent_length);
	errno = ELOOP;
	return ++walk->links <= LINK_LIMIT && follow_path(walk, link);
}

static bool follow_path(struct path_walk *walk, const char *path)
{
	g_auto(GStrv) names = g_strsplit(path, "/", 0);

	if (*path == '/')
		g_string_truncate(walk->done, walk->root_length);
	for (char **name = names; *name; name++)
		if (!follow_name(walk, *name))
			return false;
	return true;
}

char *root__real_path(const char *root, const char *path)
{
	g_autoptr(GString) done = g_string_new(root);
	struct path_walk walk = { .done = done, .root_length = done->len };

	if (!*root)
		return realpath(path, NULL);
	if (!follow_path(&walk, path))
		return NULL;
	return g_strdup(done->len > walk.root_length ? done->str + walk.root_length : "/");
}

char *root__locate(const char *root, const char *path)
{
	g_autofree char *real = NULL;

	if (!*root)
		return access(path, F_OK) ? NULL : g_strdup(path);
	real = root__real_path(root, path);
	return real ? g_strconcat(root, real, NULL) : NULL;
}
