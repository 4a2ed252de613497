/* What --record leaves on disk when writing fails, and that a replay takes all that it describes.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>

#include "util/perfdata/description.h"
#include "util/perfdata/recorder.h"

#define PATH "data"

static struct plan *plan_with(const struct type *type)
{
	static const struct plan_target kernel = { .kind = TARGET_KERNEL, .name = "kernel" };
	struct plan *plan = plan__new();
	struct event *event = plan__add_event(plan, "probe", "event");

	event->target = &kernel;
	event->arguments = arena__copy(plan->arena, &(struct argument){ "value", type },
				       sizeof(struct argument));
	event->argument_count = 1;
	return plan;
}

/* Records no hits, in a file that may have @room bytes. Returns 0 or the errno. */
static int record(const char *path, rlim_t room)
{
	static const struct type number = { .size = 4 };
	static const struct sink_ops ops = { 0 };
	autofree(plan) plan = plan_with(&number);
	struct sink *recorder = NULL, last = { .ops = &ops };
	struct rlimit usual;
	struct error *err;
	int errnum;

	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ room, usual.rlim_max });
	err = recorder__new(
		&(struct recorder_options){
			.path = path, .plan = plan, .coverage = coverage__new(plan->arena, plan) },
		&recorder);
	if (!err) {
		recorder->next = &last;
		err = sink__finish(recorder);
		recorder->next = NULL;
	}
	sink__free(recorder);
	setrlimit(RLIMIT_FSIZE, &usual);
	errnum = err ? err->errnum : 0;
	error__free(err);
	return errnum;
}

static bool starts_with(const char *path, const char *start)
{
	g_autofree char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) && g_str_has_prefix(text, start);
}

static void a_header_that_does_not_fit_leaves_no_file(G_GNUC_UNUSED void **state)
{
	assert_int_equal(record(PATH, 0), EFBIG);
	assert_int_equal(record(PATH, 200), EFBIG);
	assert_false(g_file_test(PATH, G_FILE_TEST_EXISTS));
	assert_int_equal(record("/dev/full", RLIM_INFINITY), ENOSPC);
}

/* Wherever the room ends, the old files are as they were, or have moved on by one. */
static void old_files_are_never_lost(G_GNUC_UNUSED void **state)
{
	g_autoptr(GDir) folder = NULL;
	size_t put_back = 0, replaced = 0;

	for (rlim_t room = 0; room < 4096; room += 101) {
		assert_true(g_file_set_contents_full(PATH, "old", -1, 0, 0600, NULL));
		assert_true(g_file_set_contents_full(PATH ".old", "earlier", -1, 0, 0600, NULL));
		record(PATH, room);
		if (starts_with(PATH, "PERFILE2")) {
			assert_true(starts_with(PATH ".old", "old"));
			replaced++;
		} else {
			assert_true(starts_with(PATH, "old") &&
				    starts_with(PATH ".old", "earlier"));
			put_back++;
		}
		unlink(PATH ".old");
		unlink(PATH);
	}
	assert_true(put_back && replaced);
	folder = g_dir_open(".", 0, NULL);
	assert_null(g_dir_read_name(folder));
}

static void a_huge_array_is_read_back(G_GNUC_UNUSED void **state)
{
	static const struct type byte = { .size = 1 };
	static const struct type row = { TYPE_ARRAY, 4096, .count = 4096, .element = &byte };
	static const struct type table = { TYPE_ARRAY, 4096 * 4096, .count = 4096,
					   .element = &row };
	autofree(plan) written = plan_with(&table);
	autofree(plan) read = plan__new();
	g_autofree char *text = description__write(written, coverage__new(written->arena, written));

	assert_null(description__read(text, read));
	assert_int_equal(((struct event *)read->events->pdata[0])->arguments->type->count, 4096);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_header_that_does_not_fit_leaves_no_file),
		cmocka_unit_test(old_files_are_never_lost),
		cmocka_unit_test(a_huge_array_is_read_back),
	};
	g_autofree char *folder = g_dir_make_tmp("probe-recorder.XXXXXX", NULL);
	int failures;

	signal(SIGXFSZ, SIG_IGN);
	if (!folder || chdir(folder))
		return 1;
	failures = cmocka_run_group_tests(tests, NULL, NULL);
	rmdir(folder);
	return failures;
}
