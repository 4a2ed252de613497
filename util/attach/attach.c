#include "util/attach/attach.h"

#include <string.h>

#include "util/attach/backends.h"
#include "util/attach/switches.h"
#include "util/base/array.h"

/* A probe that no back end has taken yet. */
struct pending {
	const struct planned_probe *planned;
	const char *unsupported; /* why the latest back end did not try it */
	struct error *refusal; /* the kernel's latest word on it */
};

static void pending__clear(void *pending)
{
	error__free(((struct pending *)pending)->refusal);
}

static struct error *attach_by_program(struct attachment *attachment, enum backend backend,
				       const struct probe *probes, size_t count)
{
	backend_attach *attach = backend <= BACKEND_LINK     ? multi_attach__attach
				 : backend == BACKEND_FTRACE ? ftrace__attach
							     : probe_events__attach;

	for (size_t first = 0, end = 1; end <= count; end++) {
		if (end < count &&
		    probes[end].event->user_program == probes[first].event->user_program)
			continue;
		TRY(attach(attachment, backend, probes + first, end - first));
		first = end;
	}
	return NULL;
}

/* What stops the plainest tracefs events would stop any later back end too. */
static bool is_last_resort(enum backend backend, const GArray *probes)
{
	array_for_each (const struct probe, probe, probes)
		if (backend >= BACKEND_STACKED_BPF &&
		    (!backend__runs_bpf(backend) || probe->event->user_program))
			return true;
	return false;
}

/* Takes out of @pending those that @backend has taken. With a @failure, that is none. */
static void settle(struct attachment *attachment, enum backend backend, const char *failure,
		   GArray *pending)
{
	guint kept = 0;

	array_for_each (struct pending, each, pending) {
		const struct probe *probe = &each->planned->probe;
		struct pending next = { each->planned, each->planned->group->unsupported[backend],
					g_steal_pointer(&each->refusal) };
		void *refusal = NULL;

		if (!next.unsupported) {
			g_hash_table_steal_extended(attachment->refusals, probe->site, NULL,
						    &refusal);
			error__free(next.refusal);
			next.refusal = refusal;
			next.unsupported = failure;
		}
		if (failure && next.unsupported == failure)
			g_clear_pointer(&next.refusal, error__free);
		if (next.unsupported || next.refusal) {
			g_array_index(pending, struct pending, kept++) = next;
			continue;
		}
		attachment->served[backend] += probe__weight(probe);
		attachment->has_unfiltered_root |=
			probe->offload->graph_role == GRAPH_OPENS &&
			(!backend__runs_bpf(backend) || probe->event->user_program);
		if (probe__in_kernel(probe) && backend__uses_kprobes(backend))
			attachment__watch_switch(attachment, SWITCH_KPROBES);
		if (probe->site->is_ftrace_entry &&
		    (!backend__uses_kprobes(backend) ||
		     probe->event->target->arch->kernel.has_kprobes_on_ftrace))
			attachment__watch_switch(attachment, SWITCH_FTRACE);
	}
	g_array_set_size(pending, kept);
}

static struct error *offer(struct attachment *attachment, enum backend backend, GArray *pending)
{
	g_autoptr(GArray) taken = array__new(struct probe);
	const size_t batch_count = attachment->batches->len;
	const char *failure = NULL;
	struct error *err = NULL;

	array_for_each (const struct pending, each, pending)
		if (!each->planned->group->unsupported[backend])
			g_array_append_val(taken, each->planned->probe);
	if (taken->len)
		err = attach_by_program(attachment, backend,
					arena__copy(attachment->arena, taken->data,
						    taken->len * sizeof(struct probe)),
					taken->len);
	if (err && is_last_resort(backend, taken))
		return err;
	if (err) {
		log__verbose(attachment->options.log, "No %s: %s", backend__name(backend),
			     err->text);
		attachment__free_batches(attachment, batch_count);
		failure = arena__strdup(attachment->arena, err->text);
		error__free(err);
	}
	settle(attachment, backend, failure, pending);
	return NULL;
}

static char *probe__describe(const struct probe *probe)
{
	const struct site *site = probe->site;
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%s:%s at ", probe->event->group, probe->event->name);
	if (site->symbol)
		g_string_append_printf(text, "%s+%" G_GUINT64_FORMAT, site->symbol, site->offset);
	else
		g_string_append_printf(text, "0x%" G_GINT64_MODIFIER "x", site->address);
	if (probe->event->target->kind != TARGET_KERNEL)
		g_string_append_printf(text, " in %s", probe->event->target->name);
	return g_string_free(text, FALSE);
}

static struct error *blame(const char *forced, struct pending *pending)
{
	g_autofree char *name = probe__describe(&pending->planned->probe);

	if (pending->refusal)
		return error__prefix(g_steal_pointer(&pending->refusal),
				     "Cannot attach %s: ", name);
	if (!forced)
		return error__new(ERROR_UNSUPPORTED, "Cannot attach %s: %s", name,
				  pending->unsupported);
	return error__hint(error__new(ERROR_UNSUPPORTED, "--attach %s cannot serve %s: %s", forced,
				      name, pending->unsupported),
			   "Leave out --attach, and each probe takes the best way that can.");
}

/* Only a glob goes on without a site, and only if the kernel refused it and took some other. */
static struct error *leave_out_refused(const struct attachment *attachment, const GArray *pending,
				       GHashTable *left_out)
{
	const struct log *log = attachment->options.log;
	size_t count = 0;

	array_for_each (struct pending, each, pending)
		if (!each->refusal || !each->planned->probe.event->from_glob ||
		    !attachment__count(attachment))
			return blame(attachment->options.strategy->forced, each);
	array_for_each (const struct pending, each, pending) {
		g_autofree char *name = probe__describe(&each->planned->probe);

		log__verbose(log, "Left out %s: %s", name, each->refusal->text);
		g_hash_table_add(left_out, (void *)each->planned->probe.site);
		count += probe__weight(&each->planned->probe);
	}
	if (count)
		log__note(log, "Left out %zu %s that the kernel refused; -v names them.", count,
			  count == 1 ? "site" : "sites");
	return NULL;
}

static struct error *leave_out_unsafe(const struct attachment *attachment, GArray *pending,
				      GHashTable *left_out)
{
	const struct strategy *strategy = attachment->options.strategy;
	const struct log *log = attachment->options.log;
	size_t count = 0;

	for (size_t i = 0; i < strategy->probe_count; i++) {
		const struct probe *probe = &strategy->probes[i].probe;

		if (strategy->probes[i].group) {
			g_array_append_vals(pending, &(struct pending){ &strategy->probes[i] }, 1);
			continue;
		}
		g_hash_table_add(left_out, (void *)probe->site);
		count += probe__weight(probe);
		if (probe__weight(probe))
			log__verbose(log, "Left out %s in %s", probe->event->name,
				     probe->site->symbol);
	}
	if (count && !pending->len)
		return error__hint(error__new(ERROR_NO_POINT, "All that matches is code that "
							      "tracing runs, and unsafe to trace."),
				   "To probe such a function anyway, name it without wildcards.");
	if (count)
		log__note(log, "Left out %zu %s unsafe to trace; -v names them.", count,
			  count == 1 ? "site that is" : "sites that are");
	return NULL;
}

struct error *attach__place_probes(struct attachment *attachment, GHashTable *left_out)
{
	const char *forced = attachment->options.strategy->forced;
	g_autoptr(GArray) pending = array__new(struct pending);

	g_array_set_clear_func(pending, pending__clear);
	TRY(leave_out_unsafe(attachment, pending, left_out));
	for (enum backend backend = 0; backend < BACKEND_COUNT; backend++)
		if (!forced || !strcmp(forced, backend__name(backend)))
			TRY(offer(attachment, backend, pending));
	TRY(attachment__check_cancelled(attachment));
	ptr_array_for_each (struct batch, batch, attachment->batches)
		if (batch->ops->open_output)
			TRY(batch->ops->open_output(batch));
	return leave_out_refused(attachment, pending, left_out);
}
