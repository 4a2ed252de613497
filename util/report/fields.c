#include "util/report/fields.h"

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

static void print_notes(const struct argument *arguments, const struct value *values, size_t count,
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

void values__print_json(const char *key, const struct argument *arguments,
			const struct value *values, size_t count,
			const struct report_options *options, GString *out)
{
	const struct value_style style = { true, options->symbolizer };

	format__text(out, ",\"");
	format__text(out, key);
	format__text(out, "\":{");
	for (size_t i = 0; i < count; i++) {
		if (i)
			g_string_append_c(out, ',');
		format__json(out, arguments[i].name);
		g_string_append_c(out, ':');
		value__print(&values[i], arguments[i].type, &style, out);
	}
	g_string_append_c(out, '}');
	print_notes(arguments, values, count, out);
}

void hit__print_json(const struct hit *hit, const struct report_options *options, GString *out)
{
	format__text(out, ",\"event\":");
	event__print_name(hit->event, true, out);
	format__json_number(out, "time_ns", hit->origin.time_ns);
	format__json_number(out, "cpu", hit->origin.cpu);
	format__json_number(out, "pid", hit->origin.pid);
	format__json_number(out, "tid", hit->origin.tid);
	format__text(out, ",\"comm\":");
	format__json(out, hit->comm ?: "?");
	values__print_json("args", hit->event->arguments, hit->values, hit->event->argument_count,
			   options, out);
	if (hit->duration_ns)
		format__json_number(out, "duration_ns", hit->duration_ns);
}
