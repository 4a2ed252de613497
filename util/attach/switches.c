#include "util/attach/switches.h"

#include <fcntl.h>
#include <sys/inotify.h>

#include "util/tracefs/mount.h"

static const struct {
	const char *path, *problem, *loss;
} switches[] = {
	[SWITCH_FTRACE] = { "/proc/sys/kernel/ftrace_enabled",
			    "ftrace is switched off, and probes at the entries of kernel functions need it.\n"
			    "Switch it on with: sysctl kernel.ftrace_enabled=1",
			    LOST_FTRACE_OFF },
	[SWITCH_KPROBES] = { "/sys/kernel/debug/kprobes/enabled",
			     "All kprobes are disarmed, so none would fire.\n"
			     "Arm them with: echo 1 >/sys/kernel/debug/kprobes/enabled",
			     LOST_KPROBES_OFF },
};

/* A container seldom has debugfs mounted. */
static int kernel_switch__open(enum kernel_switch which)
{
	const int fd = open(switches[which].path, O_RDONLY | O_CLOEXEC);
	autoclose int debugfs = -1;

	if (fd >= 0 || which != SWITCH_KPROBES)
		return fd;
	debugfs = mount__make_private("debugfs");
	return openat(debugfs, "kprobes/enabled", O_RDONLY | O_CLOEXEC);
}

static bool kernel_switch__is_off(enum kernel_switch which)
{
	autoclose int fd = kernel_switch__open(which);
	char text[8];

	return fd >= 0 && read(fd, text, sizeof(text)) > 0 && *text == '0';
}

struct error *kernel_switch__check(enum kernel_switch which)
{
	return kernel_switch__is_off(which)
		       ? error__new(ERROR_UNSUPPORTED, "%s", switches[which].problem)
		       : NULL;
}

bool kprobes__miss_entries(void)
{
	const struct arch *arch = arch__of_running_kernel();

	return arch && arch->kernel.has_kprobes_on_ftrace && kernel_switch__is_off(SWITCH_FTRACE);
}

struct switch_watch {
	struct batch batch;
	enum kernel_switch which;
	int writes; /* an inotify, for a switch that is thrown and thrown back between two looks */
	bool is_reported;
};

static struct error *switch_watch__collect(struct batch *batch, G_GNUC_UNUSED bool is_last,
					   struct sink *sink)
{
	struct switch_watch *watch = (struct switch_watch *)batch;
	struct inotify_event event;

	if (watch->is_reported)
		return NULL;
	watch->is_reported =
		kernel_switch__is_off(watch->which) ||
		(read(watch->writes, &event, sizeof(event)) > 0 && event.mask & IN_MODIFY);
	return sink__lost(sink, watch->is_reported, switches[watch->which].loss);
}

static void switch_watch__free(struct batch *batch)
{
	fd__close(&((struct switch_watch *)batch)->writes);
	g_free(batch);
}

void attachment__watch_switch(struct attachment *attachment, enum kernel_switch which)
{
	static const struct batch_ops ops = { .collect = switch_watch__collect,
					      .free = switch_watch__free };
	struct switch_watch *watch;

	if (attachment->watched_switches & 1U << which)
		return;
	attachment->watched_switches |= 1U << which;
	watch = g_new(struct switch_watch, 1);
	*watch = (struct switch_watch){ { &ops }, which, inotify_init1(IN_CLOEXEC | IN_NONBLOCK) };
	inotify_add_watch(watch->writes, switches[which].path, IN_MODIFY);
	attachment__add(attachment, &watch->batch);
}
