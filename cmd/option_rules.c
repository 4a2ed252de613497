/* Checks the options against each other once all are read. perf's errors keep their words. */
#include "cmd/option_rules.h"

#include <errno.h>
#include <unistd.h>

#include "util/base/array.h"

#define usage_error(...) error__new(ERROR_USAGE, "  Error: " __VA_ARGS__)

static char *describe(const struct option_entry *entry)
{
	return entry->letter ? g_strdup_printf("switch `%c'", entry->letter)
			     : g_strdup_printf("option `%s'", entry->name);
}

static struct error *conflict(const struct option_entry *later, const struct option_entry *earlier)
{
	g_autofree char *first = describe(later), *second = describe(earlier);

	return error__new(ERROR_USAGE, " Error: %s cannot be used with %s", first, second);
}

static struct error *choose(const struct option_entry **choice, const struct option_entry *entry)
{
	if (*choice && *choice != entry)
		return conflict(entry, *choice);
	*choice = entry;
	return NULL;
}

struct error *option_parser__note_choice(struct option_parser *parser)
{
	const struct option_entry *entry = parser->entry;

	if (entry->section == SECTION_LIVE_ACTIONS)
		parser->live = entry;
	if (entry->section == SECTION_LIVE_MODIFIERS)
		parser->live_modifier = entry;
	if (entry->letter == 'a' || entry->letter == 'e')
		parser->latest_point = entry;
	if (entry->action == ACTION_HELP)
		parser->options->action = ACTION_HELP;
	else if (entry->action)
		return choose(&parser->command, entry);
	return entry->report ? choose(&parser->report, entry) : NULL;
}

/* The option that picks tasks from the whole machine, or NULL. */
static const char *machine_wide_option(const struct options *options)
{
	if (options->comm)
		return "--comm";
	if (options->cgroup)
		return "--cgroup";
	return options->all ? "--all" : NULL;
}

static struct error *check_tasks(const struct options *options)
{
	const char *wide = machine_wide_option(options);

	if (options->command && options->pids->len)
		return usage_error("Give either -p or a command, not both.");
	if (wide && options->pids->len)
		return usage_error("Give either -p or %s, not both.", wide);
	if (wide && options->no_children)
		return usage_error("Give either --no-children or %s, not both.", wide);
	if (options->no_children && !options->command && !options->pids->len)
		return usage_error("--no-children needs -p or a command.");
	return NULL;
}

static struct error *check_replay(const struct options *options)
{
	if (options->specs->len || options->bpf_object || options->record)
		return usage_error("--replay reads its events from the file, so it takes no "
				   "definition, --bpf or --record.");
	if (options->spans->len)
		return usage_error(
			"--replay has the spans that were recorded, so it takes no --until.");
	if (options->command)
		return usage_error("--replay runs no command.");
	if (machine_wide_option(options))
		return usage_error(
			"%s is for a live run. To narrow a replay, use --if, as in --if 'pid == 7'.",
			machine_wide_option(options));
	if (options->max_overhead > 0)
		return usage_error("--max-overhead is for a live run: --replay places no probes.");
	return NULL;
}

static struct error *check_live(const struct options *options)
{
	if (options->report == REPORT_DUMP)
		return usage_error("--dump needs --replay FILE.");
	if (!options->specs->len && !options->events->len && !options->spans->len &&
	    !options->bpf_object && !options->bpf_event)
		return usage_error("There is nothing to probe. Give -a DEF, -e EVENT or --bpf.");
	TRY(check_tasks(options));
	if (options->open && !options->spans->len)
		return usage_error("--open reports spans, so it needs --until POINT.");
	if (options->settings->len && !options->bpf_object)
		return usage_error("--set needs --bpf OBJECT.");
	if (options->cache)
		return usage_error("--cache is for probes that stay, not for a live action.");
	return NULL;
}

/* -L with --count probes each line of the range. */
static struct error *settle_listing(const struct option_parser *parser)
{
	struct options *options = parser->options;
	const struct line_range *range = &options->line_range;
	const char *text = arena__printf(options->arena, "%s:*", range->function ?: range->file);

	if (options->report != REPORT_COUNT)
		return usage_error(
			"-L takes no live action but --count. To probe each line, write -a '%s'.",
			text);
	if (options->by->len || options->stack || options->folded || options->top)
		return usage_error("-L shows one count for each line. For a table, write -a '%s'.",
				   text);
	if (!options->replay)
		array__push(options->specs, spec, text, .target = options->target,
			    .point = { range->function ? POINT_FUNCTION : POINT_SOURCE, text,
				       range->function, .file = range->file,
				       .line = MIN(range->first, INT_MAX),
				       MIN(MAX(range->last, 1), INT_MAX), .echo = text });
	return NULL;
}

static struct error *settle_live(const struct option_parser *parser)
{
	struct options *options = parser->options;

	if (parser->command && parser->command->action != ACTION_ADD &&
	    parser->command->action != ACTION_LINES)
		return conflict(parser->live, parser->command);
	if (!g_strcmp0(options->output, "-"))
		options->output = NULL;
	options->action = options->replay ? ACTION_REPLAY : ACTION_LIVE;
	if (parser->report)
		options->report = parser->report->report;
	else if (!options->record && !options->timeline)
		options->report = REPORT_TRACE;
	if (options__want_listing(options))
		TRY(settle_listing(parser));
	if ((options->interval > 0 || options->top) && !options__want_table(options))
		return usage_error("%s is for a table: add --count, --sum, --hist or --latency.",
				   options->top ? "--top" : "-i");
	if (options->resolve_options.callee_depth && options->report != REPORT_GRAPH &&
	    (options->replay ||
	     !(options__want_calls(options) || options__want_durations(options))))
		return usage_error("--depth follows calls, so it needs --graph%s.",
				   options->replay ? "" : ", --latency or --timeline");
	if (options->resolve_options.callee_depth && options->bpf_object)
		return usage_error("Give either --depth or --bpf, not both.");
	return options->replay ? check_replay(options) : check_live(options);
}

static struct error *settle_command(const struct option_parser *parser)
{
	struct options *options = parser->options;

	if (parser->live_modifier)
		return usage_error("--%s needs a live action, such as --trace or --count.",
				   parser->live_modifier->name);
	if (options->command)
		return usage_error("A command after -- needs a live action, such as --trace.");
	if (parser->command)
		options->action = parser->command->action;
	else if (parser->has_from)
		options->action = ACTION_ADD;
	if (parser->has_from && options->action != ACTION_ADD &&
	    options->action != ACTION_DEFINITION && options->action != ACTION_VARS)
		return usage_error("--from goes with -a, -D, -V or a live action.");
	if (options->action == ACTION_LIST && options->target.kind == TARGET_BINARY)
		return error__new(ERROR_SPEC, "  Error: Don't use --list with --exec.");
	if (options->action == ACTION_DEFINITION && options->bootconfig &&
	    options->target.kind == TARGET_BINARY)
		return error__new(ERROR_SPEC, "  Error: --bootconfig doesn't support uprobes.");
	return NULL;
}

static struct error *check_arguments(const struct spec *spec, enum action action)
{
	if (action == ACTION_VARS && spec->arg_count)
		return usage_error("'--vars' doesn't accept arguments.");
	if (action == ACTION_LIVE || !spec->point.is_return)
		return NULL;
	for (size_t i = 0; i < spec->arg_count; i++)
		if (arg_spec__is_named(&spec->args[i]))
			return error__new(ERROR_USAGE,
					  "Semantic error :You can't specify local variable for "
					  "kretprobe.\nA live action, such as --trace, can show %s "
					  "at the return.",
					  spec->args[i].value);
	return NULL;
}

static struct error *check_specs(const struct option_parser *parser)
{
	const struct options *options = parser->options;

	array_for_each (const struct spec, spec, options->specs) {
		struct error *err = check_arguments(spec, options->action);

		if (err)
			return spec->origin ? error__prefix(err, "%s: ", spec->origin) : err;
	}
	if (options->action != ACTION_VARS && !options->bpf_object && options->target.name &&
	    options->specs->len && parser->specs_before_target == options->specs->len)
		return error__new(
			ERROR_SPEC,
			"  Error: -x/-m must follow the probe definitions.\n"
			"A target applies to the definitions after it: -x BINARY -a DEF.");
	return NULL;
}

static const char *default_filter(enum action action)
{
	if (action == ACTION_FUNCS)
		return "!_*";
	return action == ACTION_VARS ? "!__k???tab_* & !__crc_*" : "*";
}

struct error *option_parser__finish(struct option_parser *parser)
{
	struct options *options = parser->options;

	if (options->quiet && parser->verbosity)
		return error__new(ERROR_SPEC, "  Error: -v and -q are exclusive.");
	if (options->target_options.vmlinux && access(options->target_options.vmlinux, F_OK))
		return error__new(ERROR_SPEC, "Invalid file: %s\n-k takes a kernel's image: %s.",
				  options->target_options.vmlinux, g_strerror(errno));
	TRY(parser->live ? settle_live(parser) : settle_command(parser));
	TRY(check_specs(parser));
	if (options->target_options.vmlinux) {
		options->target.is_implied = false;
		array_for_each (struct spec, spec, options->specs)
			spec->target.is_implied = false;
	}
	options->log.level = options->quiet ? -1 : parser->verbosity;
	options->resolve_options.lines = options->json && options->action != ACTION_LIVE;
	options->resolve_options.only_prints = options->action == ACTION_DEFINITION;
	options->target_options.is_live = options->action == ACTION_LIVE;
	options->target_options.any_vmlinux =
		options->target_options.vmlinux &&
		(options->action == ACTION_DEFINITION || options->action == ACTION_FUNCS ||
		 options->action == ACTION_VARS || options->action == ACTION_LINES);
	if (options->filter)
		return NULL;
	return filter__add(options->arena, default_filter(options->action), &options->filter);
}
