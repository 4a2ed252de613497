#include "cmd/live/subjects.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "cmd/live/output_readers.h"
#include "util/base/array.h"
#include "util/base/cgroup.h"
#include "util/base/file.h"
#include "util/base/glob.h"
#include "util/base/proc.h"
#include "util/hit/records.h"
#include "util/hit/task_table.h"
#include "util/perf/ring.h"

enum {
	STATUS_NOT_RUN = 127,
};

/* A thread's ID stands for its process. */
static struct error *subjects__add_processes(struct subjects *subjects, const GArray *pids)
{
	array_for_each (const pid_t, given, pids) {
		const long leader = proc__field("Tgid", "/proc/%d/status", *given);
		const pid_t pid = leader > 0 ? leader : *given;
		autoclose int pidfd = pidfd_open(pid, 0);

		if (pidfd < 0)
			return error__system(errno, "Cannot follow process %d", pid);
		if (pid == getpid())
			return error__new(ERROR_USAGE, "probe cannot follow itself.");
		g_array_append_val(subjects->pids, pid);
	}
	return NULL;
}

G_GNUC_NORETURN static void wait_then_exec(int start_socket, char *const *command)
{
	char go;
	int errnum;

	if (TEMP_FAILURE_RETRY(read(start_socket, &go, 1)) == 1) {
		execvp(command[0], command);
		errnum = errno;
		send(start_socket, &errnum, sizeof(errnum), MSG_NOSIGNAL);
	}
	_exit(STATUS_NOT_RUN);
}

static struct error *cannot_run(const char *name, int errnum)
{
	struct error *err = error__system(errnum, "Cannot run %s", name);

	if (errnum == ENOENT && !strchr(name, '/') && !access(name, X_OK))
		return error__hint(err, "For the program in this folder, write ./%s.", name);
	return err;
}

/* Finds the usual mistakes before any time goes into attaching. */
static struct error *check_command(const char *name)
{
	g_autofree char *path = g_find_program_in_path(name);

	if (path)
		return NULL;
	return cannot_run(name, strchr(name, '/') && !access(name, F_OK) ? EACCES : ENOENT);
}

/* A file other than the command's own is likely to be shared, and so to get inherited events. */
static bool needs_task_events(const struct options *options)
{
	array_for_each (const struct spec, spec, options->specs)
		if (spec->target.kind == TARGET_BINARY &&
		    !path__is_same_file(spec->target.name, options->command[0]))
			return true;
	return false;
}

static struct error *subjects__hold_command(struct subjects *subjects,
					    const struct options *options)
{
	char *const *command = options->command;
	int ends[2];
	pid_t pid;

	TRY(check_command(command[0]));
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return cannot_run(command[0], errno);
	subjects->name = command[0];
	subjects->start_socket = ends[0];
	pid = fork();
	if (!pid) {
		close(ends[0]);
		/* The child has nothing else to do while the probes are resolved. */
		if (!options->dry_run && needs_task_events(options))
			perf_event__warm_up();
		wait_then_exec(ends[1], command);
	}
	close(ends[1]);
	subjects->pid = pid;
	subjects->pidfd = pid < 0 ? -1 : pidfd_open(pid, 0);
	return subjects->pidfd < 0 ? cannot_run(command[0], errno) : NULL;
}

/* A report that prints each hit would feed on the hits of whoever reads it. */
static void subjects__leave_out_own(struct subjects *subjects, const struct options *options)
{
	const bool prints_hits = options->report == REPORT_TRACE || options->report == REPORT_GRAPH;
	const bool may_be_traced = subjects->traced.kind != TRACED_COMMAND;

	subjects->own = output_readers__find(
		prints_hits && may_be_traced && !options->output ? STDOUT_FILENO : -1);
	array_for_each (const pid_t, named, subjects->pids)
		for (guint i = subjects->own->len; i--;)
			if (g_array_index(subjects->own, pid_t, i) == *named)
				g_array_remove_index(subjects->own, i);
	for (size_t i = 1; subjects->traced.kind == TRACED_MACHINE && i < subjects->own->len; i++)
		log__verbose(&options->log, "Leaving out process %d, which carries the output.",
			     g_array_index(subjects->own, pid_t, i));
}

/* The kernel keeps only the start of a name, and never a path. */
static struct error *subjects__take_comm(struct subjects *subjects, const char *glob)
{
	g_autofree char *name = glob__unescape(glob);

	if (*glob == '/' || g_str_has_prefix(glob, "./"))
		return error__new(ERROR_SPEC,
				  "--comm takes a name and not a path: write --comm %s.",
				  strrchr(glob, '/') + 1);
	if (strlen(name) >= COMM_SIZE)
		name[COMM_SIZE - 1] = '\0';
	subjects->comm = glob__is_wild(glob) ? g_strdup(glob) : glob__escape(name);
	return NULL;
}

static struct error *subjects__choose(struct subjects *subjects, const struct options *options)
{
	struct traced_tasks *traced = &subjects->traced;

	if (options->comm)
		TRY(subjects__take_comm(subjects, options->comm));
	if (options->cgroup)
		TRY(cgroup__find_folder(options->cgroup, &subjects->cgroup));
	if (options->command)
		TRY(subjects__hold_command(subjects, options));
	if (options->pids->len) {
		traced->kind = TRACED_PROCESSES;
		return subjects__add_processes(subjects, options->pids);
	}
	if (options->command && !options->all && !options->comm && !options->cgroup) {
		g_autofree char *program = g_find_program_in_path(subjects->name);

		traced->kind = TRACED_COMMAND;
		traced->is_privileged = program && program__is_privileged(program);
		g_array_append_val(subjects->pids, subjects->pid);
	}
	return NULL;
}

struct error *subjects__new(const struct options *options, struct subjects **ret)
{
	autofree(subjects) subjects = g_new0(struct subjects, 1);
	struct traced_tasks *traced = &subjects->traced;

	subjects->pids = array__new(pid_t);
	subjects->start_socket = subjects->pidfd = -1;
	/* If it were ignored, the status of each child would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	TRY(subjects__choose(subjects, options));
	subjects__leave_out_own(subjects, options);
	traced->pids = (const pid_t *)(void *)subjects->pids->data;
	traced->pid_count = subjects->pids->len;
	traced->no_children = options->no_children;
	traced->comm = subjects->comm;
	traced->cgroup = subjects->cgroup;
	traced->own = (const pid_t *)(void *)subjects->own->data;
	traced->own_count = subjects->own->len;
	traced->table = task_table__new(traced);
	*ret = g_steal_pointer(&subjects);
	return NULL;
}

void subjects__free(struct subjects *subjects)
{
	if (!subjects)
		return;
	if (subjects->start_socket >= 0) {
		close(subjects->start_socket);
		if (subjects->pid > 0)
			waitpid(subjects->pid, NULL, 0);
	}
	g_array_unref(subjects->pids);
	g_clear_pointer(&subjects->own, g_array_unref);
	task_table__free(subjects->traced.table);
	fd__close(&subjects->pidfd);
	g_free(subjects->comm);
	g_free(subjects->cgroup);
	g_free(subjects);
}

struct error *subjects__release(struct subjects *subjects)
{
	int errnum;

	if (!subjects->name)
		return NULL;
	if (send(subjects->start_socket, "", 1, MSG_NOSIGNAL) == 1 &&
	    recv(subjects->start_socket, &errnum, sizeof(errnum), MSG_WAITALL) == sizeof(errnum))
		return cannot_run(subjects->name, errnum);
	fd__close(&subjects->start_socket);
	subjects->is_running = true;
	return NULL;
}

void subjects__signal(const struct subjects *subjects, int signal)
{
	if (subjects->name)
		pidfd_send_signal(subjects->pidfd, signal, NULL, 0);
}

int subjects__reap(struct subjects *subjects, int patience_ms)
{
	struct pollfd end = { subjects->pidfd, POLLIN, 0 };
	int status;

	if (!subjects->is_running)
		return 0;
	if (poll(&end, 1, patience_ms) <= 0 || waitpid(subjects->pid, &status, 0) < 0)
		return -1;
	subjects->is_running = false;
	return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
}
