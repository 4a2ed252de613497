#include "util/attach/ftrace_instance.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/hit/task_table.h"

struct ftrace_instance {
	struct live_group *group;
};

static char *ftrace_instance__path(const struct ftrace_instance *instance, const char *file)
{
	return g_strdup_printf("instances/%s/%s", instance->group->name, file);
}

struct error *ftrace_instance__open(const struct ftrace_instance *instance, const char *file,
				    int flags, int *ret)
{
	g_autofree char *path = ftrace_instance__path(instance, file);

	return tracefs__open_file(instance->group->tracefs, path, flags, ret);
}

struct error *ftrace_instance__read(const struct ftrace_instance *instance, const char *file,
				    GString *out)
{
	g_autofree char *path = ftrace_instance__path(instance, file);

	return tracefs__read(instance->group->tracefs, path, out);
}

/* A filter takes one word a write, and comes into force at the close. */
struct error *ftrace_instance__write(const struct ftrace_instance *instance, const char *file,
				     const char *text)
{
	autoclose int fd = -1;

	TRY(ftrace_instance__open(instance, file, O_WRONLY | O_APPEND, &fd));
	for (const char *end = text + strlen(text); text < end;) {
		const ssize_t size = write(fd, text, end - text);

		if (size <= 0)
			return error__system(errno, "The kernel refused a setting of %s", file);
		text += size;
	}
	return NULL;
}

static struct error *ftrace_instance__set_up(const struct ftrace_instance *instance,
					     size_t buffer_size)
{
	g_autofree char *size_kb = g_strdup_printf("%zu", buffer_size >> 10);
	const char *const settings[][2] = {
		{ "tracing_on", "0" },	      { "trace_clock", "mono" },
		{ "options/overwrite", "0" }, { "options/function-fork", "1" },
		{ "buffer_percent", "10" },   { "buffer_size_kb", size_kb },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
		TRY(ftrace_instance__write(instance, settings[i][0], settings[i][1]));
	return NULL;
}

struct error *ftrace_instance__new(struct live_group *group, size_t buffer_size,
				   struct ftrace_instance **ret)
{
	struct ftrace_instance *instance;
	struct error *err;

	TRY(live_group__make_instance(group));
	instance = g_memdup2(&(struct ftrace_instance){ group }, sizeof(*instance));
	err = ftrace_instance__set_up(instance, buffer_size);
	if (err)
		ftrace_instance__free(instance);
	else
		*ret = instance;
	return err;
}

void ftrace_instance__free(struct ftrace_instance *instance)
{
	if (instance)
		live_group__delete_instance(instance->group);
	g_free(instance);
}

static void list_threads(pid_t pid, GString *text)
{
	g_autoptr(GArray) tids = proc__list("/proc/%d/task", pid);

	array_for_each (const pid_t, tid, tids)
		g_string_append_printf(text, "%d ", *tid);
}

/*
 * The tracer is told whom to leave out, and keeps that list current through forks and exits. A list
 * of whom to trace would miss io_uring's threads, and a thread that changes its ID in an exec. So
 * it traces too many rather than too few, and the rings drop the rest.
 */
struct error *ftrace_instance__follow(const struct ftrace_instance *instance,
				      const struct traced_tasks *traced)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GArray) pids = proc__list("/proc");

	if (traced->kind == TRACED_MACHINE)
		TRY(ftrace_instance__write(instance, "options/function-fork", "0"));
	else
		g_string_append(text, "0 ");
	g_array_unref(traced_tasks__processes(traced));
	array_for_each (const pid_t, pid, pids)
		if (task_table__find(traced->table, *pid) == TASK_STRANGER)
			list_threads(*pid, text);
	return ftrace_instance__write(instance, "set_ftrace_notrace_pid", text->str);
}

/* The kernel searches all functions for each name that it is given, but not for a row's number. */
static struct error *ftrace_instance__number_rows(const struct ftrace_instance *instance,
						  GHashTable *names, GString *numbers)
{
	g_autoptr(GString) listing = g_string_new(NULL);
	size_t number = 0;

	TRY(tracefs__read(instance->group->tracefs, "available_filter_functions", listing));
	for (char *rest = listing->str, *row; (row = strsep(&rest, "\n"));) {
		number++;
		if (g_hash_table_contains(names, row))
			g_string_append_printf(numbers, "%zu\n", number);
	}
	return NULL;
}

static gboolean is_missing(void *name, G_GNUC_UNUSED void *value, void *rows)
{
	return !g_hash_table_contains(rows, name);
}

/* The filter is read back, since a module that comes or goes renumbers the rows. */
struct error *ftrace_instance__trace(const struct ftrace_instance *instance, GHashTable *names)
{
	g_autoptr(GString) numbers = g_string_new(NULL);
	g_autoptr(GString) filter = g_string_new(NULL);
	g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);

	TRY(ftrace_instance__number_rows(instance, names, numbers));
	TRY(ftrace_instance__write(instance, "set_ftrace_filter", numbers->str));
	TRY(ftrace_instance__read(instance, "set_ftrace_filter", filter));
	for (char *rest = filter->str, *row; (row = strsep(&rest, "\n"));)
		g_hash_table_add(rows, row);
	g_hash_table_foreach_remove(names, is_missing, rows);
	/* An empty filter would stand for all functions. */
	if (!g_hash_table_size(names))
		return error__new(ERROR_UNSUPPORTED, "The function tracer lists none of them.");
	return ftrace_instance__write(instance, "current_tracer", "function");
}
