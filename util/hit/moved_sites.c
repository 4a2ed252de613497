#include "util/hit/moved_sites.h"

#include "util/base/array.h"

struct moved_sites {
	struct sink sink;
	GArray *registers, *chain; /* of the hit at hand */
};

static void move_stack(struct moved_sites *own, struct hit *hit)
{
	const struct arch *arch = hit->event->target->arch;
	const uint64_t bit = 1ULL << arch->registers[arch->program_counter].perf_index;
	struct raw_stack *stack = &hit->raw_stack;

	if (stack->registers && stack->register_mask & bit) {
		g_array_append_vals(g_array_set_size(own->registers, 0), stack->registers,
				    __builtin_popcountll(stack->register_mask));
		g_array_index(own->registers, uint64_t,
			      __builtin_popcountll(stack->register_mask & (bit - 1))) -=
			hit->site->moved_by;
		stack->registers = (const void *)own->registers->data;
	}
	if (stack->chain_length > 1 && stack->chain[0] == (uint64_t)PERF_CONTEXT_USER) {
		g_array_append_vals(g_array_set_size(own->chain, 0), stack->chain,
				    stack->chain_length);
		g_array_index(own->chain, uint64_t, 1) -= hit->site->moved_by;
		stack->chain = (const void *)own->chain->data;
	}
}

static struct error *moved_sites__hit(struct sink *sink, const struct hit *hit)
{
	struct hit moved;

	if (!hit->site || !hit->site->moved_by)
		return sink__hit(sink->next, hit);
	moved = *hit;
	moved.ip -= hit->ip ? hit->site->moved_by : 0;
	if (hit->role != SITE_RETURN)
		move_stack((struct moved_sites *)sink, &moved);
	return sink__hit(sink->next, &moved);
}

static void moved_sites__free(struct sink *sink)
{
	struct moved_sites *own = (struct moved_sites *)sink;

	g_array_unref(own->registers);
	g_array_unref(own->chain);
	g_free(own);
}

struct sink *moved_sites_sink__new(struct sink *next)
{
	static const struct sink_ops ops = { .hit = moved_sites__hit, .free = moved_sites__free };
	struct moved_sites *own = g_new(struct moved_sites, 1);

	*own = (struct moved_sites){ { &ops, next }, array__new(uint64_t), array__new(uint64_t) };
	return &own->sink;
}
