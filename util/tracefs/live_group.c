#include "util/tracefs/live_group.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "util/base/array.h"
#include "util/base/proc.h"

/* A group is named for its maker: this, with its PID namespace, and then its ID. */
#define GROUP_PREFIX "live_%ju_"

enum {
	FIRST_PAUSE_US = 2000,
	LONGEST_PAUSE_US = 1000 * 1000,
	SWEEP_LIMIT = 3600,
};

static bool is_abandoned(const char *name, const char *own)
{
	g_autofree char *prefix = g_strndup(own, strrchr(own, '_') + 1 - own);
	guint64 pid;

	if (!strcmp(name, own))
		return true;
	return g_str_has_prefix(name, prefix) &&
	       g_ascii_string_to_unsigned(name + strlen(prefix), 10, 1, INT_MAX, &pid, NULL) &&
	       kill(pid, 0) && errno == ESRCH;
}

static bool sweep_events(struct tracefs *tracefs, const char *own)
{
	autofree(arena) arena = arena__new();
	g_autoptr(GArray) probes = array__new(struct listed_probe);
	const char *latest = "";
	bool is_busy = false;

	for (int kind = 0; kind < PROBE_KIND_COUNT; kind++)
		error__free(tracefs__list(tracefs, kind, arena, probes));
	array_for_each (const struct listed_probe, probe, probes) {
		struct error *err;

		if (!strcmp(probe->name, latest) || !is_abandoned(probe->group, own))
			continue;
		latest = probe->name;
		err = tracefs__delete(tracefs, probe->kind, probe->group, probe->name);
		is_busy |= err && err->errnum == EBUSY && !strcmp(probe->group, own);
		error__free(err);
	}
	return is_busy;
}

static int open_instances(struct tracefs *tracefs)
{
	int folder = -1;

	error__free(tracefs__open_file(tracefs, "instances", O_RDONLY | O_DIRECTORY, &folder));
	return folder;
}

static bool sweep_instances(struct tracefs *tracefs, const char *own)
{
	DIR *folder = fdopendir(open_instances(tracefs));
	bool is_busy = false;

	if (!folder)
		return false;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (is_abandoned(entry->d_name, own) &&
		    unlinkat(dirfd(folder), entry->d_name, AT_REMOVEDIR))
			is_busy |= errno == EBUSY && !strcmp(entry->d_name, own);
	closedir(folder);
	return is_busy;
}

/* Deletes what belongs to the group @own or to the dead. Returns whether @own is still in use. */
static bool sweep(struct tracefs *tracefs, const char *own)
{
	const bool is_busy = sweep_instances(tracefs, own);

	return sweep_events(tracefs, own) || is_busy;
}

/* Nothing that is aimed at probe, by its name, group or terminal, reaches the guardian. */
static void stand_apart(int lifeline)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "tracefs-guard");
	dup2(lifeline, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
}

/* A dying probe may close the lifeline before its perf events, which keep the group busy. */
G_GNUC_NORETURN static void guard(const char *name, int lifeline)
{
	struct tracefs *tracefs;
	unsigned long pause_us = FIRST_PAUSE_US;
	char dismissal;

	stand_apart(lifeline);
	send(STDIN_FILENO, "", 1, MSG_NOSIGNAL);
	if (read(STDIN_FILENO, &dismissal, 1) == 1 || tracefs__open(&tracefs))
		_exit(0);
	for (int i = 0; i < SWEEP_LIMIT && sweep(tracefs, name); i++) {
		g_usleep(pause_us);
		pause_us = MIN(pause_us * 2, LONGEST_PAUSE_US);
	}
	_exit(0);
}

static struct error *live_group__post_guardian(struct live_group *group)
{
	int ends[2];
	char ready;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error__system(errno, "Cannot start the process that cleans up after probe");
	group->lifeline = ends[0];
	group->guardian = fork();
	if (!group->guardian)
		guard(group->name, ends[1]);
	close(ends[1]);
	if (group->guardian < 0 || read(group->lifeline, &ready, 1) != 1)
		return error__system(errno, "Cannot start the process that cleans up after probe");
	return NULL;
}

struct error *live_group__new(struct live_group **ret)
{
	autofree(live_group) group = g_new0(struct live_group, 1);

	group->lifeline = -1;
	group->name = g_strdup_printf(GROUP_PREFIX "%d", (uintmax_t)pid_namespace__id(), getpid());
	TRY(tracefs__open(&group->tracefs));
	sweep(group->tracefs, group->name);
	TRY(live_group__post_guardian(group));
	*ret = g_steal_pointer(&group);
	return NULL;
}

void live_group__free(struct live_group *group)
{
	if (!group)
		return;
	if (group->guardian > 0 && !group->events_left) {
		send(group->lifeline, "", 1, MSG_NOSIGNAL);
		waitpid(group->guardian, NULL, 0);
	}
	fd__close(&group->lifeline);
	tracefs__free(group->tracefs);
	g_free(group->name);
	g_free(group);
}

/* kprobe_profile gives no group, so the name alone is the run's own too. */
char *live_group__name_event(struct live_group *group)
{
	group->events_left++;
	return g_strdup_printf("%s_%u", group->name, group->events_made++);
}

void live_group__delete(struct live_group *group, enum probe_kind kind, const char *name)
{
	struct error *err = tracefs__delete(group->tracefs, kind, group->name, name);

	group->events_left -= !err || err->errnum != EBUSY;
	error__free(err);
}

struct error *live_group__make_instance(struct live_group *group)
{
	autoclose int folder = open_instances(group->tracefs);

	if (mkdirat(folder, group->name, S_IRWXU))
		return error__system(errno, "Cannot make an ftrace instance");
	group->events_left++;
	return NULL;
}

void live_group__delete_instance(struct live_group *group)
{
	autoclose int folder = open_instances(group->tracefs);

	group->events_left -= !unlinkat(folder, group->name, AT_REMOVEDIR);
}
