/*
 * The kernel's floor: the bare system calls that put an empty BPF program on some sites and take it
 * off again, around a command if one is given.
 *
 *   floor kernel|link|stacked BINARY SITES PID [COMMAND...]
 *
 * SITES has a kernel function's name, or else an offset in BINARY, on each line. A PID of 0 means
 * every process, and the word `command` means the one that runs COMMAND.
 */
#include <bpf/bpf.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACEFS "/sys/kernel/tracing/"
#define EVENT "probe_floor/all"

enum {
	UPROBE_MULTI = 48
};

static int load_nothing(int attach_type)
{
	static const struct bpf_insn nothing[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						   { .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type);

	return bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", nothing, G_N_ELEMENTS(nothing),
			     &options);
}

static int link_user(const char *path, char **lines, pid_t pid)
{
	const guint count = g_strv_length(lines);
	g_autofree uint64_t *offsets = g_new(uint64_t, count);
	struct {
		uint32_t program, target, type, flags;
		uint64_t path, offsets, counters, cookies;
		uint32_t count, user_flags, pid, padding;
	} request = {
		(uint32_t)load_nothing(UPROBE_MULTI), .type = UPROBE_MULTI, .path = (uintptr_t)path,
		.offsets = (uintptr_t)offsets,	      .count = count,	    .pid = (uint32_t)pid
	};

	for (guint i = 0; i < count; i++)
		offsets[i] = g_ascii_strtoull(lines[i], NULL, 0);
	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
}

static int link_kernel(char **lines)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .kprobe_multi.syms = (const char **)lines,
		    .kprobe_multi.cnt = g_strv_length(lines));

	return bpf_link_create(load_nothing(BPF_TRACE_KPROBE_MULTI), 0, BPF_TRACE_KPROBE_MULTI,
			       &options);
}

static int stack_user(int events, const char *path, char **lines, pid_t pid)
{
	struct perf_event_attr attr = { PERF_TYPE_TRACEPOINT, sizeof(attr) };
	g_autofree char *id = NULL;
	int fd;

	for (; *lines; lines++)
		if (dprintf(events, "p:" EVENT " %s:%s\n", path, *lines) < 0)
			return -1;
	if (!g_file_get_contents(TRACEFS "events/" EVENT "/id", &id, NULL, NULL))
		return -1;
	attr.config = g_ascii_strtoull(id, NULL, 10);
	fd = (int)syscall(SYS_perf_event_open, &attr, pid ?: -1, pid ? -1 : 0, -1,
			  PERF_FLAG_FD_CLOEXEC);
	return ioctl(fd, PERF_EVENT_IOC_SET_BPF, load_nothing(0)) ? -1 : fd;
}

/* The command stops before its exec, so that its process is there to be probed. */
static pid_t hold(char **command)
{
	const pid_t child = *command ? fork() : -1;

	if (!child) {
		raise(SIGSTOP);
		execv(*command, command);
		_exit(127);
	}
	if (child > 0)
		waitpid(child, NULL, WUNTRACED);
	return child;
}

static bool run(pid_t child)
{
	int status;

	return !kill(child, SIGCONT) && waitpid(child, &status, 0) == child && !status;
}

int main(int argc, char **argv)
{
	g_autofree char *text = NULL;
	g_auto(GStrv) lines = NULL;
	int owner, events = -1;
	bool worked;
	pid_t pid, child;

	if (argc < 5 || !g_file_get_contents(argv[3], &text, NULL, NULL))
		return 2;
	lines = g_strsplit(g_strchomp(text), "\n", 0);
	child = hold(argv + 5);
	pid = !strcmp(argv[4], "command") ? child : (pid_t)g_ascii_strtoll(argv[4], NULL, 10);
	if (!strcmp(argv[1], "stacked")) {
		events = open(TRACEFS "uprobe_events", O_WRONLY | O_APPEND | O_CLOEXEC);
		owner = stack_user(events, argv[2], lines, pid);
	} else {
		owner = !strcmp(argv[1], "kernel") ? link_kernel(lines)
						   : link_user(argv[2], lines, pid);
	}
	if (owner < 0)
		perror("floor");
	worked = (child < 0 ? argc == 5 : run(child)) && owner >= 0;
	close(owner);
	if (events >= 0)
		worked &= dprintf(events, "-:" EVENT "\n") > 0;
	return !worked;
}
