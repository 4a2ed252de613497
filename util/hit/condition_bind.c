/* Gives the names in --if their meaning in an event, and each comparison its kind. */
#include <string.h>

#include "util/base/array.h"
#include "util/base/errno_name.h"
#include "util/hit/condition.h"
#include "util/hit/totals.h"

struct binder {
	struct arena *arena;
	const struct event *event;
	GHashTable *known; /* takes each CONDITION_NAME node that has a meaning, unless NULL */
};

static const struct condition never = { .op = CONDITION_NEVER };

static const struct condition *keep(const struct binder *binder, struct condition node)
{
	return arena__copy(binder->arena, &node, sizeof(node));
}

static const struct type *type_of(const struct binder *binder, const struct condition *operand)
{
	return operand->op == CONDITION_ARGUMENT ? binder->event->arguments[operand->number].type
						 : NULL;
}

static bool find_enumerator(const struct event *event, const char *name, struct condition *ret)
{
	for (size_t i = 0; i < event->argument_count; i++) {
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

static struct condition find_constant(const struct event *event, const struct condition *name)
{
	struct condition node = { .op = CONDITION_NUMBER };

	if (!find_enumerator(event, name->text, &node)) {
		node.number = strcmp(name->text, "true") == 0 ? 1 : errno__from_name(name->text);
		if (!node.number && strcmp(name->text, "false") != 0 &&
		    strcmp(name->text, "NULL") != 0)
			return never;
	}
	node.is_signed |= name->is_signed;
	node.number = name->is_signed ? -node.number : node.number;
	return node;
}

static bool is_string(const struct type *type)
{
	return type->kind == TYPE_STRING;
}

static struct error *bind_name(const struct binder *binder, const struct condition *name,
			       struct condition *ret)
{
	static const enum condition_op ops[] = {
		[KEY_ARGUMENT] = CONDITION_ARGUMENT, [KEY_COMM] = CONDITION_COMM,
		[KEY_PID] = CONDITION_PID,	     [KEY_TID] = CONDITION_TID,
		[KEY_CPU] = CONDITION_CPU,
	};
	const struct key key = key__find(binder->event, name->text);

	if (key.type && !type__is_scalar(key.type) && !is_string(key.type) &&
	    binder->event->from_glob &&
	    g_str_has_prefix(name->text + (*name->text == '$'), "retval")) {
		/* Among many functions, one that returns a struct is no reason to give up. */
		*ret = never;
		if (binder->known)
			g_hash_table_add(binder->known, (void *)name);
		return NULL;
	}
	if (key.type && !type__is_scalar(key.type) && !is_string(key.type))
		return error__new(
			ERROR_SPEC,
			"'%s' is an array or a struct. Fetch a member of it, or cast it to :string.",
			name->text);
	if (key.type)
		*ret = (struct condition){ ops[key.kind],
					   is_string(key.type)		  ? CONDITION_STRINGS
					   : key.type->kind == TYPE_FLOAT ? CONDITION_REALS
									  : CONDITION_INTEGERS,
					   key.type->is_signed, key.argument };
	else if (strcmp(name->text, "duration") == 0 && binder->event->is_paired)
		*ret = (struct condition){ .op = CONDITION_DURATION };
	else
		*ret = find_constant(binder->event, name);
	if (name->is_signed && ret->op != CONDITION_NUMBER && ret->op != CONDITION_NEVER)
		return error__new(ERROR_SPEC, "'%s' cannot take a minus; only a constant can.",
				  name->text);
	if (binder->known && ret->op != CONDITION_NEVER)
		g_hash_table_add(binder->known, (void *)name);
	ret->text = name->text;
	return NULL;
}

/* An operand with a name that the event lacks is CONDITION_NEVER. */
static struct error *bind_operand(const struct binder *binder, const struct condition *parsed,
				  struct condition *ret)
{
	struct condition left, right;

	*ret = *parsed;
	switch (parsed->op) {
	case CONDITION_NAME:
		return bind_name(binder, parsed, ret);
	case CONDITION_NUMBER:
		return NULL;
	case CONDITION_REAL:
	case CONDITION_STRING:
		ret->domain = parsed->op == CONDITION_REAL ? CONDITION_REALS : CONDITION_STRINGS;
		return NULL;
	case CONDITION_MASK:
		TRY(bind_operand(binder, parsed->left, &left));
		TRY(bind_operand(binder, parsed->right, &right));
		if (left.domain != CONDITION_INTEGERS || right.domain != CONDITION_INTEGERS)
			return error__new(ERROR_SPEC, "& takes only integers.");
		*ret = (struct condition){ CONDITION_MASK,
					   .is_signed = left.is_signed && right.is_signed,
					   .left = keep(binder, left),
					   .right = keep(binder, right) };
		if (left.op == CONDITION_NEVER || right.op == CONDITION_NEVER)
			*ret = never;
		return NULL;
	default:
		return error__new(
			ERROR_SPEC,
			"a test stands where a value is needed. To negate a comparison, write !(A == B).");
	}
}

static enum condition_op opposite(enum condition_op op)
{
	static const enum condition_op pairs[][2] = {
		{ CONDITION_AND, CONDITION_OR },
		{ CONDITION_EQUAL, CONDITION_UNEQUAL },
		{ CONDITION_LESS, CONDITION_AT_LEAST },
		{ CONDITION_GREATER, CONDITION_AT_MOST },
		{ CONDITION_MATCHES, CONDITION_MISMATCHES },
	};
	size_t i = 0;

	while (pairs[i][0] != op && pairs[i][1] != op)
		i++;
	return pairs[i][pairs[i][0] == op];
}

/* Makes a constant @other mean what its writer did when it stands against @operand. */
static void fit_constant(const struct binder *binder, struct condition *test,
			 const struct condition *operand, struct condition *other)
{
	const struct type *type = type_of(binder, operand);
	const bool is_equality = test->op == CONDITION_EQUAL || test->op == CONDITION_UNEQUAL;

	if (!type)
		return;
	if (other->op == CONDITION_STRING && type->kind == TYPE_CHAR && strlen(other->text) == 1)
		*other = (struct condition){ CONDITION_NUMBER, .is_signed = type->is_signed,
					     .number =
						     type__normalize(type, (uint8_t)*other->text) };
	/* The float nearest to 0.1 is not the double nearest to it. */
	if (other->op == CONDITION_REAL && type->kind == TYPE_FLOAT && type->size == sizeof(float))
		other->real = (float)other->real;
	/* An unsigned int equals -1 as it does in C. */
	if (other->op == CONDITION_NUMBER && other->is_signed && is_equality &&
	    operand->domain == CONDITION_INTEGERS && !type->is_signed &&
	    type->size == sizeof(uint32_t) && (int64_t)other->number >= INT32_MIN)
		other->number = type__normalize(type, other->number);
}

/* `RESULT < 0` asks for failures, even if the result is a pointer or has no known type. */
static void test_for_failure(const struct binder *binder, struct condition *test,
			     const struct condition *left, struct condition *right)
{
	const struct type *type = type_of(binder, left);

	if (!type || type->is_signed || right->op != CONDITION_NUMBER || right->number ||
	    (test->op != CONDITION_LESS && test->op != CONDITION_AT_LEAST))
		return;
	if (type->may_be_errno) {
		test->op = opposite(test->op);
		right->number = (uint64_t)-ERRNO_LIMIT;
	} else if (type->is_hex) {
		test->is_signed = true;
	}
}

static struct error *check_strings(enum condition_op op, const struct condition *left,
				   const struct condition *right)
{
	const bool is_glob = op == CONDITION_MATCHES || op == CONDITION_MISMATCHES;
	const struct condition *number = left->domain == CONDITION_STRINGS ? right : left;

	if (is_glob && right->op != CONDITION_STRING)
		return error__new(ERROR_SPEC, "~ takes a glob in quotes on its right.");
	if (number->domain != CONDITION_STRINGS)
		return error__new(
			ERROR_SPEC,
			"a string is compared with %s, a number. A definition fetches a string as NAME:string.",
			number->text ?: "a constant");
	if (!is_glob && op != CONDITION_EQUAL && op != CONDITION_UNEQUAL)
		return error__new(ERROR_SPEC, "strings take only ==, !=, ~ and !~.");
	return NULL;
}

static struct error *bind_comparison(const struct binder *binder, enum condition_op op,
				     struct condition left, struct condition right,
				     const struct condition **ret)
{
	struct condition test = { .op = op };

	*ret = &never;
	if (left.op == CONDITION_NEVER || right.op == CONDITION_NEVER)
		return NULL;
	fit_constant(binder, &test, &left, &right);
	fit_constant(binder, &test, &right, &left);
	test.domain = MAX(left.domain, right.domain);
	test.is_signed = left.is_signed || right.is_signed;
	if (test.domain == CONDITION_STRINGS || op == CONDITION_MATCHES ||
	    op == CONDITION_MISMATCHES)
		TRY(check_strings(op, &left, &right));
	test_for_failure(binder, &test, &left, &right);
	test.left = keep(binder, left);
	test.right = keep(binder, right);
	*ret = keep(binder, test);
	return NULL;
}

static struct error *bind_test(const struct binder *binder, const struct condition *parsed,
			       bool is_negated, const struct condition **ret)
{
	struct condition node = { .op = parsed->op }, left, right = { CONDITION_NUMBER };

	if (parsed->op == CONDITION_NOT)
		return bind_test(binder, parsed->left, !is_negated, ret);
	if (parsed->op >= CONDITION_NAME) {
		/* An operand alone holds if it is not 0, or not empty. */
		TRY(bind_operand(binder, parsed, &left));
		if (left.domain == CONDITION_STRINGS)
			right = (struct condition){ CONDITION_STRING, CONDITION_STRINGS,
						    .text = "" };
		return bind_comparison(binder, is_negated ? CONDITION_EQUAL : CONDITION_UNEQUAL,
				       left, right, ret);
	}
	node.op = is_negated ? opposite(parsed->op) : parsed->op;
	if (parsed->op != CONDITION_AND && parsed->op != CONDITION_OR) {
		TRY(bind_operand(binder, parsed->left, &left));
		TRY(bind_operand(binder, parsed->right, &right));
		return bind_comparison(binder, node.op, left, right, ret);
	}
	TRY(bind_test(binder, parsed->left, is_negated, &node.left));
	TRY(bind_test(binder, parsed->right, is_negated, &node.right));
	*ret = keep(binder, node);
	return NULL;
}

static struct error *bind_event(const struct binder *binder, const struct condition *parsed,
				const struct condition **ret)
{
	struct error *err = bind_test(binder, parsed, false, ret);

	return err ? error__prefix(err, "--if: in %s, ", binder->event->name) : NULL;
}

struct error *condition__bind(struct arena *arena, const struct condition *parsed,
			      const struct event *event, const struct condition **ret)
{
	return bind_event(&(struct binder){ arena, event, NULL }, parsed, ret);
}

static const struct condition *find_unknown(const struct condition *node, GHashTable *known)
{
	if (!node || node->op == CONDITION_NAME)
		return node && !g_hash_table_contains(known, node) ? node : NULL;
	return find_unknown(node->left, known) ?: find_unknown(node->right, known);
}

struct error *condition__check(const struct condition *parsed, const struct plan *plan)
{
	static const char *const others[] = { "comm", "pid", "tid", "cpu", NULL };
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	const struct condition *node;

	ptr_array_for_each (const struct event, event, plan->events) {
		autofree(arena) arena = arena__new();

		TRY(bind_event(&(struct binder){ arena, event, known }, parsed, &node));
	}
	node = plan->events->len ? find_unknown(parsed, known) : NULL;
	if (!node)
		return NULL;
	if (strcmp(node->text, "duration") == 0)
		return error__new(
			ERROR_SPEC,
			"--if: no event is timed, so none has a duration. Add --latency or --graph.");
	return error__hint(key__unknown(plan, "--if", node->text, others),
			   "If it is a string, put it in double quotes.");
}
