#include "util/report/bpf.h"

#include "util/bpf/object/contents.h"
#include "util/hit/records.h"
#include "util/perf/describe.h"
#include "util/report/value.h"

struct lines {
	struct sink sink;
	struct report_options options;
	const struct user_object *object;
};

static void lines__free(struct sink *sink)
{
	g_free(sink);
}

static struct error *print_entry(void *context, const struct map_entry *entry)
{
	const struct report_options *options = context;
	const struct value_style style = { options->json, options->symbolizer };
	GString *out = options->output->text;

	if (options->json)
		format__text(out, "{\"type\":\"map\",\"name\":");
	(options->json ? format__json : format__name)(out, entry->name);
	if (entry->key) {
		format__text(out, options->json ? ",\"key\":" : "[");
		value__print(&entry->key->value, entry->key->type, &style, out);
		format__text(out, options->json ? "" : "]");
	}
	format__text(out, options->json ? ",\"value\":" : " = ");
	value__print(&entry->value.value, entry->value.type, &style, out);
	format__text(out, options->json ? "}\n" : "\n");
	return output__drain(options->output);
}

static struct error *map_lines__finish(struct sink *sink)
{
	struct lines *lines = (struct lines *)sink;

	TRY(sink__finish(sink->next));
	TRY(user_object__for_each_entry(lines->object,
					&(struct entry_visitor){ print_entry, &lines->options }));
	return output__flush(lines->options.output);
}

struct sink *map_lines__new(const struct user_object *object, const struct report_options *options,
			    struct sink *next)
{
	static const struct sink_ops ops = { .finish = map_lines__finish, .free = lines__free };

	return g_memdup2(&(struct lines){ { &ops, next }, *options, object }, sizeof(struct lines));
}

static void print_json_fields(const struct sideband *sideband, GString *out)
{
	const struct bpf_event_record *event = (const void *)sideband->record;
	const struct ksymbol_record *symbol = (const void *)sideband->record;

	if (sideband->record->type == PERF_RECORD_BPF_EVENT) {
		format__text(out, "{\"type\":\"bpf_event\",\"action\":");
		format__json(out, event->type == PERF_BPF_EVENT_PROG_LOAD ? "load" : "unload");
		format__json_number(out, "id", event->id);
	} else {
		format__text(out, "{\"type\":\"ksymbol\",\"action\":");
		format__json(out, symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER ? "unload"
										       : "load");
		format__text(out, ",\"name\":");
		format__json(out, symbol->name);
		format__text(out, ",\"address\":\"");
		format__hex(out, symbol->address);
		g_string_append_c(out, '"');
		format__json_number(out, "size", symbol->length);
	}
	format__json_number(out, "time_ns", sideband->origin.time_ns);
	format__json_number(out, "pid", sideband->origin.pid);
	g_string_append_c(out, '}');
}

static bool is_news_of_bpf(const struct sideband *sideband)
{
	const struct ksymbol_record *symbol = (const void *)sideband->record;

	/* What was loaded before the run has the time 0. */
	return sideband->origin.time_ns && (sideband->record->type == PERF_RECORD_BPF_EVENT ||
					    (sideband->record->type == PERF_RECORD_KSYMBOL &&
					     symbol->type == PERF_RECORD_KSYMBOL_TYPE_BPF));
}

static struct error *bpf_event_lines__sideband(struct sink *sink, const struct sideband *sideband)
{
	const struct report_options *options = &((struct lines *)sink)->options;

	if (is_news_of_bpf(sideband)) {
		(options->json ? print_json_fields : sideband__describe)(sideband,
									 options->output->text);
		g_string_append_c(options->output->text, '\n');
		TRY(output__drain(options->output));
	}
	return sink__sideband(sink->next, sideband);
}

struct sink *bpf_event_lines__new(const struct report_options *options, struct sink *next)
{
	static const struct sink_ops ops = { .sideband = bpf_event_lines__sideband,
					     .free = lines__free };

	return g_memdup2(&(struct lines){ { &ops, next }, *options, NULL }, sizeof(struct lines));
}
