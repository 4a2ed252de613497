#include "cmd/live/ending.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include "util/base/array.h"

enum {
	/* How long output that nobody reads may hold up a run that a signal has ended. */
	STUCK_OUTPUT_MS = 5000,
	/* `timeout` and the like signal a process and then its group, which is one request. */
	REPEAT_US = 500 * 1000,
};

enum {
	WATCH_WAKE,
	WATCH_SIGNALS,
	WATCH_OUTPUT,
	WATCH_COMMAND,
};

struct ending {
	const struct options *options;
	const struct subjects *subjects;
	GThread *thread;
	int signals, wake, ended;
	atomic_bool has_ended, has_stopped; /* the run, and its probes */

	GMutex lock; /* of all that follows */
	bool is_deferred, is_closing;
	struct attachment *attachment;
	struct budget *budget;
	int64_t deadline_us, signalled_us; /* each 0 if there is none */
	struct end end;
};

G_GNUC_NORETURN static void die_of(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	signal(number, SIG_DFL);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	raise(number);
	_exit(STATUS_SIGNALLED + number);
}

static void ending__stop_probes(struct ending *ending)
{
	if (ending->has_stopped)
		return;
	attachment__stop(ending->attachment);
	budget__stop(ending->budget, ending->attachment);
}

/* @forward is the signal for the command, or 0. */
static void ending__end(struct ending *ending, struct end end, int forward)
{
	if (ending->end.cause)
		return;
	ending->end = end;
	if (ending->attachment) {
		ending__stop_probes(ending);
		if (forward)
			subjects__signal(ending->subjects, forward);
	}
	ending->has_ended = ending->has_stopped = true;
	eventfd_write(ending->ended, 1);
}

/* After a death by a second signal, the guardian removes the probes. */
static void ending__take_signal(struct ending *ending)
{
	const int64_t now = g_get_monotonic_time();
	struct signalfd_siginfo info;

	if (read(ending->signals, &info, sizeof(info)) != sizeof(info))
		return;
	if (!ending->is_deferred ||
	    (ending->signalled_us && now > ending->signalled_us + REPEAT_US))
		die_of(info.ssi_signo);
	ending->signalled_us = ending->signalled_us ?: now;
	/* The terminal has sent its own to the command too. */
	ending__end(ending, (struct end){ END_SIGNAL, info.ssi_signo },
		    info.ssi_code == SI_KERNEL && info.ssi_signo == SIGINT ? 0 : info.ssi_signo);
}

static bool is_stuck(int fd, int patience_ms)
{
	return !poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, patience_ms);
}

static void ending__give_up_if_stuck(const struct ending *ending)
{
	static const char text[] = "Nothing reads the output, so the rest of it is dropped.\n";

	if (ending->options->output || !is_stuck(STDOUT_FILENO, STUCK_OUTPUT_MS))
		return;
	if (!is_stuck(STDERR_FILENO, 0))
		fputs(text, stderr);
	die_of(ending->end.signal ?: SIGTERM);
}

/* The word on it follows the report, unless that may never come. */
static void ending__remove_probes(struct ending *ending)
{
	ending__stop_probes(ending);
	attachment__remove_probes(ending->attachment);
	if (is_stuck(STDOUT_FILENO, 0) && !is_stuck(STDERR_FILENO, 0))
		budget__tell(ending->budget);
	ending->has_stopped = true;
	if (ending->options->command)
		eventfd_write(ending->ended, 1);
	else
		ending__end(ending, (struct end){ .cause = END_LIMIT }, 0);
}

static bool ending__checks_budget(const struct ending *ending)
{
	return ending->options->max_overhead > 0 && ending->attachment && !ending->has_stopped;
}

static void ending__look(struct ending *ending, GArray *watches)
{
	struct pollfd *watch = (struct pollfd *)(void *)watches->data;

	if (watch[WATCH_WAKE].revents)
		eventfd_read(ending->wake, &(eventfd_t){ 0 });
	if (watch[WATCH_SIGNALS].revents)
		ending__take_signal(ending);
	if (!ending->attachment)
		return;
	if (watch[WATCH_OUTPUT].revents)
		ending__end(ending, (struct end){ .cause = END_OUTPUT }, SIGTERM);
	if (watch[WATCH_COMMAND].revents)
		ending__end(ending, (struct end){ .cause = END_SUBJECTS }, 0);
	if (ending->deadline_us && g_get_monotonic_time() >= ending->deadline_us)
		ending__end(ending, (struct end){ .cause = END_LIMIT }, SIGTERM);
	if (ending__checks_budget(ending) && !budget__check(ending->budget, ending->attachment))
		ending__remove_probes(ending);
}

static GArray *ending__new_watches(const struct ending *ending)
{
	const struct options *options = ending->options;
	const struct pollfd own[] = {
		[WATCH_WAKE] = { ending->wake, POLLIN, 0 },
		[WATCH_SIGNALS] = { ending->signals, POLLIN, 0 },
		[WATCH_OUTPUT] = { options->output || !options->report ? -1 : STDOUT_FILENO, 0, 0 },
		[WATCH_COMMAND] = { ending->subjects->pidfd, POLLIN, 0 },
	};

	return g_array_append_vals(array__new(struct pollfd), own, G_N_ELEMENTS(own));
}

static int ending__timeout_ms(const struct ending *ending)
{
	const bool checks_budget = ending__checks_budget(ending);

	if (ending->signalled_us)
		return 100;
	if (!ending->deadline_us || ending->end.cause)
		return checks_budget ? BUDGET_CHECK_MS : -1;
	return CLAMP((ending->deadline_us - g_get_monotonic_time()) / 1000 + 1, 0,
		     checks_budget ? BUDGET_CHECK_MS : INT_MAX);
}

static void *ending__run(void *context)
{
	struct ending *ending = context;
	g_autoptr(GArray) watches = ending__new_watches(ending);

	/* The limit matters most when no CPU is free. */
	if (ending->options->max_overhead > 0)
		pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	g_mutex_lock(&ending->lock);
	while (!ending->is_closing) {
		const bool is_running = ending->attachment && !ending->end.cause;
		const int timeout_ms = ending__timeout_ms(ending);

		g_mutex_unlock(&ending->lock);
		if (!poll((void *)watches->data, is_running ? watches->len : WATCH_OUTPUT,
			  timeout_ms) &&
		    ending->signalled_us)
			ending__give_up_if_stuck(ending);
		g_mutex_lock(&ending->lock);
		ending__look(ending, watches);
	}
	g_mutex_unlock(&ending->lock);
	return NULL;
}

/* A signal that is blocked arrives even if it is ignored, which SIGHUP is under nohup. */
static int take_over_signals(void)
{
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	signal(SIGPIPE, SIG_IGN);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

struct error *ending__new(const struct options *options, const struct subjects *subjects,
			  struct ending **ret)
{
	autofree(ending) ending = g_new0(struct ending, 1);

	ending->options = options;
	ending->subjects = subjects;
	g_mutex_init(&ending->lock);
	ending->signals = take_over_signals();
	ending->wake = eventfd(0, EFD_CLOEXEC);
	ending->ended = eventfd(0, EFD_CLOEXEC);
	if (ending->signals >= 0 && ending->wake >= 0 && ending->ended >= 0)
		ending->thread = g_thread_try_new("probe", ending__run, ending, NULL);
	if (!ending->thread)
		return error__system(errno, "Cannot watch for the end of the run");
	*ret = g_steal_pointer(&ending);
	return NULL;
}

void ending__free(struct ending *ending)
{
	if (!ending)
		return;
	if (ending->thread) {
		g_mutex_lock(&ending->lock);
		ending->is_closing = true;
		g_mutex_unlock(&ending->lock);
		eventfd_write(ending->wake, 1);
		g_thread_join(ending->thread);
	}
	fd__close(&ending->signals);
	fd__close(&ending->wake);
	fd__close(&ending->ended);
	g_mutex_clear(&ending->lock);
	g_free(ending);
}

const atomic_bool *ending__defer(struct ending *ending)
{
	g_mutex_lock(&ending->lock);
	ending->is_deferred = true;
	g_mutex_unlock(&ending->lock);
	return &ending->has_ended;
}

void ending__watch(struct ending *ending, struct attachment *attachment, struct budget *budget)
{
	const double limit_us =
		MIN(ending->options->duration * G_USEC_PER_SEC, (double)(1LL << 60));

	g_mutex_lock(&ending->lock);
	ending->attachment = attachment;
	ending->budget = budget;
	if (limit_us > 0)
		ending->deadline_us = g_get_monotonic_time() + (int64_t)limit_us;
	if (ending->end.cause) { /* a signal came just before */
		attachment__stop(attachment);
		subjects__signal(ending->subjects, ending->end.signal);
	}
	g_mutex_unlock(&ending->lock);
	eventfd_write(ending->wake, 1);
}

bool ending__wait(struct ending *ending, int fd, int timeout_ms)
{
	struct pollfd watches[] = { { ending->ended, POLLIN, 0 }, { fd, POLLIN, 0 } };

	poll(watches, G_N_ELEMENTS(watches), timeout_ms);
	return !ending->has_stopped;
}

void ending__await(struct ending *ending)
{
	while (!ending->has_ended)
		eventfd_read(ending->ended, &(eventfd_t){ 0 });
}

struct end ending__settle(struct ending *ending, enum end_cause cause)
{
	struct end end;

	g_mutex_lock(&ending->lock);
	ending__end(ending, (struct end){ .cause = cause }, SIGTERM);
	end = ending->end;
	g_mutex_unlock(&ending->lock);
	return end;
}
