/* -D: prints what -a would write to tracefs, or the same as boot configuration. */
#include <string.h>

#include "cmd/actions.h"
#include "cmd/site_line.h"
#include "cmd/terminal.h"
#include "util/base/array.h"
#include "util/tracefs/keep.h"
#include "util/tracefs/path_alias.h"

static struct error *print_lines(const struct plan *plan, const struct log *log, GString *out)
{
	const struct plan_target *previous = NULL;

	ptr_array_for_each (const struct event, event, plan->events) {
		if (event->target != previous && event->target->kind == TARGET_BINARY &&
		    !path__suits_tracefs(event->target->path))
			log__note(log,
				  "tracefs cannot take the path %s, so it is shown escaped. "
				  "-a can add these probes all the same.",
				  event->target->path);
		previous = event->target;
		array_for_each (const struct site, site, event->sites) {
			g_autofree char *line = site__show_line(site, event);

			TRY(tracefs__check_line(line));
			output__add_line(out, "%s", line);
		}
	}
	return NULL;
}

static struct error *print_boot_event(const struct event *event, const struct log *log,
				      GString *out)
{
	g_autoptr(GString) values = g_string_new(NULL);

	if (event->target->kind == TARGET_BINARY)
		return error__new(ERROR_SPEC, "ERROR: Bootconfig doesn't support uprobes");
	if (strcmp(event->group, "probe"))
		log__note(log, "WARN: Group name %s is ignored", event->group);
	array_for_each (const struct site, site, event->sites) {
		const size_t start = g_string_append(values, values->len ? ", '" : "'")->len;

		site__print_place(site, event->target, values);
		if (site->role == SITE_RETURN)
			g_string_append(values, "%return");
		site__print_words(site, event, values);
		if (strchr(values->str + start, '\''))
			return error__new(ERROR_SPEC, "Boot configuration cannot hold the ' in %s",
					  values->str + start);
		g_string_append_c(values, '\'');
	}
	output__add_line(out, "ftrace.event.kprobes.%s.probe = %s", event->name, values->str);
	return NULL;
}

struct error *action__definition(struct run *run)
{
	const struct options *options = run->options;
	g_autoptr(GString) out = g_string_new(NULL);
	struct plan *plan = run->plan;

	TRY(resolve__plan(run->targets, (const struct spec *)(void *)options->specs->data,
			  options->specs->len, &options->resolve_options, plan));
	if (options->json)
		plan__print_sites(plan, true, out);
	else if (!options->bootconfig)
		TRY(print_lines(plan, &options->log, out));
	else
		ptr_array_for_each (const struct event, event, plan->events)
			TRY(print_boot_event(event, &options->log, out));
	fputs(out->str, stdout);
	return NULL;
}
