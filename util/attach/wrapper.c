#include "util/attach/wrapper.h"

#include "util/attach/bulk.h"

struct wrapped_stacks {
	struct attachment *attachment;
	struct stacking stacking;
};

static struct error *load_program(void *context G_GNUC_UNUSED, const struct probe *probes,
				  size_t count, int *ret)
{
	struct wrapper *wrapper = probes->event->wrapper;

	return wrapper->wrap(wrapper, &(struct tagged_probes){ probes, NULL, count, CLUE_PLACE }, 0,
			     ret);
}

static struct error *attach_group(void *context, const struct probe *probes, size_t count)
{
	const struct wrapped_stacks *stacks = context;

	return stacks__attach(stacks->attachment, &stacks->stacking, probes, count);
}

struct error *wrapped_stacks__attach(struct attachment *attachment, bool one_per_site,
				     const struct probe *probes, size_t count)
{
	static const struct bulk_call stack = { .clue = CLUE_PLACE };
	struct wrapped_stacks stacks = { attachment, { one_per_site, .program = load_program } };

	return bulk_call__for_each_group(&stack, probes, count,
					 &(struct group_visitor){ attach_group, &stacks });
}
