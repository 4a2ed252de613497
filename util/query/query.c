/* Gives the names in --if their meaning in an event, and each comparison its kind. */
#include <string.h>

#include "util/base/array.h"
#include "util/base/errno_name.h"
#include "util/hit/aggregate.h"
#include "util/hit/condition.h"

struct binder {
	struct arena *arena;
	const struct event *event;
	GHashTable *known; /* takes each EXPR_NAME node that has a meaning, unless NULL */
};

static const struct expr never = { .op = EXPR_NEVER };

static const struct expr *keep(const struct binder *binder, struct expr node)
{
	return arena__copy(binder->arena, &node, sizeof(node));
}

static const struct type *type_of(const struct binder *binder, const struct expr *operand)
{
	return operand->op == EXPR_ARGUMENT ? binder->event->arguments[operand->number].type : NULL;
}

static bool find_enumerator(const struct event *event, const char *name, struct expr *ret)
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

static struct expr find_constant(const struct event *event, const struct expr *name)
{
	struct expr node = { .op = EXPR_NUMBER };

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

static struct error *bind_name(const struct binder *binder, const struct expr *name,
			       struct expr *ret)
{
	static const enum expr_op ops[] = {
		[KEY_ARGUMENT] = EXPR_ARGUMENT, [KEY_COMM] = EXPR_COMM, [KEY_PID] = EXPR_PID,
		[KEY_TID] = EXPR_TID,		[KEY_CPU] = EXPR_CPU,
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
		*ret = (struct expr){ ops[key.kind],
				      is_string(key.type)	     ? EXPR_STRINGS
				      : key.type->kind == TYPE_FLOAT ? EXPR_REALS
								     : EXPR_INTEGERS,
				      key.type->is_signed, key.argument };
	else if (strcmp(name->text, "duration") == 0 && binder->event->is_paired)
		*ret = (struct expr){ .op = EXPR_DURATION };
	else
		*ret = find_constant(binder->event, name);
	if (name->is_signed && ret->op != EXPR_NUMBER && ret->op != EXPR_NEVER)
		return error__new(ERROR_SPEC, "'%s' cannot take a minus; only a constant can.",
				  name->text);
	if (binder->known && ret->op != EXPR_NEVER)
		g_hash_table_add(binder->known, (void *)name);
	ret->text = name->text;
	return NULL;
}

/* An operand with a name that the event lacks is EXPR_NEVER. */
static struct error *bind_operand(const struct binder *binder, const struct expr *parsed,
				  struct expr *ret)
{
	struct expr left, right;

	*ret = *parsed;
	switch (parsed->op) {
	case EXPR_NAME:
		return bind_name(binder, parsed, ret);
	case EXPR_NUMBER:
		return NULL;
	case EXPR_REAL:
	case EXPR_STRING:
		ret->domain = parsed->op == EXPR_REAL ? EXPR_REALS : EXPR_STRINGS;
		return NULL;
	case EXPR_MASK:
		TRY(bind_operand(binder, parsed->left, &left));
		TRY(bind_operand(binder, parsed->right, &right));
		if (left.domain != EXPR_INTEGERS || right.domain != EXPR_INTEGERS)
			return error__new(ERROR_SPEC, "& takes only integers.");
		*ret = (struct expr){ EXPR_MASK, .is_signed = left.is_signed && right.is_signed,
				      .left = keep(binder, left), .right = keep(binder, right) };
		if (left.op == EXPR_NEVER || right.op == EXPR_NEVER)
			*ret = never;
		return NULL;
	default:
		return error__new(
			ERROR_SPEC,
			"a test stands where a value is needed. To negate a comparison, write !(A == B).");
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

/* Makes a constant @other mean what its writer did when it stands against @operand. */
static void fit_constant(const struct binder *binder, struct expr *test, const struct expr *operand,
			 struct expr *other)
{
	const struct type *type = type_of(binder, operand);
	const bool is_equality = test->op == EXPR_EQUAL || test->op == EXPR_UNEQUAL;

	if (!type)
		return;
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

/* `RESULT < 0` asks for failures, even if the result is a pointer or has no known type. */
static void test_for_failure(const struct binder *binder, struct expr *test,
			     const struct expr *left, struct expr *right)
{
	const struct type *type = type_of(binder, left);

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
	if (number->domain != EXPR_STRINGS)
		return error__new(
			ERROR_SPEC,
			"a string is compared with %s, a number. A definition fetches a string as NAME:string.",
			number->text ?: "a constant");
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
	fit_constant(binder, &test, &left, &right);
	fit_constant(binder, &test, &right, &left);
	test.domain = MAX(left.domain, right.domain);
	test.is_signed = left.is_signed || right.is_signed;
	if (test.domain == EXPR_STRINGS || op == EXPR_MATCHES || op == EXPR_MISMATCHES)
		TRY(check_strings(op, &left, &right));
	test_for_failure(binder, &test, &left, &right);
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

static struct error *bind_event(const struct binder *binder, const struct expr *parsed,
				const struct expr **ret)
{
	struct error *err = bind_test(binder, parsed, false, ret);

	return err ? error__prefix(err, "--if: in %s, ", binder->event->name) : NULL;
}

struct error *condition__bind(struct arena *arena, const struct expr *parsed,
			      const struct event *event, const struct expr **ret)
{
	return bind_event(&(struct binder){ arena, event, NULL }, parsed, ret);
}

static const struct expr *find_unknown(const struct expr *node, GHashTable *known)
{
	if (!node || node->op == EXPR_NAME)
		return node && !g_hash_table_contains(known, node) ? node : NULL;
	return find_unknown(node->left, known) ?: find_unknown(node->right, known);
}

struct error *condition__check(const struct expr *parsed, const struct plan *plan)
{
	static const char *const others[] = { "comm", "pid", "tid", "cpu", NULL };
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	const struct expr *node;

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
