#include "cmd/live/subjects.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "cmd/live/output_readers.h"
#include "cmd/reports.h"
#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/perf/ring.h"

enum {
	STATUS_NOT_RUN = 127,
};

static struct error *subjects__add(struct subjects *subjects, pid_t pid)
{
	int pidfd;

	array_for_each (const pid_t, known, subjects->pids)
		if (*known == pid)
			return NULL;
	pidfd = pidfd_open(pid, 0);
	if (pidfd < 0)
		return error__system(errno, "Cannot follow process %d", pid);
	g_array_append_val(subjects->pids, pid);
	g_array_append_val(subjects->pidfds, pidfd);
	return NULL;
}

/* A thread's ID stands for its process. */
static struct error *subjects__add_processes(struct subjects *subjects, const GArray *pids)
{
	array_for_each (const pid_t, pid, pids) {
		const long leader = proc__field("Tgid", "/proc/%d/status", *pid);

		if (leader == getpid())
			return error__new(ERROR_USAGE, "probe cannot follow itself.");
		TRY(subjects__add(subjects, leader > 0 ? leader : *pid));
	}
	return NULL;
}

G_GNUC_NORETURN static void wait_then_exec(int gate, char *const *command)
{
	char go;
	int errnum;

	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1) {
		execvp(command[0], command);
		errnum = errno;
		send(gate, &errnum, sizeof(errnum), MSG_NOSIGNAL);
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

static bool needs_task_events(const struct options *options)
{
	const struct query_options query = reports__query(options);

	array_for_each (const struct spec, spec, options->specs)
		if (spec->target.kind == TARGET_BINARY)
			return true;
	return query_options__need_hits(&query);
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
	subjects->gate = ends[0];
	pid = fork();
	if (!pid) {
		close(ends[0]);
		/* The child has nothing else to do while the probes are resolved. */
		if (!options->dry_run && needs_task_events(options))
			perf_event__warm_up();
		wait_then_exec(ends[1], command);
	}
	close(ends[1]);
	return pid < 0 ? cannot_run(command[0], errno) : subjects__add(subjects, pid);
}

/* A report that prints each hit would feed on the hits of whoever reads it. */
static void subjects__leave_out_own(struct subjects *subjects, const struct options *options)
{
	const bool prints_hits = options->report == REPORT_TRACE || options->report == REPORT_GRAPH;
	g_autoptr(GArray) own =
		output_readers__find(prints_hits && !options->output ? STDOUT_FILENO : -1);

	g_array_append_vals(subjects->pids, own->data, own->len);
	for (size_t i = 1; i < own->len; i++)
		log__verbose(&options->log, "Leaving out process %d, which carries the output.",
			     g_array_index(own, pid_t, i));
}

struct error *subjects__new(const struct options *options, struct subjects **ret)
{
	autofree(subjects) subjects = g_new0(struct subjects, 1);

	subjects->pids = array__new(pid_t);
	subjects->pidfds = fd_list__new();
	subjects->gate = -1;
	/* If it were ignored, the status of each child would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	if (options->command) {
		subjects->traced.kind = TRACED_COMMAND;
		TRY(subjects__hold_command(subjects, options));
	} else if (options->pids && options->pids->len) {
		subjects->traced.kind = TRACED_PROCESSES;
		TRY(subjects__add_processes(subjects, options->pids));
	} else {
		subjects__leave_out_own(subjects, options);
	}
	subjects->traced.pids = &g_array_index(subjects->pids, pid_t, 0);
	subjects->traced.pid_count = subjects->pids->len;
	*ret = g_steal_pointer(&subjects);
	return NULL;
}

void subjects__free(struct subjects *subjects)
{
	if (!subjects)
		return;
	if (subjects->gate >= 0) {
		close(subjects->gate);
		if (subjects->pids->len)
			waitpid(g_array_index(subjects->pids, pid_t, 0), NULL, 0);
	}
	g_array_unref(subjects->pids);
	g_array_unref(subjects->pidfds);
	g_free(subjects);
}

struct error *subjects__release(struct subjects *subjects)
{
	int errnum;

	if (!subjects->name)
		return NULL;
	if (send(subjects->gate, "", 1, MSG_NOSIGNAL) == 1 &&
	    recv(subjects->gate, &errnum, sizeof(errnum), MSG_WAITALL) == sizeof(errnum))
		return cannot_run(subjects->name, errnum);
	fd__close(&subjects->gate);
	subjects->is_running = true;
	return NULL;
}

void subjects__signal(const struct subjects *subjects, int signal)
{
	if (subjects->name)
		pidfd_send_signal(g_array_index(subjects->pidfds, int, 0), signal, NULL, 0);
}

int subjects__reap(struct subjects *subjects, int patience_ms)
{
	struct pollfd end = { .events = POLLIN };
	int status;

	if (!subjects->is_running)
		return 0;
	end.fd = g_array_index(subjects->pidfds, int, 0);
	if (poll(&end, 1, patience_ms) <= 0 || waitpid(subjects->traced.pids[0], &status, 0) < 0)
		return -1;
	subjects->is_running = false;
	return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
}
