#include "util/tracefs/transaction.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "util/base/array.h"

struct transaction {
	struct tracefs *tracefs;
	const struct plan *plan;
	/* Shared with the helper: for each event, whether a rollback has to delete it. */
	volatile bool *is_ours;
	size_t shared_size;
	sigset_t held, old_mask;
	pid_t helper;
	int lifeline; /* the helper wakes when this closes */
};

/* Returns @err, with a line for each event that has to stay. */
static struct error *roll_back(struct transaction *transaction, struct error *err)
{
	ptr_array_for_each (const struct event, event, transaction->plan->events) {
		struct error *failure;

		if (!transaction->is_ours[event->index])
			continue;
		failure = tracefs__delete(transaction->tracefs, event__probe_kind(event),
					  event->group, event->name);
		transaction->is_ours[event->index] = false;
		if (err && failure && failure->errnum != ENOENT)
			err = error__hint(err, "%s. Delete it with -d.", failure->text);
		error__free(failure);
	}
	return err;
}

/* It shares the lock on tracefs, so no other run sees the events half deleted. */
G_GNUC_NORETURN static void run_helper(struct transaction *transaction, int lifeline)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	close(transaction->lifeline);
	if (!TEMP_FAILURE_RETRY(read(lifeline, &byte, 1)))
		error__free(roll_back(transaction, NULL));
	_exit(0);
}

static struct error *start_helper(struct transaction *transaction)
{
	autoclose int reader = -1;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return error__system(errno, "Failed to make a pipe");
	reader = ends[0];
	transaction->lifeline = ends[1];
	transaction->helper = fork();
	if (transaction->helper < 0)
		return error__system(errno, "Failed to start the process that undoes a failed add");
	if (!transaction->helper)
		run_helper(transaction, reader);
	/* A kill of our whole process group must miss it. */
	setpgid(transaction->helper, transaction->helper);
	return NULL;
}

static void hold_signals(struct transaction *transaction)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t blocked;

	sigprocmask(SIG_BLOCK, NULL, &transaction->old_mask);
	sigemptyset(&transaction->held);
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
		struct sigaction action;

		if (!sigaction(numbers[i], NULL, &action) && action.sa_handler != SIG_IGN &&
		    !sigismember(&transaction->old_mask, numbers[i]))
			sigaddset(&transaction->held, numbers[i]);
	}
	/* Ctrl-Z would stop all other runs too, which wait for the lock. */
	blocked = transaction->held;
	sigaddset(&blocked, SIGTSTP);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
}

static struct error *check_signals(const struct transaction *transaction)
{
	sigset_t waiting;

	sigpending(&waiting);
	sigandset(&waiting, &waiting, &transaction->held);
	return sigisemptyset(&waiting) ? NULL : error__system(EINTR, "Nothing was added");
}

struct error *transaction__begin(struct tracefs *tracefs, const struct plan *plan,
				 struct transaction **ret)
{
	const size_t size = plan->events->len * sizeof(bool) + 1;
	void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct error *err;

	if (shared == MAP_FAILED)
		return error__system(errno, "Failed to map memory");
	*ret = g_new(struct transaction, 1);
	**ret = (struct transaction){ tracefs, plan, shared, size, .helper = -1, .lifeline = -1 };
	hold_signals(*ret);
	err = start_helper(*ret);
	return err ? transaction__end(g_steal_pointer(ret), err) : NULL;
}

struct error *transaction__write(struct transaction *transaction, const struct event *event,
				 const char *line)
{
	const bool was_ours = transaction->is_ours[event->index];
	struct error *err;

	TRY(check_signals(transaction));
	/* Marked first, since the process may die inside the write. */
	transaction->is_ours[event->index] = true;
	err = tracefs__write(transaction->tracefs, event__probe_kind(event), line);
	if (err)
		transaction->is_ours[event->index] = was_ours;
	return err;
}

struct error *transaction__end(struct transaction *transaction, struct error *err)
{
	if (!err)
		err = check_signals(transaction);
	if (err)
		err = roll_back(transaction, err);
	if (transaction->helper > 0) {
		/* This one step commits: the helper can no longer undo anything. */
		kill(transaction->helper, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(transaction->helper, NULL, 0));
	}
	fd__close(&transaction->lifeline);
	munmap((void *)transaction->is_ours, transaction->shared_size);
	sigprocmask(SIG_SETMASK, &transaction->old_mask, NULL);
	g_free(transaction);
	return err;
}
