/* Each step moves an object: a member or an index adds to its offset, and a pointer adds a read. */
#include "util/resolve/value/expression.h"

#include <inttypes.h>
#include <string.h>

#include "util/base/suggest.h"
#include "util/plan/arithmetic.h"
#include "util/resolve/value/globals.h"
#include "util/resolve/value/go.h"
#include "util/resolve/value/idiom.h"
#include "util/resolve/value/lookup.h"
#include "util/resolve/value/operators.h"

enum {
	NESTING_LIMIT = 16,
	MOST_NAMES_LISTED = 200
};

void typed_object__dereference(struct resolver *resolver, struct typed_object *object, bool user)
{
	uint64_t offset = object->bit_offset;
	const struct location *pointer = location__narrow(object->location, &offset,
							  resolver->arch->word_size * UINT64_C(8));

	object->type = ctype__inner(&object->type);
	object->bit_size = 0;
	if (pointer->kind == LOCATION_POINTER) {
		object->location = pointer->part;
		object->bit_offset = pointer->bits;
		return;
	}
	object->location = location__memory(resolver->arena,
					    location__read_word(resolver, pointer, offset), user);
	object->bit_offset = 0;
}

static void follow_reference(struct resolver *resolver, struct typed_object *object, bool user)
{
	if (object->type.kind == CTYPE_REFERENCE)
		typed_object__dereference(resolver, object, user);
}

struct typed_object typed_object__of_variable(const struct eval_context *eval,
					      const struct variable *variable)
{
	struct typed_object object = { variable__type(variable), variable__locate(eval, variable),
				       .is_global = variable->is_global };

	if (variable->is_boxed)
		typed_object__dereference(eval->resolver, &object, false);
	follow_reference(eval->resolver, &object, false);
	return object;
}

/*
 * Looks in anonymous members and base classes too, after the struct's own members. Each name that
 * is passed over goes to @names.
 */
static bool find_member(struct resolver *resolver, const struct ctype *type, const char *name,
			int depth, GPtrArray *names, struct ctype_field *ret)
{
	g_autoptr(GArray) fields = ctype__fields(type);

	array_for_each (const struct ctype_field, field, fields) {
		if (!g_strcmp0(field->name, name)) {
			*ret = *field;
			return true;
		}
		if (field->name)
			g_ptr_array_add(names, (void *)field->name);
	}
	array_for_each (struct ctype_field, field, fields) {
		if (field->name || depth > NESTING_LIMIT)
			continue;
		ctype__complete(resolver, &field->type);
		if (!find_member(resolver, &field->type, name, depth + 1, names, ret))
			continue;
		ret->bit_offset += field->bit_offset;
		ret->is_virtual |= field->is_virtual;
		return true;
	}
	return false;
}

/* Adds the nearest of @names to @err, and then all of them after @heading. */
static struct error *hint_names(struct error *err, const char *wanted, const char *heading,
				GPtrArray *names)
{
	autofree(suggestions) suggestions = suggestions__new(wanted);
	const bool is_cut = names->len > MOST_NAMES_LISTED;
	g_autofree char *list = NULL;

	if (!names->len)
		return err;
	ptr_array_for_each (const char, name, names)
		suggestions__offer(suggestions, name);
	g_ptr_array_set_size(names, (int)MIN(names->len, MOST_NAMES_LISTED));
	g_ptr_array_add(names, NULL);
	list = g_strjoinv(", ", (char **)names->pdata);
	err = error__hint(suggestions__hint(suggestions, err), "%s: %s%s", heading, list,
			  is_cut ? ", ..." : "");
	/* Scripts written for perf expect this cause on one line. */
	if (err->kind == ERROR_NOT_FOUND)
		g_strdelimit(err->text, "\n", ' ');
	return err;
}

static struct error *enter_member(struct resolver *resolver, const char *owner, const char *name,
				  struct typed_object *object)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *type_name = NULL;
	struct ctype_field field;

	ctype__complete(resolver, &object->type);
	if (find_member(resolver, &object->type, name, 0, names, &field)) {
		if (field.role >= MEMBER_VARIANT)
			idiom__require_variant(resolver, object, field.type.name);
		object->type = field.type;
		object->bit_offset += field.bit_offset;
		object->bit_size = field.bit_size;
		if (field.is_virtual)
			object->location = location__nowhere(
				resolver->arena,
				"it is in a virtual base class, whose offset varies");
		return NULL;
	}
	if (idiom__of(resolver, object).kind == IDIOM_INTERFACE)
		return error__new(
			ERROR_SPEC,
			"%s is an interface. Say what it holds, as in %s.(*main.TYPE).%s.", owner,
			owner, name);
	type_name = ctype__spell(&object->type);
	if (object->type.is_declaration)
		return error__new(
			ERROR_NOT_FOUND,
			"The debug information only declares %s, the type of %s, and has no one definition of it.\n"
			"Use an offset instead, such as +8(%%di).",
			type_name, owner);
	return hint_names(error__new(ERROR_SPEC, "%s(type:%s) has no member %s.", owner,
				     object->type.name ?: type_name, name),
			  name, "Its members are", names);
}

/* Moves @object on by @index of its own size. */
static void advance(struct resolver *resolver, const struct fetch *index,
		    struct typed_object *object)
{
	struct arena *arena = resolver->arena;
	const struct location *location = object->location;

	if (index->op == FETCH_CONSTANT && index->number == (int32_t)index->number)
		object->bit_offset += (uint64_t)index->number * object->type.size * 8;
	else if (location->kind == LOCATION_MEMORY)
		object->location = location__memory(
			arena,
			fetch__binary(
				arena, FETCH_ADD, location->fetch,
				fetch__binary(arena, FETCH_MULTIPLY, index,
					      fetch__constant(arena, (int64_t)object->type.size))),
			location->user);
	else if (!location__is_nowhere(location))
		object->location = location__nowhere(
			arena, "the array is not in memory, so its index must be a constant");
}

static struct error *enter_element(struct resolver *resolver, const char *owner,
				   const struct fetch *index, bool user,
				   struct typed_object *object)
{
	if (object->type.kind == CTYPE_POINTER) {
		typed_object__dereference(resolver, object, user);
	} else if (object->type.kind != CTYPE_ARRAY) {
		return error__new(ERROR_SPEC, "Semantic error: %s must be a pointer or array.",
				  owner);
	} else if (index->op == FETCH_CONSTANT && object->type.count > 1 &&
		   (uint64_t)index->number >= object->type.count) {
		return error__new(ERROR_SPEC,
				  "%s has %" PRIu64 " elements, so it has none at %" PRId64 ".",
				  owner, object->type.count, index->number);
	} else {
		object->type = ctype__inner(&object->type);
	}
	ctype__complete(resolver, &object->type);
	if (!object->type.size)
		return error__new(
			ERROR_SPEC,
			"%s points to something of unknown size.\nCast the pointer, as in *(int *)POINTER.",
			owner);
	advance(resolver, index, object);
	return NULL;
}

struct expression_walk {
	struct resolver *resolver;
	const char *owner; /* the last name passed */
	bool user;
	bool follows_pointers; /* before a member or an array's index, as Go and Rust do */
};

static bool has_member(struct resolver *resolver, struct ctype type, const char *name)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	struct ctype_field field;

	ctype__complete(resolver, &type);
	return find_member(resolver, &type, name, 0, names, &field);
}

/* Go and Rust look for a member through any pointers, smart ones too. */
static void seek_member(const struct expression_walk *walk, const char *name,
			struct typed_object *object)
{
	for (int depth = 0; walk->follows_pointers && depth < NESTING_LIMIT; depth++) {
		if (object->type.kind == CTYPE_POINTER)
			typed_object__dereference(walk->resolver, object, walk->user);
		else if (has_member(walk->resolver, object->type, name) ||
			 (!strcmp(name, "len") && idiom__of(walk->resolver, object).count) ||
			 !idiom__dereference(walk->resolver, object))
			return;
	}
}

/* @index is that of an EXPR_INDEX. */
static struct error *take_step(struct expression_walk *walk, const struct expr *step,
			       const struct fetch *index, struct typed_object *object)
{
	const bool is_pointer = object->type.kind == CTYPE_POINTER;
	const char *owner = walk->owner;

	if (!object->type.source)
		return error__new(
			ERROR_SPEC,
			"%s has no known type. Cast it, as in ((struct NAME *)%s)->MEMBER or *(int *)%s.",
			owner, owner, owner);
	if (step->op == EXPR_INDEX
		    ? idiom__index(walk->resolver, object, index)
		    : step->op == EXPR_DEREFERENCE && idiom__dereference(walk->resolver, object))
		return NULL;
	if (step->op == EXPR_INDEX && is_pointer && walk->follows_pointers &&
	    ctype__inner(&object->type).kind == CTYPE_ARRAY)
		typed_object__dereference(walk->resolver, object, walk->user);
	if (step->op == EXPR_INDEX || step->op == EXPR_DEREFERENCE) /* *p is p[0]. */
		return enter_element(walk->resolver, owner,
				     index ?: fetch__constant(walk->resolver->arena, 0), walk->user,
				     object);
	if (is_pointer && step->op == EXPR_DOT && !walk->follows_pointers)
		return error__new(ERROR_SPEC, "Semantic error: %s must be referred by '->'",
				  step->text);
	if (object->type.kind == CTYPE_STRUCT && step->op == EXPR_ARROW &&
	    !idiom__dereference(walk->resolver, object))
		return error__new(ERROR_SPEC, "Semantic error: %s must be referred by '.'",
				  step->text);
	if (is_pointer)
		typed_object__dereference(walk->resolver, object, walk->user);
	else if (object->type.kind == CTYPE_ARRAY && step->op == EXPR_ARROW)
		object->type = ctype__inner(&object->type);
	seek_member(walk, step->text, object);
	if (object->type.kind == CTYPE_VOID)
		return error__new(
			ERROR_SPEC,
			"%s is not a data structure nor a union.\nCast it, as in ((struct NAME *)%s)->%s.",
			owner, owner, step->text);
	if (object->type.kind != CTYPE_STRUCT)
		return error__new(ERROR_SPEC, "%s is not a data structure nor a union.", owner);
	walk->owner = step->text;
	if (!strcmp(step->text, "len") && !has_member(walk->resolver, object->type, "len") &&
	    idiom__length(walk->resolver, object))
		return NULL;
	return enter_member(walk->resolver, owner, step->text, object);
}

/* In a C++ method, a member needs no "this->", and hides a global of its name. */
static bool find_in_this(const struct eval_context *eval, const GArray *variables, const char *name,
			 struct typed_object *ret)
{
	const struct variable *this = scope__find(variables, "this");
	struct expression_walk walk = { eval->resolver, "this" };
	struct error *err;
	bool is_member;

	if (!this)
		return false;
	*ret = typed_object__of_variable(eval, this);
	err = take_step(&walk, &(struct expr){ EXPR_ARROW, .text = name }, NULL, ret);
	is_member = !err;
	error__free(err);
	return is_member;
}

/* Finds the static member @name of @class or of one of its bases. */
static bool find_static_member(const struct eval_context *eval, const struct ctype *class,
			       const char *name, int depth, Dwarf_Die *ret)
{
	g_autofree char *qualified = g_strconcat(class->name ?: "?", "::", name, NULL);
	g_autoptr(GArray) fields = ctype__fields(class);
	Dwarf_Die function = eval->srcloc->function, die = class->die;

	if (class->kind != CTYPE_STRUCT)
		return false;
	if (globals__find_constant(&die, name, ret) ||
	    globals__find_in_unit(&function, qualified, ret))
		return true;
	array_for_each (const struct ctype_field, base, fields)
		if (!base->name && depth < NESTING_LIMIT &&
		    find_static_member(eval, &base->type, name, depth + 1, ret))
			return true;
	return false;
}

static bool find_global(const struct eval_context *eval, const char *name, Dwarf_Die *ret)
{
	Dwarf_Die function = eval->srcloc->function, owner;
	struct ctype class = { 0 };

	if (die__language(&function) == LANGUAGE_CXX && die__class(&function, &owner))
		class = ctype__from_die(&owner);
	return find_static_member(eval, &class, name, 0, ret) ||
	       globals__find_variable(eval->resolver, &function, name, ret);
}

struct error *typed_object__of_name(const struct eval_context *eval, const GArray *variables,
				    const char *name, struct typed_object *ret)
{
	const struct variable *variable = scope__find(variables, name);
	g_autoptr(GPtrArray) names = NULL;
	struct variable global = { name, .is_global = true };

	if (!variable && find_in_this(eval, variables, name, ret))
		return NULL;
	if (!variable && eval->srcloc->has_dwarf && find_global(eval, name, &global.die))
		variable = &global;
	if (variable) {
		*ret = typed_object__of_variable(eval, variable);
		return NULL;
	}
	if (!strcmp(name + (*name == '$'), "goroutine") && go__goroutine(eval, ret))
		return NULL;
	if (lookup__undescribed(eval, name, ret) || lookup__constant(eval, name, ret)) {
		ret->is_global = true;
		return NULL;
	}
	names = g_ptr_array_new();
	array_for_each (const struct variable, other, variables)
		g_ptr_array_add(names, (void *)other->name);
	return hint_names(
		error__new(ERROR_NOT_FOUND, "Failed to find '%s' in this function.", name), name,
		"The variables here are", names);
}

static struct error *evaluate_step(const struct expression_scope *scope,
				   struct expression_walk *walk, const struct expr *step,
				   struct typed_object *object)
{
	struct typed_object index;

	if (!step->right)
		return take_step(walk, step, NULL, object);
	TRY(expression__evaluate(scope, step->right, &index));
	if (!typed_object__is_number(&index) || index.type.kind == CTYPE_POINTER ||
	    index.type.kind == CTYPE_ARRAY)
		return error__new(ERROR_SPEC, "In %s, the index is not an integer.", step->source);
	return take_step(walk, step, typed_object__number(walk->resolver, &index), object);
}

/* Moves from a struct to its @member, such as a.b[2]. */
static struct error *enter_path(const struct expression_scope *scope, struct expression_walk *walk,
				const struct expr *member, struct typed_object *object)
{
	if (!member->left)
		return take_step(walk, &(struct expr){ EXPR_DOT, .text = member->text }, NULL,
				 object);
	TRY(enter_path(scope, walk, member->left, object));
	return evaluate_step(scope, walk, member, object);
}

static struct error *find_container(const struct expression_scope *scope,
				    struct expression_walk *walk, const struct expr *expr,
				    struct typed_object *object)
{
	struct resolver *resolver = walk->resolver;
	struct arena *arena = resolver->arena;
	struct typed_object member = { .location = location__memory(
					       arena, fetch__constant(arena, 0), false) };
	struct ctype pointer;

	TRY(lookup__type(scope->eval, expr->text, &member.type));
	pointer = ctype__pointer(resolver, &member.type);
	walk->owner = expr->text;
	TRY(enter_path(scope, walk, expr->right, &member));
	TRY(typed_object__take_address(resolver, &(struct expr){ .left = expr->right }, &member));
	TRY(typed_object__convert(resolver, expr, &pointer, object));
	object->location = location__value(
		arena, fetch__binary(arena, FETCH_SUBTRACT, typed_object__number(resolver, object),
				     typed_object__number(resolver, &member)));
	return NULL;
}

static struct error *apply_cast(const struct expression_scope *scope, const struct expr *cast,
				struct typed_object *object)
{
	struct resolver *resolver = scope->eval->resolver;
	struct ctype type;

	TRY(lookup__type(scope->eval, cast->text, &type));
	for (uint64_t i = 0; i < cast->number; i++)
		type = ctype__pointer(resolver, &type);
	return typed_object__convert(resolver, cast, &type, object);
}

static struct error *evaluate_leaf(const struct expression_scope *scope, const struct expr *leaf,
				   struct typed_object *ret)
{
	struct resolver *resolver = scope->eval->resolver;
	struct integer_type type = { sizeof(int32_t), true };
	uint64_t number = leaf->number;

	if (leaf->op == EXPR_NUMBER)
		type = arithmetic__literal_type(leaf);
	else if (leaf->op == EXPR_STRING && *leaf->source == '\'' && strlen(leaf->text) == 1)
		number = (uint8_t)*leaf->text;
	else if (leaf->op == EXPR_STRING || leaf->op == EXPR_REAL)
		return error__new(ERROR_SPEC,
				  "%s is not an integer, so only --if can compare with it.",
				  leaf->source);
	else
		return scope->find_leaf(scope->context, leaf, ret);
	*ret = typed_object__of_value(resolver, ctype__integer(type),
				      fetch__constant(resolver->arena, (int64_t)number));
	return NULL;
}

/* @object is the left operand of @expr, and becomes the result. */
static struct error *apply(const struct expression_scope *scope, struct expression_walk *walk,
			   const struct expr *expr, struct typed_object *object)
{
	struct typed_object right;

	switch (expr->op) {
	case EXPR_DOT:
	case EXPR_ARROW:
	case EXPR_INDEX:
	case EXPR_DEREFERENCE:
		return evaluate_step(scope, walk, expr, object);
	case EXPR_SLICE:
		return error__new(ERROR_SPEC, "%s is a slice, so it must be the whole expression.",
				  expr->source);
	case EXPR_SUFFIXED:
		return error__new(
			ERROR_SPEC,
			"%s has a suffix, so it cannot be part of a larger value. Fetch it apart.",
			expr->source);
	case EXPR_ASSERTION:
		return go__assert_type(scope->eval, expr, object);
	case EXPR_ADDRESS_OF:
		return typed_object__take_address(walk->resolver, expr, object);
	case EXPR_CAST:
		return apply_cast(scope, expr, object);
	case EXPR_CONTAINER:
		return find_container(scope, walk, expr, object);
	default:
		if (expr->right)
			TRY(expression__evaluate(scope, expr->right, &right));
		return typed_object__apply(walk->resolver, expr, object,
					   expr->right ? &right : NULL);
	}
}

static struct error *evaluate(const struct expression_scope *scope, struct expression_walk *walk,
			      const struct expr *expr, struct typed_object *ret)
{
	if (expr->left) {
		TRY(evaluate(scope, walk, expr->left, ret));
		TRY(apply(scope, walk, expr, ret));
	} else {
		TRY(evaluate_leaf(scope, expr, ret));
	}
	if (expr->op < EXPR_DOT || expr->op > EXPR_DEREFERENCE)
		walk->owner = expr->source;
	follow_reference(walk->resolver, ret, walk->user);
	return NULL;
}

struct error *expression__evaluate(const struct expression_scope *scope, const struct expr *expr,
				   struct typed_object *ret)
{
	const struct srcloc *srcloc = scope->eval->srcloc;
	Dwarf_Die function = srcloc->function;
	const enum language language = srcloc->has_dwarf ? die__language(&function) : LANGUAGE_C;
	struct expression_walk walk = { scope->eval->resolver, NULL, scope->user,
					language == LANGUAGE_GO || language == LANGUAGE_RUST };

	*ret = (struct typed_object){ 0 };
	return evaluate(scope, &walk, expr, ret);
}
