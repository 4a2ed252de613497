/* The table of options, after the functions that check their values and store them. */
#include "cmd/option_table.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "cmd/span_options.h"
#include "util/spec/filter.h"

#define FIELD_OF(parser, type) \
	((type *)(void *)((char *)(parser)->options + (parser)->entry->field))

static struct error *take_flag(struct option_parser *parser, G_GNUC_UNUSED const char *value)
{
	*FIELD_OF(parser, bool) = !parser->negated;
	return NULL;
}

static struct error *take_text(struct option_parser *parser, const char *value)
{
	*FIELD_OF(parser, const char *) = value;
	return NULL;
}

static struct error *take_item(struct option_parser *parser, const char *value)
{
	g_ptr_array_add(*FIELD_OF(parser, GPtrArray *),
			arena__strdup(parser->options->arena, value));
	return NULL;
}

static struct error *bad_value(const struct option_parser *parser, const char *wanted,
			       const char *value)
{
	return error__new(ERROR_USAGE, " Error: option `%s' expects %s, not `%s'",
			  parser->entry->name, wanted, value);
}

/* Calls @take for each part of a list such as "a,b". */
static struct error *take_list(struct option_parser *parser, const char *value,
			       struct error *(*take)(struct option_parser *, const char *))
{
	for (const char *at = value;; at++) {
		g_autofree char *part = g_strndup(at, spec__item_length(at));

		at += strlen(part);
		if (!*g_strstrip(part))
			return bad_value(parser, "a list with commas", value);
		TRY(take(parser, part));
		if (!*at)
			return NULL;
	}
}

static struct error *take_keys(struct option_parser *parser, const char *value)
{
	return take_list(parser, value, take_item);
}

static struct error *parse_pid(const struct option_parser *parser, const char *value, pid_t *ret)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(value, 10, 1, INT_MAX, &number, NULL))
		return bad_value(parser, "a process ID", value);
	*ret = (pid_t)number;
	return NULL;
}

static struct error *take_pid(struct option_parser *parser, const char *value)
{
	pid_t pid = 0;

	TRY(parse_pid(parser, value, &pid));
	g_array_append_val(parser->options->pids, pid);
	return NULL;
}

/* pgrep puts newlines between IDs, and pidof spaces. */
static struct error *take_spaced_pids(struct option_parser *parser, const char *value)
{
	g_auto(GStrv) words = g_strsplit_set(value, " \t\r\n", -1);

	for (char **word = words; *word; word++)
		if (**word)
			TRY(take_pid(parser, *word));
	return NULL;
}

static struct error *take_pids(struct option_parser *parser, const char *value)
{
	if (!value[strspn(value, " \t\r\n")])
		return error__hint(bad_value(parser, "a process ID", value),
				   "If pgrep or pidof gave this, it found no process.");
	return take_list(parser, value, take_spaced_pids);
}

static struct error *take_name(struct option_parser *parser, const char *value)
{
	if (*FIELD_OF(parser, const char *))
		return error__new(ERROR_USAGE, " Error: option `%s' can be given only once",
				  parser->entry->name);
	return *value ? take_text(parser, value) : bad_value(parser, "a name", value);
}

static struct error *take_namespace(struct option_parser *parser, const char *value)
{
	TRY(parse_pid(parser, value, &parser->namespace_pid));
	if (parser->options->target.kind == TARGET_BINARY)
		parser->options->target.namespace_pid = parser->namespace_pid;
	return NULL;
}

static struct error *take_seconds(struct option_parser *parser, const char *value)
{
	char *end;
	const double seconds = g_ascii_strtod(value, &end);

	if (*end || isnan(seconds) || seconds <= 0 || seconds > INT_MAX)
		return bad_value(parser, "a number of seconds above 0", value);
	*FIELD_OF(parser, double) = seconds;
	return NULL;
}

static struct error *take_interval(struct option_parser *parser, const char *value)
{
	TRY(take_seconds(parser, value));
	return parser->options->interval < 0.1 ? bad_value(parser, "0.1 seconds or more", value)
					       : NULL;
}

static struct error *take_count(struct option_parser *parser, const char *value)
{
	const char *name = parser->entry->name;
	guint64 number;

	if (!g_ascii_string_to_unsigned(value, 10, 1, INT64_MAX, &number, NULL))
		return bad_value(parser,
				 !strcmp(name, "top")	  ? "a number of rows above 0"
				 : !strcmp(name, "depth") ? "a number of levels above 0"
							  : "a number of hits above 0",
				 value);
	*FIELD_OF(parser, uint64_t) = number;
	return NULL;
}

static struct error *take_value(struct option_parser *parser, const char *value)
{
	static const struct expr duration = { EXPR_DURATION, .source = "duration" };
	struct options *options = parser->options;
	struct error *err;

	if (value && options->value)
		return error__new(ERROR_USAGE, " Error: option `%s' can be given only once",
				  parser->entry->name);
	options->value = &duration;
	if (!value || !strcmp(value, duration.source))
		return NULL;
	err = expr__parse_argument(options->arena, value, value, &options->value);
	return err ? error__prefix(err, "--%s: ", parser->entry->name) : NULL;
}

static struct error *take_condition(struct option_parser *parser, const char *value)
{
	return expr__parse_condition(parser->options->arena, value, &parser->options->condition);
}

static struct error *take_max_overhead(struct option_parser *parser, const char *value)
{
	char *end;
	const double percent = g_ascii_strtod(value, &end);

	if (end[*end == '%'] || !isfinite(percent) || percent <= 0)
		return bad_value(parser, "a percentage of one CPU above 0", value);
	parser->options->max_overhead = percent;
	return NULL;
}

static struct error *take_max_probes(struct option_parser *parser, const char *value)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(value, 10, 0, INT_MAX, &number, NULL))
		return bad_value(parser, "a numerical value", value);
	parser->options->resolve_options.max_sites = number;
	return NULL;
}

const char *const backend_names[] = {
	"auto", "multi", "link", "ftrace", "stacked", "single", NULL
};

static struct error *take_backend(struct option_parser *parser, const char *value)
{
	if (!g_strv_contains(backend_names, value))
		return bad_value(parser, "auto, multi, link, ftrace, stacked or single", value);
	return take_text(parser, value);
}

static struct error *take_inlines(struct option_parser *parser, G_GNUC_UNUSED const char *value)
{
	parser->options->resolve_options.inlines = parser->negated ? INLINES_NONE : INLINES_ALL;
	return NULL;
}

static struct error *take_no_inlines(struct option_parser *parser, const char *value)
{
	parser->negated = true;
	return take_inlines(parser, value);
}

static struct error *take_verbose(struct option_parser *parser, G_GNUC_UNUSED const char *value)
{
	parser->verbosity = parser->negated ? 0 : parser->verbosity + 1;
	return NULL;
}

void option_parser__set_target(struct option_parser *parser, enum target_kind kind,
			       const char *name)
{
	parser->options->target =
		(struct target_spec){ kind, name,
				      kind == TARGET_BINARY ? parser->namespace_pid : 0 };
	parser->specs_before_target = parser->options->specs->len;
}

static struct error *take_target(struct option_parser *parser, const char *value)
{
	if (value && !*value)
		return bad_value(parser, "a name", value);
	if (parser->entry->letter == 'm' && value && strchr(value, '/') && access(value, F_OK))
		return error__system(errno, "Failed to get the absolute path of %s", value);
	if (!value)
		option_parser__set_target(parser, TARGET_KERNEL, NULL);
	else
		option_parser__set_target(
			parser, parser->entry->letter == 'm' ? TARGET_MODULE : TARGET_BINARY,
			value);
	return NULL;
}

struct error *option_parser__add_spec(struct option_parser *parser, const char *text)
{
	struct options *options = parser->options;

	return specs__add(options->arena, text, NULL, &options->target, options->specs);
}

static struct error *take_point(struct option_parser *parser, const char *value)
{
	if (point__is_tracepoint(value))
		return specs__add_events(parser->options->arena, value, parser->options->specs);
	return option_parser__add_spec(parser, value);
}

static struct error *take_from(struct option_parser *parser, const char *value)
{
	struct options *options = parser->options;

	parser->has_from = true;
	return specs__read(options->arena, value, &options->target, options->specs);
}

static struct error *take_filter(struct option_parser *parser, const char *value)
{
	return value ? filter__add(parser->options->arena, value, &parser->options->filter) : NULL;
}

static struct error *take_line_range(struct option_parser *parser, const char *value)
{
	struct options *options = parser->options;

	if (!options__want_listing(options))
		return line_range__parse(options->arena, value, &options->line_range);
	log__note(
		&options->log,
		"Warning: more than one --line options are detected. Only the first one is valid.");
	return NULL;
}

bool option_entry__is_negatable(const struct option_entry *entry)
{
	return entry->take == take_flag || entry->take == take_inlines ||
	       entry->take == take_verbose;
}

#define INTO(function, member) .take = (function), .field = offsetof(struct options, member)
#define FLAG(member) INTO(take_flag, member)
#define TEXT(member) INTO(take_text, member)
#define PERFS .is_perfs = true

/* clang-format off */
const struct option_entry option_table[] = {
	{ 'a', "add", "DEF", "add a probe", SECTION_COMMANDS,
	  COMPLETE_FUNCTION, PERFS, .action = ACTION_ADD, .take = option_parser__add_spec },
	{ 'D', "definition", "DEF", "print a probe's tracefs lines, and add nothing", SECTION_COMMANDS,
	  COMPLETE_FUNCTION, PERFS, .action = ACTION_DEFINITION, .take = option_parser__add_spec },
	{ 'd', "del", "FILTER", "delete the probes whose [GROUP:]EVENT matches", SECTION_COMMANDS,
	  COMPLETE_PROBE, PERFS, .action = ACTION_DELETE, .take = take_filter },
	{ 'l', "list", "[FILTER]", "list the probes", SECTION_COMMANDS,
	  COMPLETE_PROBE, PERFS, .action = ACTION_LIST, .take = take_filter },
	{ 'F', "funcs", "[FILTER]", "list the functions that take a probe", SECTION_COMMANDS,
	  COMPLETE_FUNCTION, PERFS, .action = ACTION_FUNCS, .take = take_filter },
	{ 'L', "line", "RANGE", "show the source lines that take a probe", SECTION_COMMANDS,
	  COMPLETE_FUNCTION, PERFS, .action = ACTION_LINES, .take = take_line_range },
	{ 'V', "vars", "POINT", "list the variables at a point", SECTION_COMMANDS,
	  COMPLETE_FUNCTION, PERFS, .action = ACTION_VARS, .take = take_point },
	{ 0, "from", "FILE", "read definitions, one a line; - is standard input", SECTION_COMMANDS,
	  COMPLETE_FILE, .take = take_from },
	{ 0, "check", NULL, "say what this kernel and this user can do", SECTION_COMMANDS,
	  .action = ACTION_CHECK },
	{ 0, "version", NULL, "print the version", SECTION_COMMANDS, .action = ACTION_VERSION },
	{ 'h', "help", NULL, "print this help", SECTION_COMMANDS, .action = ACTION_HELP },

	{ 'x', "exec", "BINARY", "a program or library: a path, a command, or a name like libc", SECTION_TARGETS,
	  COMPLETE_FILE, PERFS, .take = take_target },
	{ 'm', "module", "MODULE", "a kernel module, by name or file", SECTION_TARGETS,
	  COMPLETE_MODULE, PERFS, .take = take_target },
	{ 0, "kernel", NULL, "the kernel again", SECTION_TARGETS, .take = take_target },
	{ 0, "target-ns", "PID", "find later binaries in this process's mount namespace", SECTION_TARGETS,
	  COMPLETE_PID, PERFS, .take = take_namespace },
	{ 'k', "vmlinux", "FILE", "the kernel's image with debug data", SECTION_TARGETS,
	  COMPLETE_FILE, PERFS, TEXT(target_options.vmlinux) },
	{ 's', "source", "DIR", "the root of the source files", SECTION_TARGETS,
	  COMPLETE_FOLDER, PERFS, TEXT(resolve_options.source_root) },
	{ 0, "symfs", "DIR", "the root of the symbol and debug files", SECTION_TARGETS,
	  COMPLETE_FOLDER, PERFS, TEXT(target_options.symfs) },

	{ 't', "trace", NULL, "print each hit with its arguments", SECTION_LIVE_ACTIONS,
	  .report = REPORT_TRACE },
	{ 'c', "count", NULL, "count the hits of each event", SECTION_LIVE_ACTIONS,
	  .report = REPORT_COUNT },
	{ 0, "sum", "EXPR", "add up a value", SECTION_LIVE_ACTIONS,
	  .report = REPORT_SUM, .take = take_value },
	{ 0, "hist", "EXPR", "show a value's percentiles and histogram", SECTION_LIVE_ACTIONS,
	  .report = REPORT_HISTOGRAM, .take = take_value },
	{ 0, "latency", NULL, "time each call, with percentiles and a histogram", SECTION_LIVE_ACTIONS,
	  .report = REPORT_LATENCY, .take = take_value },
	{ 0, "graph", NULL, "print the calls as a tree, with results and durations", SECTION_LIVE_ACTIONS,
	  .report = REPORT_GRAPH },
	{ 0, "record", "FILE", "write the hits to a perf.data file", SECTION_LIVE_ACTIONS,
	  COMPLETE_FILE, TEXT(record) },
	{ 0, "timeline", "FILE", "write calls, spans and hits as JSON that Perfetto opens", SECTION_LIVE_ACTIONS,
	  COMPLETE_FILE, TEXT(timeline) },
	{ 0, "bpf", "OBJECT", "load a BPF object whose section names define probes", SECTION_LIVE_ACTIONS,
	  COMPLETE_FILE, TEXT(bpf_object) },
	{ 0, "replay", "FILE", "take the hits from a perf.data file", SECTION_LIVE_ACTIONS,
	  COMPLETE_FILE, TEXT(replay) },
	{ 0, "dump", NULL, "with --replay, print the raw records", SECTION_LIVE_ACTIONS,
	  .report = REPORT_DUMP },

	{ 'p', "pid", "PID,...", "follow running processes and their descendants", SECTION_LIVE_MODIFIERS,
	  COMPLETE_PID, .take = take_pids },
	{ 0, "no-children", NULL, "with -p or a command, leave out the descendants", SECTION_LIVE_MODIFIERS,
	  FLAG(no_children) },
	{ 0, "comm", "GLOB", "follow the processes of that name, present and future", SECTION_LIVE_MODIFIERS,
	  COMPLETE_COMM, INTO(take_name, comm) },
	{ 0, "cgroup", "PATH", "follow a cgroup and those below it", SECTION_LIVE_MODIFIERS,
	  COMPLETE_FOLDER, INTO(take_name, cgroup) },
	{ 0, "all", NULL, "follow the whole machine while the command runs", SECTION_LIVE_MODIFIERS,
	  FLAG(all) },
	{ 0, "duration", "SECONDS", "stop after this long", SECTION_LIVE_MODIFIERS,
	  INTO(take_seconds, duration) },
	{ 0, "max-hits", "N", "stop after this many hits", SECTION_LIVE_MODIFIERS,
	  INTO(take_count, max_hits) },
	{ 0, "max-overhead", "PERCENT", "stop once the probes take this share of a CPU", SECTION_LIVE_MODIFIERS,
	  .take = take_max_overhead },
	{ 'e', "event", "EVENT", "add a tracepoint or a kept probe, as [ALIAS=]EVENT", SECTION_LIVE_MODIFIERS,
	  COMPLETE_EVENT, INTO(take_item, events) },
	{ 0, "until", "POINT", "time a span from the -a or -e before it to this", SECTION_LIVE_MODIFIERS,
	  COMPLETE_FUNCTION_OR_EVENT, .take = span_options__take_end },
	{ 0, "key", "EXPR,...", "pair a span's ends by equal values, or by START=END", SECTION_LIVE_MODIFIERS,
	  .take = span_options__take_keys },
	{ 0, "open", NULL, "report the spans that have not ended", SECTION_LIVE_MODIFIERS, FLAG(open) },
	{ 0, "depth", "N", "with --graph, also probe what the functions call, N levels down", SECTION_LIVE_MODIFIERS,
	  INTO(take_count, resolve_options.callee_depth) },
	{ 0, "if", "EXPR", "keep the hits where a test holds, such as 'count > 4096'", SECTION_LIVE_MODIFIERS,
	  .take = take_condition },
	{ 0, "by", "KEY,...", "split by arguments, comm, pid, uid, stack...", SECTION_LIVE_MODIFIERS,
	  INTO(take_keys, by) },
	{ 'i', "interval", "SECONDS", "print the table this often, and start it afresh", SECTION_LIVE_MODIFIERS,
	  INTO(take_interval, interval) },
	{ 0, "top", "N", "print only the N largest rows", SECTION_LIVE_MODIFIERS, INTO(take_count, top) },
	{ 0, "time", NULL, "print wall-clock times", SECTION_LIVE_MODIFIERS, FLAG(wall_clock) },
	{ 'g', "stack", NULL, "add the call stack", SECTION_LIVE_MODIFIERS, FLAG(stack) },
	{ 0, "folded", NULL, "print counted stacks as flame graph tools read them", SECTION_LIVE_MODIFIERS,
	  FLAG(folded) },
	{ 'o', "output", "FILE", "write the report there", SECTION_LIVE_MODIFIERS,
	  COMPLETE_FILE, TEXT(output) },
	{ 0, "attach", "WAY", "auto, multi, link, ftrace, stacked or single", SECTION_LIVE_MODIFIERS,
	  COMPLETE_BACKEND, INTO(take_backend, attach) },
	{ 0, "set", "TERM", "configure the BPF object", SECTION_LIVE_MODIFIERS,
	  INTO(take_item, settings) },
	{ 0, "bpf-event", NULL, "record BPF program loads and unloads too", SECTION_LIVE_MODIFIERS,
	  FLAG(bpf_event) },

	{ 0, "json", NULL, "print one JSON object a line", SECTION_MODIFIERS, FLAG(json) },
	{ 'f', "force", NULL, "add a suffix to a name that is taken", SECTION_MODIFIERS,
	  PERFS, FLAG(force) },
	{ 'n', "dry-run", NULL, "print as usual, and change nothing", SECTION_MODIFIERS,
	  PERFS, FLAG(dry_run) },
	{ 'v', "verbose", NULL, "say more; may be repeated", SECTION_MODIFIERS,
	  PERFS, .take = take_verbose },
	{ 'q', "quiet", NULL, "print no messages, not even errors", SECTION_MODIFIERS,
	  PERFS, FLAG(quiet) },
	{ 0, "return-probes", NULL, "let the kernel swap return addresses: quicker, and crashes some programs",
	  SECTION_MODIFIERS, FLAG(resolve_options.return_probes) },
	{ 0, "max-probes", "N", "the most sites for one definition (50000)", SECTION_MODIFIERS,
	  PERFS, .take = take_max_probes },
	{ 0, "no-inlines", NULL, "leave out inlined copies", SECTION_MODIFIERS,
	  PERFS, .take = take_no_inlines },
	{ 0, "inlines", NULL, "let a live glob match functions that exist only inlined", SECTION_MODIFIERS,
	  PERFS, .take = take_inlines },
	{ 0, "filter", "FILTER", "narrow -F, -V, -l or -d: globs joined by ! & | ( )", SECTION_MODIFIERS,
	  PERFS, .take = take_filter },
	{ 0, "externs", NULL, "with -V, list globals too", SECTION_MODIFIERS, PERFS, FLAG(externs) },
	{ 0, "range", NULL, "with -V, show where each variable is available", SECTION_MODIFIERS,
	  PERFS, FLAG(ranges) },
	{ 0, "demangle", NULL, "demangle a binary's names, unless --no-demangle", SECTION_MODIFIERS,
	  PERFS, FLAG(demangle) },
	{ 0, "demangle-kernel", NULL, "demangle the kernel's names", SECTION_MODIFIERS,
	  PERFS, FLAG(demangle_kernel) },
	{ 0, "cache", NULL, "with -a, store the definition; with -l or -d, act on those", SECTION_MODIFIERS,
	  PERFS, FLAG(cache) },
	{ 0, "bootconfig", NULL, "with -D, print boot configuration lines", SECTION_MODIFIERS,
	  PERFS, FLAG(bootconfig) },
	{ 0 },
};
/* clang-format on */
