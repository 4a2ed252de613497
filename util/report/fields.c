/* Prints the event, the task and the arguments of a hit, for --trace and --graph alike. */
#include "util/report/fields.h"

#include "util/base/source_path.h"
#include "util/report/frames.h"

void event__print_name(const struct event *event, bool json, GString *out)
{
	size_t joint;

	if (!event->group || !*event->group) {
		(json ? format__json : format__name)(out, event->name);
	} else if (json) {
		format__json(out, event->group);
		joint = --out->len;
		format__json(out, event->name);
		out->str[joint] = ':'; /* in place of the two quotes */
	} else {
		format__name(out, event->group);
		g_string_append_c(out, ':');
		format__name(out, event->name);
	}
}

void event__print_label(const struct event *event, GString *out)
{
	event__print_name(event, false, out);
	if (!event->shown_function && !event->shown_point)
		return;
	format__text(out, " (");
	format__name(out, event->shown_function ?: "");
	format__text(out, event->shown_function && event->shown_point ? " at " : "");
	format__name(out, event->shown_point ?: "");
	g_string_append_c(out, ')');
}

static void print_json_text(const char *key, const char *text, GString *out)
{
	if (!text)
		return;
	format__text(out, key);
	format__json(out, text);
}

void event__print_json(const struct event *event, bool with_function, GString *out)
{
	format__text(out, ",\"event\":");
	event__print_name(event, true, out);
	print_json_text(",\"function\":", with_function ? event->function : event->shown_function,
			out);
	print_json_text(",\"point\":", event->shown_point, out);
	print_json_text(",\"file\":", event->file, out);
	if (event->file)
		format__json_number(out, "line", event->line);
}

void time__print(uint64_t time_ns, const struct report_options *options, GString *out)
{
	format__text(out, options->json ? ",\"time\":\"" : "");
	format__wall_clock(out, (int64_t)(time_ns + options->plan->realtime_offset_ns),
			   options->json);
	format__text(out, options->json ? "\"" : "");
}

void hit__print_task(const struct hit *hit, GString *out)
{
	format__name(out, hit->comm ?: "?");
	g_string_append_c(out, ' ');
	format__unsigned(out, hit->origin.pid);
	if (hit->origin.tid != hit->origin.pid) {
		g_string_append_c(out, '/');
		format__unsigned(out, hit->origin.tid);
	}
}

void hit__print_argument(const struct hit *hit, size_t index, bool is_bare,
			 const struct report_options *options, GString *out)
{
	const struct argument *argument = &hit->event->arguments[index];
	const struct value *value = &hit->values[index];
	const bool stands_out =
		options->output->has_colour && !value->is_cut && value__note(value, argument->type);

	if (!is_bare) {
		format__name(out, argument->name);
		g_string_append_c(out, '=');
	}
	if (stands_out)
		format__text(out, value->state == VALUE_UNAVAILABLE ? COLOUR_QUIET : COLOUR_BAD);
	value__print(value, argument->type, &(struct value_style){ false, options->symbolizer },
		     out);
	if (stands_out)
		format__text(out, COLOUR_PLAIN);
}

/* Prints the arguments that are fetched @at_entry, or the others; a lone result needs no name. */
static void print_side(const struct hit *hit, bool at_entry, const char *before,
		       const struct report_options *options, GString *out)
{
	const struct event *event = hit->event;
	const bool has_sides = event->is_paired || event->is_return;
	size_t count = 0;

	for (size_t i = 0; i < event__printed_count(event); i++)
		count += !event->arguments[i].at_entry;
	for (size_t i = 0; i < event__printed_count(event); i++) {
		if ((event->arguments[i].at_entry || !has_sides) != at_entry)
			continue;
		format__text(out, before);
		hit__print_argument(hit, i, !at_entry && count == 1, options, out);
		before = ", ";
	}
}

static bool has_entry_argument(const struct event *event)
{
	for (size_t i = 0; i < event__printed_count(event); i++)
		if (event->arguments[i].at_entry || !event->is_return)
			return true;
	return false;
}

void hit__print_call(const struct hit *hit, bool is_end, const struct report_options *options,
		     GString *out)
{
	const struct event *event = hit->event;
	const char *name = event->is_paired ? event->function : event->shown_function;

	if (event->file && !event->is_paired) {
		output__colour(options->output, out, COLOUR_SOURCE);
		format__name(out, source_path__last_part(event->file));
		g_string_append_printf(out, ":%u", event->line);
		output__colour(options->output, out, COLOUR_PLAIN);
		print_side(hit, true, " ", options, out);
		return;
	}
	format__text(out, is_end ? "end of " : "");
	output__colour(options->output, out, COLOUR_EVENT);
	format__name(out, name ?: event->name);
	output__colour(options->output, out, COLOUR_PLAIN);
	/* An overload's name ends in its own parentheses. */
	if (!is_end && !(name && g_str_has_suffix(name, ")") && !has_entry_argument(event))) {
		g_string_append_c(out, '(');
		print_side(hit, true, "", options, out);
		g_string_append_c(out, ')');
	}
	if (hit->role != SITE_CALL)
		print_side(hit, false, " = ", options, out);
}

void values__print_notes(const struct argument *arguments, const struct value *values, size_t count,
			 GString *out)
{
	bool has_any = false;

	for (size_t i = 0; i < count; i++) {
		const char *note = value__note(&values[i], arguments[i].type);

		if (!note)
			continue;
		format__text(out, has_any ? "," : ",\"notes\":{");
		format__json(out, arguments[i].name);
		g_string_append_c(out, ':');
		format__json(out, note);
		has_any = true;
	}
	if (has_any)
		g_string_append_c(out, '}');
}

void values__print_json(const struct argument *arguments, const struct value *values, size_t count,
			const struct report_options *options, GString *out)
{
	const struct value_style style = { true, options->symbolizer };

	for (size_t i = 0; i < count; i++) {
		if (i)
			g_string_append_c(out, ',');
		format__json(out, arguments[i].name);
		g_string_append_c(out, ':');
		value__print(&values[i], arguments[i].type, &style, out);
	}
}

void hit__print_json(const struct hit *hit, const struct report_options *options, GString *out)
{
	event__print_json(hit->event, true, out);
	format__json_number(out, "time_ns", hit->origin.time_ns);
	if (options->shows_wall_clock)
		time__print(hit->origin.time_ns, options, out);
	format__json_number(out, "cpu", hit->origin.cpu);
	format__json_number(out, "pid", hit->origin.pid);
	format__json_number(out, "tid", hit->origin.tid);
	format__text(out, ",\"comm\":");
	format__json(out, hit->comm ?: "?");
	format__text(out, ",\"args\":{");
	values__print_json(hit->event->arguments, hit->values, event__printed_count(hit->event),
			   options, out);
	g_string_append_c(out, '}');
	values__print_notes(hit->event->arguments, hit->values, event__printed_count(hit->event),
			    out);
	if (hit->duration_ns)
		format__json_number(out, "duration_ns", hit->duration_ns);
	if (hit->stack) {
		g_string_append_c(out, ',');
		stack__print_json(hit->stack, out);
	}
}
