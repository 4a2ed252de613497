/*
 * Binding gives each name its meaning in an event: an argument first, then a built-in value, and in
 * a condition also an enumerator or an errno. After a $, a built-in value comes first. It copies
 * the parsed tree, types each comparison, and pushes negations down. An event may lack a name, so
 * long as some event of the plan has it.
 */
#include "util/query/query.h"

#include <string.h>

#include "util/base/array.h"
#include "util/base/errno_name.h"
#include "util/base/glob.h"
#include "util/base/suggest.h"
#include "util/plan/arithmetic.h"

enum usage {
	IN_CONDITION = 1,
	AS_KEY = 2,
};

static const struct type id_type = { .kind = TYPE_INTEGER, .size = sizeof(uint32_t) };

static const struct builtin {
	const char *name;
	unsigned int usages;
	struct expr bound;
} builtins[] = {
	{ "comm", IN_CONDITION | AS_KEY, { EXPR_COMM, EXPR_STRINGS, .type = &type__string } },
	{ "pid", IN_CONDITION | AS_KEY, { EXPR_PID, .type = &id_type } },
	{ "tid", IN_CONDITION | AS_KEY, { EXPR_TID, .type = &id_type } },
	{ "ppid", IN_CONDITION | AS_KEY, { EXPR_PPID, .type = &id_type } },
	{ "uid", IN_CONDITION | AS_KEY, { EXPR_UID, .type = &id_type } },
	{ "cgroup", IN_CONDITION | AS_KEY, { EXPR_CGROUP, EXPR_STRINGS, .type = &type__string } },
	{ "cpu", IN_CONDITION | AS_KEY, { EXPR_CPU, .type = &id_type } },
	{ "duration", IN_CONDITION, { .op = EXPR_DURATION } },
	{ "stack", AS_KEY, { .op = EXPR_STACK } },
};

struct binder {
	struct arena *arena;
	const struct event *event;
	GHashTable *known; /* takes each parsed operand that has a meaning */
	enum usage usage;
};

static const struct expr never = { .op = EXPR_NEVER };

static const struct expr *keep(const struct binder *binder, struct expr node)
{
	return arena__copy(binder->arena, &node, sizeof(node));
}

static struct expr find_builtin(const char *name, enum usage usage)
{
	name += *name == '$';
	for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
		if (builtins[i].usages & usage && strcmp(name, builtins[i].name) == 0)
			return builtins[i].bound;
	return never;
}

bool query__is_builtin(const char *name)
{
	return find_builtin(name, IN_CONDITION | AS_KEY).op != EXPR_NEVER;
}

/* Only a paired event has a duration. */
static struct expr bind_builtin(const struct event *event, struct expr builtin)
{
	return builtin.op == EXPR_DURATION && !event->is_paired ? never : builtin;
}

static struct expr bind_argument(const struct event *event, size_t index)
{
	const struct type *type = event->arguments[index].type;

	return (struct expr){ EXPR_ARGUMENT,
			      type->kind == TYPE_STRING	 ? EXPR_STRINGS
			      : type->kind == TYPE_FLOAT ? EXPR_REALS
							 : EXPR_INTEGERS,
			      type->is_signed, .number = index, .type = type };
}

/* Returns the argument that was fetched as @text, whatever it is called, or NULL. */
static const struct argument *find_expression(const struct event *event, const char *text)
{
	for (size_t i = 0; i < event->argument_count; i++)
		if (!g_strcmp0(event->arguments[i].expression, text))
			return &event->arguments[i];
	return NULL;
}

static struct expr find_value(const struct event *event, const char *text, enum usage usage)
{
	const struct expr builtin = find_builtin(text, usage);
	const struct argument *fetched = find_expression(event, text);
	int index = event__find_argument(event, text);

	if (index >= 0 && (size_t)index < event__printed_count(event))
		return bind_argument(event, (size_t)index);
	if (builtin.op != EXPR_NEVER)
		return bind_builtin(event, builtin);
	if (fetched && !fetched->problem)
		return bind_argument(event, (size_t)(fetched - event->arguments));
	if (event->line && !strcmp(text + (*text == '$'), "line"))
		return (struct expr){ EXPR_NUMBER, .number = event->line, .type = &id_type };
	/* The result is written $retval in a definition, and so it may be here. */
	return *text == '$' && !fetched ? find_value(event, text + 1, 0) : never;
}

static const struct type *argument_type(const struct expr *operand)
{
	return operand->op == EXPR_ARGUMENT || operand->op == EXPR_COMPUTED ? operand->type : NULL;
}

static bool has_notation(const struct expr *operand)
{
	return argument_type(operand) && type__has_notation(operand->type);
}

static bool is_address(const struct expr *operand)
{
	return operand->type && has_notation(operand) && !type__is_scalar(operand->type);
}

static bool find_enumerator(const struct event *event, const char *name, struct expr *ret)
{
	for (size_t i = 0; i < event__shown_count(event); i++) {
		const struct type *type = event->arguments[i].type;

		for (size_t j = 0; type->kind == TYPE_ENUM && j < type->count; j++) {
			if (strcmp(type->enumerators[j].name, name) != 0)
				continue;
			ret->number = type__normalize(type, type->enumerators[j].value);
			ret->is_signed = type->is_signed;
			return true;
		}
	}
	return false;
}

static struct expr find_constant(const struct event *event, const struct expr *name)
{
	struct expr node = { .op = EXPR_NUMBER };

	return name->op == EXPR_NAME && (find_enumerator(event, name->text, &node) ||
					 expr__find_constant(name->text, &node.number))
		       ? node
		       : never;
}

static struct error *bind_name(const struct binder *binder, const struct expr *name,
			       struct expr *ret)
{
	*ret = find_value(binder->event, name->source, IN_CONDITION);
	if (ret->op == EXPR_NEVER)
		*ret = find_constant(binder->event, name);
	if (ret->op != EXPR_NEVER)
		g_hash_table_add(binder->known, (void *)name);
	if (ret->type && !type__is_scalar(ret->type) && ret->domain != EXPR_STRINGS &&
	    !ret->type->notation) {
		if (type__has_variants(ret->type) && !binder->event->from_glob)
			return error__new(
				ERROR_SPEC,
				"'%s' is an enum. Compare the name of its variant, as in %s:string == \"%s\".",
				name->source, name->source,
				ret->type->members[ret->type->count - 1].name ?: "None");
		/* Among many functions, one that returns a struct is no reason to give up. */
		if (!binder->event->from_glob ||
		    !g_str_has_prefix(name->source + (*name->source == '$'), "retval"))
			return error__new(ERROR_SPEC, "'%s' is an array or a struct. Fetch %s.",
					  name->source,
					  ret->type->kind == TYPE_STRUCT ? "a member of it"
					  : ret->type->element->size == 1
						  ? "an element of it, or cast it to :string"
						  : "an element of it");
		*ret = never;
	}
	ret->text = name->source;
	return NULL;
}

static struct error *bind_operand(const struct binder *binder, const struct expr *parsed,
				  struct expr *ret);

static struct integer_type integer_type_of(const struct expr *operand)
{
	if (operand->type)
		return (struct integer_type){ operand->type->size, operand->type->is_signed };
	if (operand->op == EXPR_NUMBER && operand->source)
		return arithmetic__literal_type(operand);
	return (struct integer_type){ sizeof(int64_t),
				      operand->op != EXPR_MASK || operand->is_signed };
}

/* For operands that no site could put together: built-in ones, or those of a recording. */
static struct error *bind_computed(const struct binder *binder, const struct expr *parsed,
				   struct expr left, struct expr right, struct expr *ret)
{
	struct arena *arena = binder->arena;
	const struct fetch *formula = fetch__register(arena, 0);
	struct integer_type type;

	if ((parsed->op == EXPR_ADD || parsed->op == EXPR_SUBTRACT) &&
	    ((left.type && left.type->kind == TYPE_POINTER) ||
	     (right.type && right.type->kind == TYPE_POINTER)))
		return error__new(
			ERROR_SPEC,
			"in %s, it is not known what a pointer points to. Cast it to (long).",
			parsed->source);
	if (parsed->op == EXPR_CAST) {
		integer_type__from_name(parsed->text, &type);
		formula = fetch__bits(arena, formula, 0, type.size * 8, type.is_signed);
	} else {
		type = arithmetic__type(parsed->op, integer_type_of(&left),
					integer_type_of(&right));
		formula = arithmetic__apply(arena, parsed->op, type, formula,
					    fetch__register(arena, 1));
	}
	*ret = (struct expr){ EXPR_COMPUTED,
			      .is_signed = type.is_signed,
			      .text = parsed->source,
			      .type = arena__struct(arena, type, TYPE_INTEGER, type.size,
						    type.is_signed),
			      .formula = formula,
			      .left = keep(binder, left),
			      .right = keep(binder, right) };
	return NULL;
}

static struct error *bind_arithmetic(const struct binder *binder, const struct expr *parsed,
				     struct expr *ret)
{
	struct expr left, right;

	TRY(bind_operand(binder, parsed->left, &left));
	right = left;
	if (parsed->right)
		TRY(bind_operand(binder, parsed->right, &right));
	if (left.domain != EXPR_INTEGERS || right.domain != EXPR_INTEGERS || is_address(&left) ||
	    is_address(&right))
		return error__new(ERROR_SPEC, "%s takes only integers.", parsed->source);
	if (left.op == EXPR_NEVER || right.op == EXPR_NEVER)
		*ret = never;
	else if (parsed->op == EXPR_NEGATE && left.op == EXPR_NUMBER)
		*ret = (struct expr){ EXPR_NUMBER, .is_signed = true, .number = -left.number };
	else if (parsed->op == EXPR_MASK && !(binder->usage & AS_KEY))
		*ret = (struct expr){ EXPR_MASK, .is_signed = left.is_signed && right.is_signed,
				      .left = keep(binder, left), .right = keep(binder, right) };
	else
		return bind_computed(binder, parsed, left, right, ret);
	return NULL;
}

/* An operand with a name that the event lacks is EXPR_NEVER. */
static struct error *bind_operand(const struct binder *binder, const struct expr *parsed,
				  struct expr *ret)
{
	*ret = *parsed;
	switch (parsed->op) {
	case EXPR_NUMBER:
		return NULL;
	case EXPR_DURATION:
		*ret = bind_builtin(binder->event, *parsed);
		return NULL;
	case EXPR_REAL:
	case EXPR_STRING:
		ret->domain = parsed->op == EXPR_REAL ? EXPR_REALS : EXPR_STRINGS;
		return NULL;
	case EXPR_NEVER ... EXPR_MISMATCHES:
		return error__new(
			ERROR_SPEC,
			"a test stands where a value is needed. To negate a comparison, write !(A == B).");
	default:
		TRY(bind_name(binder, parsed, ret));
		return ret->op == EXPR_NEVER && expr__is_arithmetic(parsed)
			       ? bind_arithmetic(binder, parsed, ret)
			       : NULL;
	}
}

static enum expr_op opposite(enum expr_op op)
{
	static const enum expr_op pairs[][2] = {
		{ EXPR_AND, EXPR_OR },
		{ EXPR_EQUAL, EXPR_UNEQUAL },
		{ EXPR_LESS, EXPR_AT_LEAST },
		{ EXPR_GREATER, EXPR_AT_MOST },
		{ EXPR_MATCHES, EXPR_MISMATCHES },
	};
	size_t i = 0;

	while (pairs[i][0] != op && pairs[i][1] != op)
		i++;
	return pairs[i][pairs[i][0] == op];
}

/* The same comparison, read from right to left. */
static enum expr_op mirrored(enum expr_op op)
{
	switch (op) {
	case EXPR_LESS:
		return EXPR_GREATER;
	case EXPR_GREATER:
		return EXPR_LESS;
	case EXPR_AT_MOST:
		return EXPR_AT_LEAST;
	case EXPR_AT_LEAST:
		return EXPR_AT_MOST;
	default:
		return op;
	}
}

/* Makes a constant @other mean what its writer did when it stands against @operand. */
static void fit_constant(struct expr *test, const struct expr *operand, struct expr *other)
{
	const struct type *type = argument_type(operand);
	const bool is_equality = test->op == EXPR_EQUAL || test->op == EXPR_UNEQUAL;

	if (!type)
		return;
	if (other->op == EXPR_NUMBER && !other->number && type->is_interface)
		*other = (struct expr){ EXPR_STRING, EXPR_STRINGS, .text = "" };
	if (other->op == EXPR_STRING && type->kind == TYPE_CHAR && strlen(other->text) == 1)
		*other = (struct expr){ EXPR_NUMBER, .is_signed = type->is_signed,
					.number = type__normalize(type, (uint8_t)*other->text) };
	/* The float nearest to 0.1 is not the double nearest to it. */
	if (other->op == EXPR_REAL && type->kind == TYPE_FLOAT && type->size == sizeof(float))
		other->real = (float)other->real;
	/* An unsigned int equals -1 as it does in C. */
	if (other->op == EXPR_NUMBER && other->is_signed && is_equality &&
	    operand->domain == EXPR_INTEGERS && !type->is_signed &&
	    type->size == sizeof(uint32_t) && (int64_t)other->number >= INT32_MIN)
		other->number = type__normalize(type, other->number);
}

static void take_as_signed(struct expr *operand, enum untyped least)
{
	if (operand->op != EXPR_ARGUMENT || operand->type->untyped < least)
		return;
	operand->is_signed = true;
	operand->is_widened = operand->type->untyped != UNTYPED_WIDE_RESULT;
}

/* Takes @operand for signed if that can change how it compares with @other. */
static void fit_untyped(struct expr *operand, enum expr_op op, const struct expr *other)
{
	const bool is_equality = op == EXPR_EQUAL || op == EXPR_UNEQUAL;
	const bool is_constant = other->op == EXPR_NUMBER;

	if (is_constant && (other->number ? other->is_signed && (int64_t)other->number < 0
					  : op == EXPR_LESS || op == EXPR_AT_LEAST))
		take_as_signed(operand, UNTYPED_ARGUMENT);
	else if (is_constant ? !is_equality && other->number <= INT32_MAX : other->is_signed)
		take_as_signed(operand, UNTYPED_RESULT);
}

/* `RESULT < 0` asks for failures, even if the result is a pointer or has no known type. */
static void test_for_failure(struct expr *test, const struct expr *left, struct expr *right)
{
	const struct type *type = argument_type(left);

	if (!type || type->is_signed || right->op != EXPR_NUMBER || right->number ||
	    (test->op != EXPR_LESS && test->op != EXPR_AT_LEAST))
		return;
	if (type->may_be_errno) {
		test->op = opposite(test->op);
		right->number = (uint64_t)-ERRNO_LIMIT;
	} else if (type->is_hex) {
		test->is_signed = true;
	}
}

static struct error *check_strings(enum expr_op op, const struct expr *left,
				   const struct expr *right)
{
	const bool is_glob = op == EXPR_MATCHES || op == EXPR_MISMATCHES;
	const struct expr *number = left->domain == EXPR_STRINGS ? right : left;

	if (is_glob && right->op != EXPR_STRING)
		return error__new(ERROR_SPEC, "~ takes a glob in quotes on its right.");
	if (number->domain != EXPR_STRINGS && !(has_notation(left) && right->op == EXPR_STRING))
		return error__new(ERROR_SPEC, "a string is compared with %s, a number. %s",
				  number->text ?: "a constant",
				  argument_type(number)
					  ? "If that points to text, write it as NAME:string."
					  : "For the address of a string, write NAME:x64.");
	if (!is_glob && op != EXPR_EQUAL && op != EXPR_UNEQUAL)
		return error__new(ERROR_SPEC, "strings take only ==, !=, ~ and !~.");
	return NULL;
}

static struct error *bind_comparison(const struct binder *binder, enum expr_op op, struct expr left,
				     struct expr right, const struct expr **ret)
{
	struct expr test = { .op = op };

	*ret = &never;
	if (left.op == EXPR_NEVER || right.op == EXPR_NEVER)
		return NULL;
	if (left.op == EXPR_STRING && has_notation(&right) &&
	    (op == EXPR_EQUAL || op == EXPR_UNEQUAL))
		return bind_comparison(binder, op, right, left, ret);
	if ((is_address(&left) && right.op != EXPR_STRING) || is_address(&right))
		return error__new(
			ERROR_SPEC,
			"an address is compared with its text, as in daddr == \"10.0.0.1\" or daddr ~ \"10.*\".");
	fit_constant(&test, &left, &right);
	fit_constant(&test, &right, &left);
	fit_untyped(&left, op, &right);
	fit_untyped(&right, mirrored(op), &left);
	test.domain = MAX(left.domain, right.domain);
	test.is_signed = left.is_signed || right.is_signed;
	if (test.domain == EXPR_STRINGS || op == EXPR_MATCHES || op == EXPR_MISMATCHES)
		TRY(check_strings(op, &left, &right));
	test_for_failure(&test, &left, &right);
	test.left = keep(binder, left);
	test.right = keep(binder, right);
	*ret = keep(binder, test);
	return NULL;
}

static struct error *bind_test(const struct binder *binder, const struct expr *parsed,
			       bool is_negated, const struct expr **ret)
{
	struct expr node = { .op = parsed->op }, left, right = { EXPR_NUMBER };

	if (parsed->op == EXPR_NOT)
		return bind_test(binder, parsed->left, !is_negated, ret);
	if (parsed->op >= EXPR_NAME) {
		/* An operand alone holds if it is not 0, or not empty. */
		TRY(bind_operand(binder, parsed, &left));
		if (left.domain == EXPR_STRINGS)
			right = (struct expr){ EXPR_STRING, EXPR_STRINGS, .text = "" };
		return bind_comparison(binder, is_negated ? EXPR_EQUAL : EXPR_UNEQUAL, left, right,
				       ret);
	}
	node.op = is_negated ? opposite(parsed->op) : parsed->op;
	if (parsed->op != EXPR_AND && parsed->op != EXPR_OR) {
		TRY(bind_operand(binder, parsed->left, &left));
		TRY(bind_operand(binder, parsed->right, &right));
		return bind_comparison(binder, node.op, left, right, ret);
	}
	TRY(bind_test(binder, parsed->left, is_negated, &node.left));
	TRY(bind_test(binder, parsed->right, is_negated, &node.right));
	*ret = keep(binder, node);
	return NULL;
}

/* Returns what resolving found wrong with @text, or NULL if it never tried. */
static const char *find_problem(const struct plan *plan, const char *text)
{
	ptr_array_for_each (const struct event, event, plan->events) {
		const struct argument *argument = find_expression(event, text);

		if (argument && argument->problem)
			return argument->problem;
	}
	return NULL;
}

static error_result struct error *unknown_name(const struct plan *plan,
					       const struct query_options *options,
					       const char *name, const char *option)
{
	const enum usage usage = strcmp(option, "--by") ? IN_CONDITION : AS_KEY;
	const char *problem = find_problem(plan, name);
	struct error *err;
	autofree(suggestions) suggestions = suggestions__new(name);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *list = NULL;

	ptr_array_for_each (const struct event, event, plan->events) {
		for (size_t i = 0; i < event__printed_count(event); i++) {
			char *known = (char *)event->arguments[i].name;

			suggestions__offer(suggestions, known);
			if (names->len < 20 &&
			    !g_ptr_array_find_with_equal_func(names, known, g_str_equal, NULL))
				g_ptr_array_add(names, known);
		}
	}
	for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++) {
		if (!(builtins[i].usages & usage) || builtins[i].bound.op == EXPR_DURATION)
			continue;
		suggestions__offer(suggestions, builtins[i].name);
		g_ptr_array_add(names, (char *)builtins[i].name);
	}
	g_ptr_array_add(names, NULL);
	list = g_strjoinv(", ", (char **)names->pdata);
	err = suggestions__hint(
		suggestions,
		error__new(ERROR_SPEC, "%s: no event has an argument '%s'.", option, name));
	if (problem)
		return error__hint(err, "%s\nThese can be used too: %s.", problem, list);
	if (options->source)
		return error__hint(err, "It was not recorded in %s. Use one of: %s.",
				   options->source, list);
	return error__hint(err,
			   "Add it to a definition, as in -a 'FUNCTION %s', or use one of: %s.",
			   name, list);
}

static const struct expr *find_unknown(const struct expr *node, GHashTable *known)
{
	if (!node || g_hash_table_contains(known, node) ||
	    (node->op >= EXPR_NUMBER && node->op <= EXPR_STRING))
		return NULL;
	if (node->op >= EXPR_NAME && !expr__is_arithmetic(node))
		return node;
	return find_unknown(node->left, known) ?: find_unknown(node->right, known);
}

static bool names_result(const struct expr *node)
{
	return node && (node->op == EXPR_RESULT ||
			(node->op == EXPR_NAME && !strcmp(node->text, "retval")) ||
			names_result(node->left) || names_result(node->right));
}

static bool can_hold(const struct expr *test)
{
	if (test->op == EXPR_AND)
		return can_hold(test->left) && can_hold(test->right);
	if (test->op == EXPR_OR)
		return can_hold(test->left) || can_hold(test->right);
	return test->op != EXPR_NEVER;
}

static bool follows_call(const struct query_options *options, const struct event *event,
			 const struct expr *condition)
{
	if (!options->is_graph || !expr__has(condition, EXPR_NEVER))
		return false;
	if (event__is_callee(event))
		return !names_result(options->condition);
	if (!event->is_paired)
		return event->line;
	/* Naming one of the callees, as to see its arguments, must not hide it. */
	return options->has_callees && !event->is_internal && !can_hold(condition) &&
	       !names_result(options->condition);
}

static struct error *bind_condition(struct arena *arena, const struct query_options *options,
				    const struct plan *plan, struct event_query *events)
{
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	const struct expr *parsed = options->condition, *unknown;
	struct error *err, *misfit = NULL;
	bool fits = false;

	ptr_array_for_each (const struct event, event, plan->events) {
		struct event_query *own = &events[event->index];

		err = bind_test(&(struct binder){ arena, event, known, IN_CONDITION }, parsed,
				false, &own->condition);
		if (err)
			err = error__prefix(err, "--if: in %s, ", event->name);
		/* Among the functions of a glob, a name may have any type. */
		if (err && !event->from_glob)
			return err;
		misfit = arena__own(arena, error__free, err) ?: misfit;
		own->condition = err ? &never : own->condition;
		fits |= !event->is_internal && own->condition->op != EXPR_NEVER;
		own->follows_call = follows_call(options, event, own->condition);
		if (own->follows_call || own->starts)
			own->condition = NULL;
	}
	if (misfit && !fits)
		return error__copy(misfit);
	unknown = plan->events->len ? find_unknown(parsed, known) : NULL;
	if (!unknown)
		return NULL;
	if (find_builtin(unknown->source, IN_CONDITION).op == EXPR_DURATION)
		return error__new(
			ERROR_SPEC,
			"--if: no event is timed, so none has a duration. Probe FUNCTION%%return, or add --until.");
	err = unknown_name(plan, options, unknown->source, "--if");
	return unknown->op == EXPR_NAME
		       ? error__hint(err, "If it is a string, put it in double quotes.")
		       : err;
}

/* Globs may bring in events that are only counted. */
static struct error *check_timed(const struct query_options *options, const struct plan *plan,
				 const struct query *query)
{
	const struct event *untimed = NULL;
	bool has_timed = false;

	ptr_array_for_each (const struct event, event, plan->events) {
		if (event->is_internal || !query->is_selected[event->index])
			continue;
		has_timed |= event->is_paired;
		if (!event->is_paired && (!untimed || untimed->from_glob))
			untimed = event;
	}
	if (!untimed || (has_timed && (untimed->from_glob || options->source)))
		return NULL;
	return error__new(
		ERROR_SPEC,
		"%s:%s is a moment, and has no duration.\n"
		"Say where it ends with --until POINT, and with --key if that is in another thread.",
		untimed->group, untimed->name);
}

static struct error *bind_value(struct arena *arena, const struct query_options *options,
				const struct plan *plan, struct query *query,
				struct event_query *events)
{
	const char *option = options->has_buckets ? "--hist" : "--sum";
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	const struct expr *unknown;

	query->adds_durations = options->value->op == EXPR_DURATION;
	ptr_array_for_each (const struct event, event, plan->events) {
		const struct binder binder = { arena, event, known, IN_CONDITION };
		struct expr value;
		struct error *err = bind_operand(&binder, options->value, &value);

		if (!err && (value.domain != EXPR_INTEGERS || is_address(&value)))
			err = error__new(
				ERROR_SPEC,
				"%s is not an integer. To count each of its values, use --count --by.",
				options->value->source);
		if (err)
			return error__prefix(err, "%s: in %s, ", option, event->name);
		take_as_signed(&value, UNTYPED_RESULT);
		if (value.op != EXPR_NEVER && !events[event->index].starts)
			events[event->index].value = keep(&binder, value);
	}
	if (query->adds_durations)
		return check_timed(options, plan, query);
	unknown = plan->events->len ? find_unknown(options->value, known) : NULL;
	return unknown ? unknown_name(plan, options, unknown->source, option) : NULL;
}

static bool is_stack(const char *key)
{
	return find_builtin(key, AS_KEY).op == EXPR_STACK;
}

static bool has_stack_key(const struct query_options *options)
{
	ptr_array_for_each (const char, name, options->keys)
		if (is_stack(name))
			return true;
	return false;
}

/* Whether @node, bound or not, has a built-in that @is_wanted. */
static bool names_builtin(const struct expr *node, bool (*is_wanted)(enum expr_op op))
{
	return node &&
	       (is_wanted(node->op == EXPR_NAME ? find_builtin(node->text, IN_CONDITION).op
						: node->op) ||
		names_builtin(node->left, is_wanted) || names_builtin(node->right, is_wanted));
}

static bool is_duration(enum expr_op op)
{
	return op == EXPR_DURATION;
}

static bool is_task_info(enum expr_op op)
{
	return op == EXPR_UID || op == EXPR_PPID || op == EXPR_CGROUP;
}

bool query_options__name_duration(const struct query_options *options)
{
	return names_builtin(options->condition, is_duration) ||
	       (options->value && options->value->op != EXPR_DURATION &&
		names_builtin(options->value, is_duration));
}

bool query_options__name_task_info(const struct query_options *options)
{
	autofree(arena) arena = arena__new();

	ptr_array_for_each (const char, text, options->keys) {
		struct arg_spec key = { 0 };

		error__free(query_key__parse(arena, text, &key));
		if (names_builtin(key.expr, is_task_info))
			return true;
	}
	return names_builtin(options->condition, is_task_info) ||
	       names_builtin(options->value, is_task_info);
}

bool query_options__need_stacks(const struct query_options *options)
{
	return options->stacks || has_stack_key(options);
}

bool query_options__need_hits(const struct query_options *options)
{
	return !options->is_aggregated || query_options__need_stacks(options);
}

/* A string argument is wider than comm, and comm than a number or a cgroup's ID. */
static int width_rank(const struct expr *key)
{
	return (key->op != EXPR_NEVER) + (key->domain == EXPR_STRINGS && key->op != EXPR_CGROUP) *
						 (key->op == EXPR_COMM ? 1 : 2);
}

static struct error *bind_key(const struct binder *binder, const char *text, struct expr *ret)
{
	struct arg_spec key;

	*ret = find_value(binder->event, text, AS_KEY);
	if (ret->op != EXPR_NEVER || query__is_builtin(text))
		return NULL;
	TRY(query_key__parse(binder->arena, text, &key));
	if (key.is_implied || !expr__is_arithmetic(key.expr))
		return NULL;
	TRY(bind_arithmetic(binder, key.expr, ret));
	return ret->op == EXPR_NUMBER ? error__new(ERROR_SPEC, "--by: %s is a constant.", text)
				      : NULL;
}

static struct error *bind_keys(struct arena *arena, const struct query_options *options,
			       const struct plan *plan, struct query *query,
			       struct event_query *events)
{
	const size_t count = options->keys->len + (options->stacks && !has_stack_key(options));
	struct query_key *keys = arena__make(arena, struct query_key, count);
	struct expr *bound = arena__make(arena, struct expr, count * plan->events->len);
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);

	for (size_t k = 0; k < count; k++) {
		const char *name = k < options->keys->len ? options->keys->pdata[k] : "stack";

		keys[k] = (struct query_key){ name, is_stack(name), &never };
		for (size_t i = 0; i < plan->events->len; i++) {
			struct expr *key = &bound[i * count + k];

			TRY(bind_key(&(struct binder){ arena, plan->events->pdata[i], known,
						       IN_CONDITION | AS_KEY },
				     name, key));
			if (width_rank(key) > width_rank(keys[k].widest))
				keys[k].widest = key;
			events[i].keys = &bound[i * count];
		}
		if (keys[k].widest == &never && find_builtin(name, AS_KEY).op == EXPR_NEVER)
			return unknown_name(plan, options, name, "--by");
	}
	query->keys = keys;
	query->key_count = count;
	return NULL;
}

static struct error *bind_span_key(struct arena *arena, const struct event *event, const char *text,
				   struct expr *ret)
{
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	const struct argument *fetched = find_expression(event, text);
	struct error *err;

	TRY(bind_key(&(struct binder){ arena, event, known, AS_KEY }, text, ret));
	if (ret->type)
		return NULL;
	err = error__new(
		ERROR_SPEC,
		"--key: %s has no value '%s'. Write START=END if the two ends name it differently.",
		event->name, text);
	return fetched && fetched->problem ? error__hint(err, "%s", fetched->problem) : err;
}

static bool is_user_address(const struct event *event, const struct expr *key)
{
	return event->target && event->target->kind == TARGET_BINARY &&
	       (key->type->kind == TYPE_POINTER || key->type->is_hex);
}

static struct event_query *span_bound(struct arena *arena, struct event_query *event)
{
	event->starts = event->starts ?: arena__ptr_array(arena);
	event->ends = event->ends ?: arena__ptr_array(arena);
	return event;
}

static struct error *bind_span(struct arena *arena, const struct span *span,
			       struct event_query *events)
{
	const size_t count = g_strv_length((char **)span->start_keys);
	struct expr *starts = arena__make(arena, struct expr, 2 * count), *ends = starts + count;
	struct span_query *bound = arena__struct(arena, span_query, span, starts, ends, count);
	GPtrArray *begun = span_bound(arena, &events[span->start->index])->starts;

	for (size_t i = 0; i < count; i++) {
		TRY(bind_span_key(arena, span->start, span->start_keys[i], &starts[i]));
		TRY(bind_span_key(arena, span->end, span->end_keys[i], &ends[i]));
		g_assert(starts[i].type && ends[i].type);
		if (type__is_scalar(starts[i].type) != type__is_scalar(ends[i].type))
			return error__new(
				ERROR_SPEC,
				"--key: %s of %s can never equal %s of %s, since only one is a number.",
				span->start_keys[i], span->start->name, span->end_keys[i],
				span->end->name);
		bound->is_per_process |= is_user_address(span->start, &starts[i]) &&
					 is_user_address(span->end, &ends[i]);
	}
	g_ptr_array_add(span_bound(arena, &events[span->end->index])->ends, bound);
	/* The spans from one start to several ends begin as one. */
	if (!begun->len ||
	    ((const struct span_query *)begun->pdata[begun->len - 1])->span->event != span->event)
		g_ptr_array_add(begun, bound);
	return NULL;
}

static bool event__matches(const struct event *event, const char *glob)
{
	g_autofree char *name = g_strdup_printf("%s:%s", event->group, event->name);

	return !event->was_left_out && glob__match(glob, strchr(glob, ':') ? name : event->name);
}

/* An entry event, its exit event and the paired event that is made of them go together. */
static struct error *select_events(const struct query_options *options, const struct plan *plan,
				   bool *is_selected)
{
	const bool takes_all = !options->selection || !options->selection->len;

	for (size_t i = 0; !takes_all && i < options->selection->len; i++) {
		const char *glob = options->selection->pdata[i];
		bool has_match = false;

		ptr_array_for_each (const struct event, event, plan->events)
			if (event__matches(event, glob))
				has_match = is_selected[(event->paired ?: event)->index] = true;
		if (!has_match)
			return error__new(ERROR_NOT_FOUND,
					  "No event in %s matches '%s'. --count lists them.",
					  options->source, glob);
	}
	ptr_array_for_each (const struct event, event, plan->events)
		is_selected[event->index] =
			takes_all || is_selected[(event->paired ?: event)->index];
	array_for_each (const struct span, span, plan->spans)
		if (is_selected[span->event->index])
			is_selected[span->start->index] = is_selected[span->end->index] = true;
	return NULL;
}

static bool needs_task_info(const struct query *query)
{
	for (size_t i = 0; i < query->event_count; i++) {
		if (names_builtin(query->events[i].condition, is_task_info) ||
		    names_builtin(query->events[i].value, is_task_info))
			return true;
		for (size_t k = 0; k < query->key_count; k++)
			if (names_builtin(&query->events[i].keys[k], is_task_info))
				return true;
	}
	return false;
}

struct error *query__new(struct arena *arena, const struct query_options *options,
			 const struct plan *plan, const struct query **ret)
{
	struct event_query *events = arena__make(arena, struct event_query, plan->events->len);
	bool *is_selected = arena__make(arena, bool, plan->events->len);
	struct query query = {
		.event_count = plan->events->len,
		.has_condition = options->condition,
		.has_value = options->value,
		.has_buckets = options->has_buckets,
		.has_intervals = options->has_intervals,
		.has_callees = options->has_callees,
		.needs_stacks = query_options__need_stacks(options),
		.needs_hits = query_options__need_hits(options) || plan->spans->len,
		.events = events,
		.is_selected = is_selected,
	};

	TRY(select_events(options, plan, is_selected));
	array_for_each (const struct span, span, plan->spans)
		TRY(bind_span(arena, span, events));
	TRY(bind_keys(arena, options, plan, &query, events));
	if (options->condition)
		TRY(bind_condition(arena, options, plan, events));
	if (options->value)
		TRY(bind_value(arena, options, plan, &query, events));
	query.needs_task_info = needs_task_info(&query);
	*ret = arena__copy(arena, &query, sizeof(query));
	return NULL;
}
