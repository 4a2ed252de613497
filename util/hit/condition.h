/* --if, applied to events and their hits. util/spec/expr.h says what it means. */
#pragma once

#include "util/hit/hit.h"
#include "util/spec/expr.h"

/* Gives the names in @parsed their meaning in @event. Fails if the types do not fit the test. */
must_check struct error *condition__bind(struct arena *arena, const struct expr *parsed,
					 const struct event *event, const struct expr **ret);

/* Fails if @parsed cannot be bound to an event of @plan, or has a name that none of them knows. */
must_check struct error *condition__check(const struct expr *parsed, const struct plan *plan);

bool condition__holds(const struct expr *bound, const struct hit *hit);

/* A sink that passes on only the hits for which @parsed holds. @parsed must outlive it. With
 * @for_graph, returns that fail go on too, as rejected. */
struct sink *condition_sink__new(const struct expr *parsed, bool for_graph, struct sink *next);
