/* A wrong cause is worse than none, so each line is a fact that was checked, or has an "if". */
#include "cmd/live/no_hits.h"

#include <string.h>

#include "cmd/live/binaries.h"
#include "util/base/file.h"
#include "util/base/proc.h"
#include "util/base/source_path.h"
#include "util/resolve/search.h"

enum {
	MOST_NAMES = 5,
	STAT_CHILD_FAULTS = 9, /* cminflt, among the words that follow the name in /proc/PID/stat */
};

static void describe_followed(const struct options *options, GString *out)
{
	const GArray *pids = options->pids;

	if (options->comm)
		g_string_append_printf(out, "the processes named %s", options->comm);
	if (options->cgroup)
		g_string_append_printf(out, "%sthe cgroup %s", options->comm ? " in " : "",
				       options->cgroup);
	if (options->comm || options->cgroup)
		return;
	g_string_append(out, options->command ? options->command[0]
			     : pids->len > 1  ? "processes"
					      : "process");
	for (guint i = 0; i < MIN(pids->len, MOST_NAMES); i++)
		g_string_append_printf(out, "%s %d", i ? "," : "", g_array_index(pids, pid_t, i));
	if (pids->len > MOST_NAMES)
		g_string_append_printf(out, ", %u more", pids->len - MOST_NAMES);
	if (!options->no_children)
		g_string_append_printf(out, " and %s descendants", pids->len > 1 ? "their" : "its");
}

/* A child that has been waited for leaves its page faults to its parent. */
static bool has_had_children(pid_t pid)
{
	g_autofree char *text = proc__read(pid, "stat");
	g_auto(GStrv) words = g_strsplit(strrchr(text, ')') ?: "", " ", 0);
	g_autoptr(GArray) all = proc__list("/proc");

	if (g_strv_length(words) > STAT_CHILD_FAULTS && strcmp(words[STAT_CHILD_FAULTS], "0") != 0)
		return true;
	array_for_each (const pid_t, other, all)
		if (proc__field("PPid", "/proc/%d/status", *other) == pid)
			return true;
	return false;
}

static void explain_children(const struct traced_tasks *traced, GString *out)
{
	for (size_t i = 0; i < traced->pid_count; i++) {
		if (!has_had_children(traced->pids[i]))
			continue;
		g_string_append_printf(
			out, "\nProcess %d has had children, which --no-children leaves out.",
			traced->pids[i]);
		return;
	}
}

/* Whether the command has run no other program, by a child or by an exec. */
static bool has_run_alone(const char *command, pid_t pid)
{
	g_autofree char *comm = g_strchomp(proc__read(pid, "comm"));

	return *comm && g_str_has_prefix(source_path__last_part(command), comm) &&
	       !has_had_children(pid);
}

static bool has_file(struct traced_files *files, const struct plan_target *target)
{
	array_for_each (const struct traced_file, file, traced_files__list(files))
		if (!strcmp(file->name, target->name) ||
		    path__is_same_file(file->spec.name, target->path))
			return true;
	return false;
}

static void name_namesake(struct traced_files *files, const char *path, GString *out)
{
	array_for_each (const struct traced_file, file, traced_files__list(files)) {
		if (strcmp(source_path__last_part(file->name), source_path__last_part(path)) != 0)
			continue;
		g_string_append_printf(out, " %s is another file.", file->name);
		return;
	}
}

static bool is_in_binary(const struct event *event)
{
	return event->spec && !event->is_internal && event->target->kind == TARGET_BINARY;
}

/* The versions of a file share a group, and one of them that is mapped is enough. */
static void explain_files(const struct plan *plan, const char *command, struct traced_files *before,
			  struct traced_files *after, GString *out)
{
	g_autoptr(GHashTable) settled = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	ptr_array_for_each (const struct event, event, plan->events)
		if (is_in_binary(event) && g_hash_table_add(seen, (void *)event->target) &&
		    (has_file(before, event->target) || has_file(after, event->target)))
			g_hash_table_add(settled, (void *)event->group);
	ptr_array_for_each (const struct event, event, plan->events) {
		if (!is_in_binary(event) || !g_hash_table_remove(seen, event->target) ||
		    !g_hash_table_add(settled, (void *)event->group))
			continue;
		if (command)
			g_string_append_printf(
				out, "\n%s does not link %s, and may never have loaded it.",
				command, event->target->name);
		else
			g_string_append_printf(
				out, "\nNo followed process mapped %s, at the start or at the end.",
				event->target->name);
		name_namesake(before, event->target->name, out);
	}
}

static void explain_mappings(const struct run *run, const struct subjects *subjects,
			     struct traced_files *before, GString *out)
{
	const struct options *options = run->options;
	autofree(traced_files) after = NULL;
	g_autoptr(GArray) left = NULL;

	if (subjects->traced.kind == TRACED_COMMAND) {
		if (has_run_alone(subjects->name, subjects->traced.pids[0]))
			explain_files(run->plan, subjects->name, before, before, out);
		return;
	}
	after = subjects__files(subjects, options, run->targets);
	left = traced_tasks__processes(&subjects->traced);
	if (traced_files__list(before)->len || traced_files__list(after)->len)
		explain_files(run->plan, NULL, before, after, out);
	else if (!left->len && (options->comm || options->cgroup))
		g_string_append(out, "\nNo such process was running at the start or at the end.");
}

static void explain_kernel(const struct run *run, struct traced_files *files, GString *out)
{
	struct resolve_options options = run->options->resolve_options;
	const char *latest = NULL;
	bool in_kernel = false;
	size_t tried = 0;

	options.traced_files = files;
	ptr_array_for_each (const struct event, event, run->plan->events) {
		const struct spec *spec = event->spec;
		g_autofree char *namesake = NULL;

		if (event->target->kind == TARGET_BINARY)
			continue;
		in_kernel = true;
		if (!spec || spec->text == latest || tried++ >= MOST_NAMES)
			continue;
		latest = spec->text;
		namesake = search__describe_namesake(spec, &options);
		if (namesake)
			g_string_append_printf(out, "\n%s", namesake);
	}
	if (in_kernel)
		g_string_append(out,
				"\nIf the event fires in interrupts or in other tasks, such as "
				"kernel threads, it takes --all.");
}

void no_hits__explain(const struct run *run, const struct subjects *subjects,
		      struct traced_files *files, const struct outcome *outcome)
{
	const struct options *options = run->options;
	g_autoptr(GString) text = g_string_new(options->open ? "No open spans in " : "No hits in ");

	/* A BPF object's programs take hits for themselves. */
	if (outcome->has_hits || options->quiet || options->bpf_object || options->bpf_event)
		return;
	if (files)
		describe_followed(options, text);
	else
		g_string_append(text, "any process");
	g_string_append_c(text, '.');
	if (outcome->has_rejected) {
		g_string_append(text, "\nThe probes fired, but --if rejected every hit.");
	} else if (files) {
		explain_mappings(run, subjects, files, text);
		if (options->no_children)
			explain_children(&subjects->traced, text);
		explain_kernel(run, files, text);
	}
	log__note(&options->log, "%s", text->str);
}
