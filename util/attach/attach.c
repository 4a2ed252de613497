#include <string.h>

#include "util/attach/attach_private.h"
#include "util/base/array.h"
#include "util/bpf/task_filter.h"
#include "util/tracefs/live_group.h"

const struct attach_options *attachment__options(const struct attachment *attachment)
{
	return &attachment->options;
}

struct error *attachment__group(struct attachment *attachment, struct live_group **ret)
{
	if (!attachment->group)
		TRY(live_group__new(&attachment->group));
	*ret = attachment->group;
	return NULL;
}

struct error *attachment__task_filter(struct attachment *attachment, struct task_filter **ret)
{
	if (!attachment->task_filter)
		TRY(task_filter__new(attachment->options.traced, &attachment->task_filter));
	*ret = attachment->task_filter;
	return NULL;
}

void attachment__add(struct attachment *attachment, struct batch *batch)
{
	g_ptr_array_add(attachment->batches, batch);
}

void attachment__free_batches(struct attachment *attachment, size_t keep)
{
	while (attachment->batches->len > keep) {
		struct batch *batch =
			g_ptr_array_steal_index(attachment->batches, attachment->batches->len - 1);

		batch->ops->free(batch);
	}
}

size_t attachment__count(const struct attachment *attachment, const char *way_name)
{
	size_t count = 0;

	for (size_t i = 0; ways[i]; i++)
		if (!way_name || !strcmp(ways[i]->name, way_name))
			count += attachment->served[i];
	return count;
}

struct error *attachment__new(const struct attach_options *options, struct attachment **ret)
{
	autofree(attachment) attachment = g_new0(struct attachment, 1);

	attachment->options = *options;
	attachment->arena = arena__new();
	attachment->batches = g_ptr_array_new();
	TRY(attachment__place_probes(attachment));
	*ret = g_steal_pointer(&attachment);
	return NULL;
}

void attachment__free(struct attachment *attachment)
{
	if (!attachment)
		return;
	attachment__free_batches(attachment, 0);
	task_filter__free(attachment->task_filter);
	live_group__free(attachment->group);
	g_ptr_array_unref(attachment->batches);
	g_array_unref(attachment->pending);
	arena__free(attachment->arena);
	g_free(attachment);
}

void attachment__describe(const struct attachment *attachment, GString *out)
{
	const size_t total = attachment__count(attachment, NULL);
	const char *separator = " (";

	g_string_append_printf(out, "%zu %s", total, total == 1 ? "probe" : "probes");
	for (size_t i = 0; ways[i]; i++) {
		const size_t count = attachment__count(attachment, ways[i]->name);

		if (!count || !ways__is_first_of_its_name(i))
			continue;
		g_string_append_printf(out, "%s%s", separator, ways[i]->name);
		if (count < total)
			g_string_append_printf(out, " %zu", count);
		separator = ", ";
	}
	if (total)
		g_string_append_c(out, ')');
}

struct error *attachment__start(struct attachment *attachment)
{
	ptr_array_for_each (struct batch, batch, attachment->batches)
		if (batch->ops->start)
			TRY(batch->ops->start(batch));
	if (attachment->task_filter)
		task_filter__set_open(attachment->task_filter, true);
	return NULL;
}

void attachment__stop(struct attachment *attachment)
{
	if (attachment->task_filter)
		task_filter__set_open(attachment->task_filter, false);
	for (size_t i = attachment->batches->len; i--;) {
		struct batch *batch = attachment->batches->pdata[i];

		if (batch->ops->stop)
			batch->ops->stop(batch);
	}
}

struct error *attachment__collect(struct attachment *attachment, bool is_last, struct sink *sink)
{
	ptr_array_for_each (struct batch, batch, attachment->batches)
		if (batch->ops->collect)
			TRY(batch->ops->collect(batch, is_last, sink));
	return attachment->task_filter ? task_filter__collect(attachment->task_filter, sink) : NULL;
}
