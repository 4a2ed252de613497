/* --trace: a line for each hit. */
#include "util/base/array.h"
#include "util/report/fields.h"
#include "util/report/frames.h"
#include "util/report/losses.h"

/* The task and the event as text. They are mostly those of the line before. */
struct line_prefix {
	const struct event *event;
	uint32_t pid, tid;
	GString *comm, *text;
};

struct trace {
	struct sink sink;
	struct report_options options;
	GArray *losses;
	bool has_started;
	uint64_t start_ns;
	size_t task_width; /* the widest so far */
	struct line_prefix prefix;
};

static void print_time(struct trace *trace, uint64_t time_ns, GString *out)
{
	uint64_t us;

	if (!trace->has_started)
		trace->start_ns = time_ns;
	trace->has_started = true;
	us = (MAX(time_ns, trace->start_ns) - trace->start_ns) / 1000;
	format__padded(out, us / G_USEC_PER_SEC, 3, ' ');
	g_string_append_c(out, '.');
	format__padded(out, us % G_USEC_PER_SEC, 6, '0');
}

static void print_task(struct trace *trace, const struct hit *hit, GString *out)
{
	const size_t start = out->len;
	size_t width;

	hit__print_task(hit, out);
	width = format__width(out->str + start, out->len - start);
	trace->task_width = MAX(trace->task_width, width);
	format__spaces(out, (ssize_t)(trace->task_width - width + 1));
}

static void print_prefix(struct trace *trace, const struct hit *hit, GString *out)
{
	const struct output *output = trace->options.output;
	const char *comm = hit->comm ?: "?";
	struct line_prefix *prefix = &trace->prefix;

	if (prefix->event != hit->event || prefix->tid != hit->origin.tid ||
	    prefix->pid != hit->origin.pid || strcmp(prefix->comm->str, comm) != 0) {
		*prefix = (struct line_prefix){ hit->event, hit->origin.pid, hit->origin.tid,
						g_string_assign(prefix->comm, comm),
						g_string_assign(prefix->text, " ") };
		print_task(trace, hit, prefix->text);
		output__colour(output, prefix->text, COLOUR_EVENT);
		event__print_label(hit->event, prefix->text);
		output__colour(output, prefix->text, COLOUR_PLAIN);
	}
	format__bytes(out, prefix->text->str, prefix->text->len);
}

static void print_text(struct trace *trace, const struct hit *hit, GString *out)
{
	const struct output *output = trace->options.output;

	output__colour(output, out, COLOUR_QUIET);
	if (trace->options.shows_wall_clock)
		time__print(hit->origin.time_ns, &trace->options, out);
	else
		print_time(trace, hit->origin.time_ns, out);
	output__colour(output, out, COLOUR_PLAIN);
	print_prefix(trace, hit, out);
	for (size_t i = 0; i < event__printed_count(hit->event); i++) {
		g_string_append_c(out, ' ');
		hit__print_argument(hit, i, false, &trace->options, out);
	}
	if (hit->duration_ns) {
		output__colour(output, out, COLOUR_QUIET);
		format__text(out, " <");
		format__duration(out, hit->duration_ns, 0);
		g_string_append_c(out, '>');
		output__colour(output, out, COLOUR_PLAIN);
	}
	g_string_append_c(out, '\n');
	if (hit->stack)
		stack__print(hit->stack, STACK_INDENT, output, out);
}

static struct error *trace__hit(struct sink *sink, const struct hit *hit)
{
	struct trace *trace = (struct trace *)sink;
	GString *out = trace->options.output->text;

	if (trace->options.json) {
		format__text(out, "{\"type\":\"hit\"");
		hit__print_json(hit, &trace->options, out);
		format__text(out, "}\n");
	} else {
		print_text(trace, hit, out);
	}
	return output__drain(trace->options.output);
}

static struct error *trace__lost(struct sink *sink, uint64_t count, const char *reason)
{
	struct trace *trace = (struct trace *)sink;

	losses__add(trace->losses, count, reason);
	if (count)
		loss__print(&(struct loss){ reason, count }, &trace->options,
			    trace->options.output->text);
	return output__drain(trace->options.output);
}

static struct error *trace__idle(struct sink *sink)
{
	return output__flush(((struct trace *)sink)->options.output);
}

static struct error *trace__finish(struct sink *sink)
{
	const struct trace *trace = (struct trace *)sink;

	TRY(output__flush(trace->options.output));
	losses__warn(trace->losses, &trace->options);
	return NULL;
}

static void trace__free(struct sink *sink)
{
	struct trace *trace = (struct trace *)sink;

	/* What came before a failure of the source is still worth seeing. */
	error__free(output__flush(trace->options.output));
	output__free(trace->options.output);
	g_array_unref(trace->losses);
	g_string_free(trace->prefix.comm, true);
	g_string_free(trace->prefix.text, true);
	g_free(trace);
}

struct sink *trace_report__new(const struct report_options *options)
{
	static const struct sink_ops ops = {
		.hit = trace__hit,
		.lost = trace__lost,
		.idle = trace__idle,
		.finish = trace__finish,
		.free = trace__free,
	};
	struct trace *trace = g_new(struct trace, 1);

	*trace = (struct trace){ { .ops = &ops },
				 *options,
				 .losses = array__new(struct loss),
				 .prefix = { .comm = g_string_new(NULL),
					     .text = g_string_new(NULL) } };
	return &trace->sink;
}
