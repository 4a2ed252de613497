#include "util/tracefs/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "util/base/file.h"
#include "util/tracefs/mount.h"
#include "util/tracefs/path_alias.h"

struct tracefs {
	int folder, lock;
	int definitions[PROBE_KIND_COUNT]; /* -1 until first needed */
	struct path_aliases *aliases;
};

static const struct {
	const char *file, *probes, *option;
} kinds[] = {
	[PROBE_KERNEL] = { "kprobe_events", "kprobes", "CONFIG_KPROBE_EVENTS" },
	[PROBE_USER] = { "uprobe_events", "uprobes", "CONFIG_UPROBE_EVENTS" },
};

struct error *tracefs__open(struct tracefs **ret)
{
	int folder;

	TRY(mount__find_tracefs(&folder));
	*ret = g_new(struct tracefs, 1);
	**ret = (struct tracefs){ folder, -1, { -1, -1 }, path_aliases__new() };
	return NULL;
}

void tracefs__free(struct tracefs *tracefs)
{
	if (!tracefs)
		return;
	for (int kind = 0; kind < PROBE_KIND_COUNT; kind++)
		fd__close(&tracefs->definitions[kind]);
	close(tracefs->folder);
	fd__close(&tracefs->lock);
	path_aliases__free(tracefs->aliases);
	g_free(tracefs);
}

struct error *tracefs__open_file(struct tracefs *tracefs, const char *path, int flags, int *ret)
{
	*ret = openat(tracefs->folder, path, flags | O_CLOEXEC);
	return *ret < 0 ? mount__explain(errno, path) : NULL;
}

struct error *tracefs__read(struct tracefs *tracefs, const char *path, GString *out)
{
	autoclose int fd = -1;

	TRY(tracefs__open_file(tracefs, path, O_RDONLY, &fd));
	return fd__read_all(fd, path, SIZE_MAX, out);
}

const char *probe_kind__file(enum probe_kind kind)
{
	return kinds[kind].file;
}

struct error *tracefs__require(struct tracefs *tracefs, enum probe_kind kind)
{
	struct error *err;

	if (tracefs->definitions[kind] >= 0)
		return NULL;
	/* Never O_TRUNC, which deletes everybody's probes. */
	err = tracefs__open_file(tracefs, kinds[kind].file, O_WRONLY | O_APPEND,
				 &tracefs->definitions[kind]);
	if (!err || err->errnum != ENOENT)
		return err;
	error__free(err);
	return error__new(ERROR_UNSUPPORTED,
			  "This kernel has no %s: tracefs lacks %s. Use one built with %s.",
			  kinds[kind].probes, kinds[kind].file, kinds[kind].option);
}

/* An entry of error_log is the reason, the command, and a caret under the fault. */
static struct error *add_logged_reason(struct tracefs *tracefs, const char *line, struct error *err)
{
	g_autoptr(GString) log = g_string_new(NULL);
	g_autofree char *command = g_strconcat("  Command: ", line, NULL);
	g_auto(GStrv) lines = NULL;

	error__free(tracefs__read(tracefs, "error_log", log));
	lines = g_strsplit(log->str, "\n", -1);
	for (int i = (int)g_strv_length(lines) - 2; i > 0; i--) {
		const char *reason = strstr(lines[i - 1], "error: ");

		if (reason && !strcmp(g_strchomp(lines[i]), command))
			return error__hint(err, "The kernel says: %s\n%s\n%s",
					   reason + strlen("error: "), command, lines[i + 1]);
	}
	return error__hint(err, "%s", command);
}

struct error *tracefs__check_line(const char *line)
{
	if (strpbrk(line, "\n#"))
		return error__new(ERROR_SPEC, "tracefs cannot take a newline or a #, as in: %s",
				  line);
	if (strlen(line) > TRACEFS_LINE_LIMIT)
		return error__new(ERROR_TOO_BIG,
				  "The kernel takes %d bytes a probe, and %.60s... has %zu. "
				  "Give it fewer arguments.",
				  TRACEFS_LINE_LIMIT, line, strlen(line));
	return NULL;
}

/* Returns 0 or an errno. */
static int write_line(const struct tracefs *tracefs, enum probe_kind kind, const char *line)
{
	return write(tracefs->definitions[kind], line, strlen(line)) < 0 ? errno : 0;
}

struct error *tracefs__write(struct tracefs *tracefs, enum probe_kind kind, const char *line)
{
	struct error *err;
	int errnum;

	TRY(tracefs__check_line(line));
	TRY(tracefs__require(tracefs, kind));
	errnum = write_line(tracefs, kind, line);
	if (!errnum)
		return NULL;
	err = add_logged_reason(tracefs, line, error__system(errnum, "Failed to write event"));
	if (errnum == EILSEQ)
		return error__hint(err, "That address is inside an instruction.");
	return err;
}

struct error *tracefs__delete(struct tracefs *tracefs, enum probe_kind kind, const char *group,
			      const char *name)
{
	g_autofree char *line = g_strdup_printf("-:%s/%s", group, name);
	int errnum;

	TRY(tracefs__check_line(line));
	TRY(tracefs__require(tracefs, kind));
	errnum = write_line(tracefs, kind, line);
	return errnum ? error__system(errnum, "Failed to delete event %s:%s", group, name) : NULL;
}

struct error *tracefs__spell_path(struct tracefs *tracefs, const char *path, const char **ret)
{
	return path_aliases__get(tracefs->aliases, path, ret);
}

struct error *tracefs__lock(struct tracefs *tracefs, bool is_exclusive)
{
	/* All mounts share this inode, so the lock holds across containers too. */
	if (tracefs->lock < 0)
		TRY(tracefs__open_file(tracefs, ".", O_RDONLY | O_DIRECTORY, &tracefs->lock));
	if (TEMP_FAILURE_RETRY(flock(tracefs->lock, is_exclusive ? LOCK_EX : LOCK_SH)))
		return error__system(errno, "Failed to lock tracefs");
	return NULL;
}
