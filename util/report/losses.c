#include "util/report/losses.h"

#include <inttypes.h>

#include "util/base/array.h"

void losses__add(GArray *losses, uint64_t count, const char *reason)
{
	const struct loss first = { reason, count };

	array_for_each (struct loss, loss, losses) {
		if (strcmp(loss->reason, reason) == 0) {
			loss->count += count;
			return;
		}
	}
	if (count)
		g_array_append_val(losses, first);
}

static char *loss__describe(const struct loss *loss)
{
	static const char *const gaps[] = {
		LOST_CPU_ONLINE,  LOST_SETUID, LOST_LATE_FORK, LOST_FTRACE_OFF, LOST_KPROBES_OFF,
		LOST_THREAD_EXEC, NULL
	};

	if (g_strv_contains(gaps, loss->reason))
		return g_strdup_printf("Lost an unknown number of hits, if any: %s", loss->reason);
	return g_strdup_printf("Lost %" PRIu64 " hit%s: %s", loss->count,
			       loss->count == 1 ? "" : "s", loss->reason);
}

static void losses__log(const GArray *losses, const struct log *log)
{
	array_for_each (const struct loss, loss, losses) {
		g_autofree char *text = loss__describe(loss);

		log__note(log, "%s", text);
	}
}

void losses__warn(const GArray *losses, const struct report_options *options)
{
	if (options->folded || (!options->json && !options->output->has_messages))
		losses__log(losses, options->log);
}

void loss__print(const struct loss *loss, const struct report_options *options, GString *out)
{
	g_autofree char *text = loss__describe(loss);

	if (options->json) {
		format__text(out, "{\"type\":\"lost\"");
		format__json_number(out, "count", loss->count);
		format__text(out, ",\"reason\":");
		format__json(out, loss->reason);
		g_string_append_c(out, '}');
	} else {
		output__paint(options->output, out, COLOUR_BAD, text);
	}
	g_string_append_c(out, '\n');
}

struct silent_report {
	struct sink sink;
	const struct log *log;
	struct output *output;
	GArray *losses;
};

static struct error *silent_report__lost(struct sink *sink, uint64_t count, const char *reason)
{
	losses__add(((struct silent_report *)sink)->losses, count, reason);
	return NULL;
}

static struct error *silent_report__finish(struct sink *sink)
{
	const struct silent_report *report = (struct silent_report *)sink;

	losses__log(report->losses, report->log);
	return NULL;
}

static void silent_report__free(struct sink *sink)
{
	output__free(((struct silent_report *)sink)->output);
	g_array_unref(((struct silent_report *)sink)->losses);
	g_free(sink);
}

struct sink *silent_report__new(const struct report_options *options)
{
	static const struct sink_ops ops = {
		.lost = silent_report__lost,
		.finish = silent_report__finish,
		.free = silent_report__free,
	};
	struct silent_report *report = g_new(struct silent_report, 1);

	*report = (struct silent_report){
		{ .ops = &ops }, options->log, options->output, array__new(struct loss)
	};
	return &report->sink;
}
