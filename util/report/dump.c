#include "util/report/dump.h"

#include <inttypes.h>

#include "util/perf/describe.h"
#include "util/perfdata/file_format.h"
#include "util/report/fields.h"

struct dump {
	struct replay *replay;
	const struct report_options *options;
	GString *text; /* of the record at hand */
	struct origin origin;
};

static void dump__sample(struct dump *dump, const struct hit *hit)
{
	struct report_options as_text = *dump->options;

	as_text.json = false;
	dump->origin = hit->origin;
	g_string_append_printf(dump->text, "%s %d/%d: %#" PRIx64,
			       hit->role == SITE_CALL ? "PROBE_CALL" : "PERF_RECORD_SAMPLE",
			       hit->origin.pid, hit->origin.tid, hit->ip);
	if (!hit->event)
		return;
	g_string_append_c(dump->text, ' ');
	event__print_name(hit->event, false, dump->text);
	for (size_t i = 0; i < event__shown_count(hit->event); i++) {
		g_string_append_c(dump->text, ' ');
		hit__print_argument(hit, i, false, &as_text, dump->text);
	}
}

static void dump__describe(struct dump *dump, const struct replay_record *record)
{
	static const char *const names[] = { "PROBE_DESCRIPTION", "PROBE_CALL",	 "PROBE_LOST",
					     "PROBE_FRAME",	  "PROBE_STACK", "PROBE_TASK" };
	const size_t index = (size_t)record->own_kind - OWN_DESCRIPTION;

	dump->origin = record->sideband.origin;
	if (record->is_sample)
		dump__sample(dump, &record->hit);
	else if (index < G_N_ELEMENTS(names))
		g_string_append_printf(dump->text, "%s of %u bytes", names[index],
				       record->sideband.record->size);
	else
		sideband__describe(&record->sideband, dump->text);
}

static void dump__print(const struct dump *dump, GString *out)
{
	if (dump->options->json) {
		format__text(out, "{\"type\":\"record\",\"record\":");
		format__json_bytes(out, dump->text->str, strcspn(dump->text->str, " "));
		format__json_number(out, "time_ns", dump->origin.time_ns);
		format__json_number(out, "cpu", dump->origin.cpu);
		format__text(out, ",\"text\":");
		format__json(out, dump->text->str);
		g_string_append_c(out, '}');
	} else {
		format__padded(out, dump->origin.cpu, 3, ' ');
		format__padded(out, dump->origin.time_ns / 1000000000, 7, ' ');
		g_string_append_c(out, '.');
		format__padded(out, dump->origin.time_ns % 1000000000, 9, '0');
		g_string_append_c(out, ' ');
		format__text(out, dump->text->str);
	}
	g_string_append_c(out, '\n');
}

static struct error *dump__all(struct dump *dump)
{
	for (struct replay_record record;;) {
		TRY(replay__next_record(dump->replay, &record));
		if (!record.sideband.record)
			return NULL;
		g_string_truncate(dump->text, 0);
		dump__describe(dump, &record);
		dump__print(dump, dump->options->output->text);
		TRY(output__drain(dump->options->output));
	}
}

struct error *replay__dump(struct replay *replay, const struct report_options *options)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct error *err =
		dump__all(&(struct dump){ .replay = replay, .options = options, .text = text });

	if (!err)
		return output__flush(options->output) ?: replay__end(replay, NULL);
	error__free(output__flush(options->output));
	return replay__end(replay, err);
}
