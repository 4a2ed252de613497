/* The control-flow graphs of real code, which has no debug data. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/resolve/code/cfg.h"

static uint64_t address_of(struct resolver *resolver, const char *name)
{
	uint64_t address;

	assert_int_equal(target__find_symbols(resolver->target, name, &address, 1), 1);
	return address;
}

static const struct cfg *cfg_of(struct resolver *resolver, const char *name)
{
	return cfg__of(resolver, body__around(resolver, address_of(resolver, name)));
}

static void check_switch(const struct cfg *cfg)
{
	int switches = 0;

	assert_true(cfg->is_complete);
	array_for_each (const struct instruction, jump, cfg->body->instructions) {
		const struct block *block = &cfg->blocks[cfg__block_at(cfg, jump->address)];

		if (jump->flow != FLOW_JUMP || jump->destination)
			continue;
		switches++;
		assert_int_equal(block->successors.count, 12);
		assert_false(block->leaves);
		assert_true(block->loop >= 0);
	}
	assert_true(switches);
}

static void check_nest(struct resolver *resolver, const struct cfg *cfg)
{
	int notes[5] = { 0 }, count = 0;

	for (int at = 0; at < cfg->reached; at++) {
		const struct block *block = &cfg->blocks[cfg->ordered[at]];

		for (int i = block->first; i <= block->last; i++) {
			const uint64_t callee = body__at(cfg->body, i)->destination;

			if (callee == address_of(resolver, "note") && count < 5)
				notes[count++] = cfg->ordered[at];
			if (callee == address_of(resolver, "give_up") &&
			    cfg->blocks[cfg->ordered[at]].successors.count)
				assert_true(i < block->last);
		}
	}
	assert_int_equal(count, 5);
	for (int i = 0; i < 4; i++) {
		assert_true(cfg__dominates(cfg, notes[i], notes[i + 1]));
		assert_false(cfg__dominates(cfg, notes[i + 1], notes[i]));
	}
	assert_true(cfg__post_dominates(cfg, notes[3], notes[0]));
	assert_false(cfg__post_dominates(cfg, notes[4], notes[3]));
	assert_int_equal(cfg->blocks[notes[0]].loop, -1);
	assert_int_equal(cfg->blocks[notes[1]].loop, cfg->blocks[notes[3]].loop);
	assert_int_equal(cfg->blocks[cfg->blocks[notes[2]].loop].outer_loop,
			 cfg->blocks[notes[1]].loop);
	assert_true(cfg__loop_holds(cfg, cfg->blocks[notes[1]].loop, notes[2]));
	assert_true(cfg__runs_as_often(cfg, notes[1], notes[3]));
	assert_false(cfg__runs_as_often(cfg, notes[1], notes[2]));
	assert_false(cfg__runs_as_often(cfg, notes[0], notes[1]));
	assert_false(cfg__runs_as_often(cfg, notes[0], notes[4]));
}

static void graphs_match_the_source(void **state)
{
	g_autofree char *path = g_strconcat("build/fixtures/", *state, NULL);
	autofree(targets) targets = targets__new(&(struct target_options){ 0 });
	autofree(arena) arena = arena__new();
	autofree(resolver) resolver = NULL;
	const struct resolve_options options = { 0 };
	struct target *target;

	assert_null(targets__get(targets, &(struct target_spec){ TARGET_BINARY, path }, &target));
	resolver = resolver__new(target, &options, arena);
	if (g_str_equal(*state, "moved")) {
		assert_int_equal(cfg_of(resolver, "cases")->blocks[1].successors.count, 2);
		return;
	}
	check_switch(cfg_of(resolver, "dispatch"));
	check_nest(resolver, cfg_of(resolver, "nest"));
}

#define BUILD(name)                                                            \
	{                                                                      \
		name, graphs_match_the_source, .initial_state = (void *)(name) \
	}

int main(void)
{
	const struct CMUnitTest tests[] = { BUILD("flow/gcc"),	       BUILD("flow/gcc-O0"),
					    BUILD("flow/gcc-fixed"),   BUILD("flow/clang"),
					    BUILD("flow/arm64"),       BUILD("flow/arm64-O0"),
					    BUILD("flow/arm64-clang"), BUILD("moved") };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
