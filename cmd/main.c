#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/actions.h"
#include "cmd/advice.h"
#include "cmd/complete.h"
#include "cmd/help.h"
#include "cmd/outputs.h"
#include "cmd/terminal.h"
#include "util/cache/expand.h"

#define VERSION "0.2.0"

enum {
	STATUS_USAGE = 129
};

static struct error *action__help(struct run *run)
{
	const bool is_usage = run->options->wants_usage || run->options->action == ACTION_NONE;

	help__print(is_usage ? stderr : stdout);
	run->status = is_usage ? STATUS_USAGE : 0;
	return NULL;
}

static struct error *action__version(G_GNUC_UNUSED struct run *run)
{
	puts("probe " VERSION);
	return NULL;
}

static const struct {
	struct error *(*run)(struct run *run);
	const char *task; /* completes the last line of a failure, "Error: Failed to ..." */
} actions[] = {
	[ACTION_NONE] = { action__help, NULL },
	[ACTION_ADD] = { action__add, "add events" },
	[ACTION_DEFINITION] = { action__definition, "add events" },
	[ACTION_DELETE] = { action__delete, "delete events" },
	[ACTION_LIST] = { action__list, "show event list" },
	[ACTION_FUNCS] = { action__funcs, "show functions" },
	[ACTION_VARS] = { action__vars, "show vars" },
	[ACTION_LINES] = { action__lines, "show lines" },
	[ACTION_LIVE] = { action__live, NULL },
	[ACTION_REPLAY] = { action__replay, NULL },
	[ACTION_CHECK] = { action__check, NULL },
	[ACTION_HELP] = { action__help, NULL },
	[ACTION_VERSION] = { action__version, NULL },
};

static int errno_of(const struct error *err, enum action action)
{
	/* perf's -V and -L have one status for whatever is missing. */
	if ((action == ACTION_VARS || action == ACTION_LINES) &&
	    (err->kind == ERROR_NO_POINT || err->kind == ERROR_NO_DEBUG))
		return ENOENT;
	/* perf takes a target that it cannot read for one without the symbol. */
	if (err->kind == ERROR_DAMAGED && action == ACTION_FUNCS)
		return EPERM;
	if (err->kind == ERROR_DAMAGED && (action == ACTION_ADD || action == ACTION_DEFINITION ||
					   action == ACTION_VARS || action == ACTION_LINES))
		return ENOENT;
	return err->errnum > 0 && err->errnum < 256 ? err->errnum : EOPNOTSUPP;
}

/* Prints and frees @err, and returns the exit status for it. */
static int fail(const struct options *options, char *const *words, struct error *err,
		const char *task)
{
	const bool is_usage = err->kind == ERROR_USAGE;
	const int status = 256 - errno_of(err, options->action);

	if (options->demangle)
		err = error__demangle(err, words);
	err = error__show_look_alikes(err, words);
	if (task && !is_usage)
		err = error__hint(err, "  Error: Failed to %s.", task);
	if (options->log.level >= 0)
		terminal__complain(err->text);
	if (options->log.level >= 0 && is_usage)
		help__print_usage(stderr);
	error__free(err);
	return is_usage ? STATUS_USAGE : status;
}

static struct error *run_action(struct run *run)
{
	TRY(actions[run->options->action].run(run));
	if (fflush(stdout) || ferror(stdout))
		return error__system(errno, "Failed to write the output");
	return NULL;
}

static int run_action_or_fail(struct run *run, char *const *words)
{
	const struct options *options = run->options;
	struct error *err = NULL;

	if (options->action != ACTION_HELP)
		err = outputs__check(options)
			      ?: cache__expand_specs(run->targets, options->arena, options->specs);
	if (!err)
		err = run_action(run);
	return err ? fail(options, words, err, actions[options->action].task) : run->status;
}

/* It exits with the targets and the plan in place: freeing either can take 5% of the time. */
G_GNUC_NORETURN static void run_command(char *const *words)
{
	struct options *options = options__new();
	struct error *err = options__parse(options, words);
	struct run run = { options, targets__new(&options->target_options), plan__new(), 0 };

	exit(err ? fail(options, words, err, NULL) : run_action_or_fail(&run, words));
}

int main(int argc, char **argv)
{
	if (argc < 2 || strcmp(argv[1], "--complete") != 0)
		run_command(argv + (argc > 0));
	complete__print(argv + 2);
	return 0;
}
