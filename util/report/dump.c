#include "util/report/dump.h"

#include <inttypes.h>

#include "util/perf/describe.h"
#include "util/perf/sample.h"
#include "util/perfdata/replay_private.h"
#include "util/report/fields.h"

struct dump {
	struct replay *replay;
	const struct report_options *options;
	GString *text; /* of the record at hand */
	struct origin origin;
};

static struct error *dump__sample(struct dump *dump, const struct perf_event_header *record)
{
	struct report_options as_text = *dump->options;
	struct hit hit;

	TRY(replay__decode(dump->replay, record, &hit));
	as_text.json = false;
	dump->origin = hit.origin;
	g_string_append_printf(dump->text, "%s %d/%d: %#" PRIx64,
			       hit.role == SITE_CALL ? "PROBE_CALL" : "PERF_RECORD_SAMPLE",
			       hit.origin.pid, hit.origin.tid, hit.ip);
	if (!hit.event)
		return NULL;
	g_string_append_c(dump->text, ' ');
	event__print_name(hit.event, false, dump->text);
	for (size_t i = 0; i < hit.event->argument_count; i++) {
		g_string_append_c(dump->text, ' ');
		hit__print_argument(&hit, i, false, &as_text, dump->text);
	}
	return NULL;
}

static const char *own_kind_name(const struct replay *replay,
				 const struct perf_event_header *record)
{
	static const char *const names[] = { "PROBE_DESCRIPTION", "PROBE_CALL", "PROBE_LOST",
					     "PROBE_FRAME", "PROBE_STACK" };
	const size_t index = (size_t)record->misc - OWN_DESCRIPTION;

	return replay->is_own && record->type == RECORD_EVENT_TYPE && index < G_N_ELEMENTS(names)
		       ? names[index]
		       : NULL;
}

static struct error *dump__describe(struct dump *dump, const struct perf_event_header *record)
{
	const struct perf_file *file = dump->replay->file;
	const char *own_kind = own_kind_name(dump->replay, record);
	struct sideband sideband = { .record = record };

	if (record->type == PERF_RECORD_SAMPLE || (own_kind && record->misc == OWN_CALL))
		return dump__sample(dump, record);
	if (record->type < RECORD_FIRST_OF_PERF &&
	    !sideband__parse(
		    &perf_file__event(file, MAX(perf_file__event_of(file, record), 0))->attr,
		    record, &sideband))
		return replay__short_record();
	dump->origin = sideband.origin;
	if (own_kind)
		g_string_append_printf(dump->text, "%s of %u bytes", own_kind, record->size);
	else
		sideband__describe(&sideband, dump->text);
	return NULL;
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
	for (const struct perf_event_header *record;;) {
		TRY(perf_file__next(dump->replay->file, &record));
		if (!record)
			return NULL;
		g_string_truncate(dump->text, 0);
		TRY(dump__describe(dump, record));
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
