/* Evaluates a query's bound expressions on a hit. util/spec/expr.h says what they mean. */
#pragma once

#include "util/hit/hit.h"
#include "util/query/query.h"

struct value expr__evaluate(const struct expr *operand, const struct hit *hit);
bool expr__holds(const struct expr *condition, const struct hit *hit);

/*
 * A sink that passes on only the hits for which the condition of @query holds. With @for_graph,
 * returns that fail go on too, as rejected.
 */
struct sink *condition_sink__new(const struct query *query, bool for_graph, struct sink *next);
