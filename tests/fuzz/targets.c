/* Most targets are command lines with the input in them. None touches the kernel. */
#include <string.h>

#include "cmd/reports.h"
#include "tests/fuzz/fuzz.h"
#include "util/attach/map_setting.h"
#include "util/base/array.h"
#include "util/bpf/object/object.h"
#include "util/cache/cache.h"
#include "util/perf/event_format.h"
#include "util/resolve/point/neighbours.h"
#include "util/resolve/point/written_calls.h"
#include "util/tracefs/tracefs.h"

#define PROGRAM "build/fixtures/orders"
#define KERNEL "build/fixtures/small/vmlinux"
#define BPF_OBJECT "build/fixtures/bpf/maps.bpf.o"

#define RUN(action, ...) run_words(action, (const char *[]){ "-q", __VA_ARGS__, NULL })

static const struct target_spec kernel = { .kind = TARGET_KERNEL };

static void run_words(struct error *(*action)(struct run *), const char **words)
{
	autofree(plan) plan = plan__new();
	autofree(options) options = options__new();
	struct error *err = options__parse(options, (char *const *)words);
	autofree(targets) targets = targets__new(&options->target_options);

	error__free(err ?: action(&(struct run){ options, targets, plan }));
}

static struct error *only_parse(G_GNUC_UNUSED struct run *run)
{
	return NULL;
}

/* What a live action does before it attaches. */
static struct error *plan_live(struct run *run)
{
	const struct options *options = run->options;
	struct resolve_options resolve_options = options->resolve_options;
	struct plan *plan = run->plan;
	const struct query_options asked = reports__query(options);
	const struct query *query;

	resolve_options.live = resolve_options.lines = true;
	resolve_options.pair_calls = resolve_options.add_result = options->report == REPORT_GRAPH;
	TRY(query_options__imply(plan->arena, &asked, options->specs));
	TRY(resolve__plan(run->targets, (const struct spec *)(void *)options->specs->data,
			  options->specs->len, &resolve_options, plan));
	return query__new(plan->arena, &asked, plan, &query);
}

static void fuzz_definition(const struct fuzz_input *input)
{
	RUN(only_parse, "-a", input->bytes);
}

/* Raw arguments, casts and expressions get their meaning only at a site. */
static void fuzz_arguments(const struct fuzz_input *input)
{
	RUN(action__definition, "-x", PROGRAM, "-D", input->bytes);
	RUN(plan_live, "-x", PROGRAM, "-a", input->bytes, "--trace");
}

static void fuzz_filter(const struct fuzz_input *input)
{
	autofree(arena) arena = arena__new();
	struct filter *filter = NULL, *again = NULL;
	struct error *err = filter__add(arena, input->bytes, &filter);
	g_autofree char *text = err ? NULL : filter__text(filter);

	error__free(err);
	if (!text)
		return;
	g_assert(!filter__add(arena, text, &again));
	g_assert(filter__match(filter, "probe:vfs_read") == filter__match(again, "probe:vfs_read"));
}

static void fuzz_line_range(const struct fuzz_input *input)
{
	RUN(action__lines, "-x", PROGRAM, "-L", input->bytes);
}

static void fuzz_from(const struct fuzz_input *input)
{
	RUN(only_parse, "--from", input->path);
}

static void fuzz_condition(const struct fuzz_input *input)
{
	RUN(plan_live, "-x", PROGRAM, "-a", "take order state note:string amount o=*order",
	    "--graph", "--if", input->bytes);
	RUN(plan_live, "-x", PROGRAM, "-a", "take n=amount", "--count", "--by", input->bytes);
}

/* An SDT operand, or machine code. */
static void fuzz_operand(const struct fuzz_input *input)
{
	static const struct arch *const arches[] = { &arch_x86_64, &arch_i386, &arch_arm64 };
	struct instruction instruction;
	struct operand operand;

	for (size_t i = 0; i < G_N_ELEMENTS(arches); i++) {
		if (arches[i]->parse_operand(input->bytes, &operand))
			g_assert(MAX(operand.base, operand.index) < ARCH_REGISTER_LIMIT);
		if (arches[i]->decode((const uint8_t *)input->bytes, input->size, 0, &instruction))
			g_assert(instruction.length && instruction.length <= input->size);
	}
}

static void fuzz_listing(const struct fuzz_input *input)
{
	autofree(arena) arena = arena__new();
	struct listed_probe probe;

	if (listed_probe__parse(arena, input->bytes, &probe))
		g_assert(probe.group && probe.name && probe.place);
}

/* The text of an event's format, and after a NUL, a sample's raw data. */
static void fuzz_format(const struct fuzz_input *input)
{
	const size_t length = strlen(input->bytes);
	autofree(plan) plan = plan__new();
	const struct event_format *format;
	struct error *err = event_format__parse(plan, "probe", input->bytes, length, &format);
	uint64_t ip;

	if (!err)
		event_format__decode(
			format, input->bytes + length, input->size - length,
			arena__make(plan->arena, struct value, format->event->argument_count), &ip);
	error__free(err);
}

static void fuzz_cache(G_GNUC_UNUSED const struct fuzz_input *input)
{
	RUN(action__list, "--cache", "--list");
}

static void fuzz_recording(const struct fuzz_input *input)
{
	RUN(action__replay, "--replay", input->path, "--dump");
	RUN(action__replay, "--replay", input->path, "--trace", "--stack");
	RUN(action__replay, "--replay", input->path, "--graph", "--json");
	RUN(action__replay, "--replay", input->path, "--latency", "--by", "comm");
}

static void fuzz_binary(const struct fuzz_input *input)
{
	RUN(action__funcs, "-x", input->path, "-F", "*");
	RUN(action__definition, "-x", input->path, "-D", "*", "-D", "main:2 $vars");
	RUN(action__definition, "-x", input->path, "-D", "%sdt_*:*");
	RUN(action__vars, "-x", input->path, "-V", "*", "--externs", "--range");
	RUN(action__lines, "-x", input->path, "-L", "main");
	RUN(action__definition, "-x", input->path, "-D", ".c;*(*");
	RUN(plan_live, "-x", input->path, "-a", "* $params", "--inlines", "--graph");
}

static void fuzz_module(const struct fuzz_input *input)
{
	RUN(action__definition, "-k", KERNEL, "-m", input->path, "-D", "* $params");
	RUN(action__definition, "-k", KERNEL, "-m", input->path, "-D", "take:3 orders_taken");
	RUN(action__funcs, "-m", input->path, "-F");
	RUN(action__lines, "-m", input->path, "-L", "main");
}

/* An image that has BTF and no DWARF. */
static void fuzz_kernel(const struct fuzz_input *input)
{
	RUN(action__vars, "-k", input->path, "-V", "take");
	RUN(action__definition, "-k", input->path, "-D",
	    "take $params order->urgent order->code[1] order->state");
}

static void fuzz_section(const struct fuzz_input *input)
{
	autofree(arena) arena = arena__new();
	struct program_section section;

	error__free(section__parse(arena, input->bytes, &kernel, &section));
}

static void fuzz_setting(const struct fuzz_input *input)
{
	static struct user_object *object; /* opening it takes a fork */
	autofree(plan) plan = plan__new();
	g_autoptr(GArray) settings = array__new(struct setting);
	struct existing_set *events = existing_set__new(plan);

	g_assert(object || !user_object__open(BPF_OBJECT, &kernel, NULL, &object));
	error__free(settings__parse(plan->arena, input->bytes, object->bpf, events, settings));
	existing_set__free(events);
}

static void fuzz_object(const struct fuzz_input *input)
{
	autofree(user_object) object = NULL;

	error__free(user_object__open(input->path, &kernel, NULL, &object));
}

static void fuzz_source(const struct fuzz_input *input)
{
	const struct source source = { .bytes = (char *)input->bytes };
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) calls = array__new(struct written_call);
	g_autoptr(GArray) neighbours = array__new(struct neighbour);

	g_hash_table_add(names, (void *)"f");
	source__list_calls(&source, names, calls);
	source__list_neighbours(&source, 2, neighbours);
}

const struct fuzz_target fuzz_targets[] = {
	{ "definition", fuzz_definition },
	{ "arguments", fuzz_arguments },
	{ "filter", fuzz_filter },
	{ "line-range", fuzz_line_range },
	{ "from", fuzz_from },
	{ "condition", fuzz_condition },
	{ "operand", fuzz_operand },
	{ "listing", fuzz_listing },
	{ "format", fuzz_format },
	{ "cache", fuzz_cache },
	{ "recording", fuzz_recording },
	{ "binary", fuzz_binary },
	{ "module", fuzz_module },
	{ "kernel", fuzz_kernel },
	{ "section", fuzz_section },
	{ "setting", fuzz_setting },
	{ "object", fuzz_object },
	{ "source", fuzz_source },
	{ 0 },
};
