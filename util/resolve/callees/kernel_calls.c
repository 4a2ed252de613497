/*
 * The code is read from memory, where modules are linked and static calls are patched. A call
 * through a pointer is traced back to where the pointer comes from. If that is a global variable,
 * its present value names the callee. If it is a parameter or a result, BTF gives the pointer's
 * type, and each function of that type is a possible callee. Failing both, the offsets on the way
 * may fit only a few of the kernel's structs.
 */
#include "util/resolve/callees/kernel_calls.h"

#include <errno.h>
#include <string.h>

#include "util/resolve/callees/signatures.h"
#include "util/target/procfs/kallsyms.h"
#include "util/target/procfs/kcore.h"

enum {
	FUNCTION_SIZE_LIMIT = 1 << 16,
	GUESSED_LOADS = 3,
	MOST_GUESSED_PROTOTYPES = 6,
	MOST_GENERIC_FUNCTIONS = 64,
};

struct kernel_calls {
	struct arena *arena;
	const struct arch *arch;
	const struct kcore *kcore;
	GArray *functions; /* by address */
	bool has_read_types;
	struct signatures *signatures; /* or NULL */
	GHashTable *by_prototype; /* from its hash to a GPtrArray of functions */
};

static bool add_function(const struct kallsyms_line *line, void *context)
{
	struct kernel_calls *calls = context;

	if (line->address && strchr("tTwW", line->type))
		array__push(calls->functions, kernel_function, line->address,
			    arena__strdup(calls->arena, line->name), g_intern_string(line->module));
	return true;
}

static int kernel_function__compare(const void *left, const void *right)
{
	return COMPARE(((const struct kernel_function *)left)->address,
		       ((const struct kernel_function *)right)->address);
}

struct error *kernel_calls__open(struct arena *arena, const struct arch *arch,
				 struct kernel_calls **ret)
{
	const struct kcore *kcore = kcore__open(arena);

	if (!kcore)
		return error__hint(
			error__system(errno,
				      "--depth cannot read the kernel's code from /proc/kcore"),
			"That takes root and CONFIG_PROC_KCORE. Without them, name the callees with -a.");
	*ret = arena__struct(arena, kernel_calls, arena, arch, kcore,
			     arena__array(arena, struct kernel_function),
			     .by_prototype = arena__table(arena));
	TRY(kallsyms__read(add_function, *ret));
	g_array_sort((*ret)->functions, kernel_function__compare);
	return (*ret)->functions->len
		       ? NULL
		       : error__new(ERROR_UNSUPPORTED,
				    "--depth needs the addresses that /proc/kallsyms hides. "
				    "Run as root, with kernel.kptr_restrict below 2.");
}

/* The last of the symbols at or before @address, or NULL. */
static const struct kernel_function *symbol_before(const struct kernel_calls *calls,
						   uint64_t address)
{
	const struct kernel_function *all = (const void *)calls->functions->data;
	const size_t end = BISECT(i, calls->functions->len, all[i].address <= address);

	return end ? &all[end - 1] : NULL;
}

const struct kernel_function *kernel_calls__function(const struct kernel_calls *calls,
						     uint64_t address)
{
	const struct kernel_function *function = symbol_before(calls, address);

	return function && function->address == address ? function : NULL;
}

static void read_types(struct kernel_calls *calls)
{
	calls->has_read_types = true;
	calls->signatures = signatures__open(calls->arena);
	if (!calls->signatures)
		return;
	array_for_each (const struct kernel_function, function, calls->functions) {
		const struct btf_ref prototype =
			signatures__prototype(calls->signatures, function->module, function->name);
		void *hash = prototype.id ? GSIZE_TO_POINTER(prototype__hash(prototype)) : NULL;
		GPtrArray *alike = g_hash_table_lookup(calls->by_prototype, hash);

		if (!prototype.id)
			continue;
		if (!alike)
			g_hash_table_insert(calls->by_prototype, hash,
					    alike = arena__ptr_array(calls->arena));
		g_ptr_array_add(alike, (void *)function);
	}
}

/* A clone such as f.part.0 mostly keeps the first parameters. */
static struct btf_ref prototype_of(const struct kernel_calls *calls,
				   const struct kernel_function *function)
{
	g_autofree char *name =
		function ? g_strndup(function->name, strcspn(function->name, ".")) : NULL;

	return name ? signatures__prototype(calls->signatures, function->module, name)
		    : (struct btf_ref){ 0 };
}

/* Returns whether the pointer could be read. It may be NULL for now. */
static bool follow_constant(const struct kernel_calls *calls, const struct pointer_origin *origin,
			    GPtrArray *callees)
{
	const struct kernel_function *callee;
	uint64_t value = origin->number;

	for (uint32_t i = origin->load_count; i-- && value;)
		if (!kcore__read(calls->kcore, value + (uint64_t)origin->offsets[i], &value,
				 sizeof(value)))
			return false;
	callee = kernel_calls__function(calls, value);
	if (callee)
		g_ptr_array_add(callees, (void *)callee);
	return callee || (!value && origin->number);
}

/* Returns false, and adds none, if there are more than @limit different @prototypes. */
static bool add_alike(const struct kernel_calls *calls, const GArray *prototypes, size_t limit,
		      GPtrArray *callees)
{
	g_autoptr(GPtrArray) groups = g_ptr_array_new();

	array_for_each (const struct btf_ref, prototype, prototypes) {
		GPtrArray *alike = g_hash_table_lookup(
			calls->by_prototype, GSIZE_TO_POINTER(prototype__hash(*prototype)));

		if (alike && !g_ptr_array_find(groups, alike, NULL) &&
		    (alike->len <= MOST_GENERIC_FUNCTIONS || !prototype__is_generic(*prototype)))
			g_ptr_array_add(groups, alike);
		if (groups->len > limit)
			return false;
	}
	ptr_array_for_each (GPtrArray, alike, groups)
		g_ptr_array_extend(callees, alike, NULL, NULL);
	return groups->len;
}

/* The type of @origin's root, in @caller. */
static struct btf_ref root_type(const struct kernel_calls *calls,
				const struct kernel_function *caller,
				const struct pointer_origin *origin)
{
	if (origin->root == ROOT_RESULT)
		return prototype__part(
			prototype_of(calls, kernel_calls__function(calls, origin->number)), -1);
	return origin->root == ROOT_PARAMETER
		       ? prototype__part(prototype_of(calls, caller), (int)origin->number)
		       : (struct btf_ref){ 0 };
}

static bool follow_types(const struct kernel_calls *calls, const struct kernel_function *caller,
			 const struct pointer_origin *origin, GPtrArray *callees)
{
	g_autoptr(GArray) prototypes = array__new(struct btf_ref);

	prototypes__follow(root_type(calls, caller, origin), origin, prototypes);
	return add_alike(calls, prototypes, SIZE_MAX, callees);
}

/* A call through a pointer. */
struct indirect_call {
	const struct kernel_function *caller;
	const struct body *body;
	int index;
	GArray *origins; /* of the pointer */
};

static struct btf_ref first_argument_type(const struct kernel_calls *calls,
					  const struct indirect_call *call)
{
	g_autoptr(GArray) origins = array__new(struct pointer_origin);

	pointer_origins__find(calls->arch, call->body, call->index,
			      (struct move){ MOVES_SUM, .base = calls->arch->arguments.numbers[0] },
			      origins);
	array_for_each (const struct pointer_origin, origin, origins)
		if (origin->root != ROOT_UNKNOWN && !origin->load_count && !origin->is_displaced)
			return root_type(calls, call->caller, origin);
	return (struct btf_ref){ 0 };
}

/* A void pointer on the way hides the types before it, so ever fewer of the loads are tried. */
static bool guess_types(const struct kernel_calls *calls, const struct indirect_call *call,
			struct pointer_origin origin, GPtrArray *callees)
{
	const struct btf_ref argument = first_argument_type(calls, call);
	g_autoptr(GArray) prototypes = array__new(struct btf_ref);

	for (origin.load_count = MIN(origin.load_count, GUESSED_LOADS);
	     origin.load_count && !prototypes->len; origin.load_count--) {
		signatures__guess(calls->signatures, call->caller->module, &origin, prototypes);
		for (guint i = prototypes->len; i--;)
			if (!prototype__takes(g_array_index(prototypes, struct btf_ref, i), 0,
					      argument))
				g_array_remove_index_fast(prototypes, i);
	}
	return add_alike(calls, prototypes, MOST_GUESSED_PROTOTYPES, callees);
}

static bool follow_pointer(struct kernel_calls *calls, const struct indirect_call *call,
			   GPtrArray *callees)
{
	bool is_known = false;

	if (!calls->has_read_types)
		read_types(calls);
	array_for_each (const struct pointer_origin, origin, call->origins)
		if (origin->root == ROOT_CONSTANT)
			is_known |= follow_constant(calls, origin, callees);
		else if (calls->signatures)
			is_known |= follow_types(calls, call->caller, origin, callees);
	array_for_each (const struct pointer_origin, origin, call->origins)
		if (!is_known && calls->signatures)
			is_known = guess_types(calls, call, *origin, callees);
	return is_known;
}

static void decode(const struct kernel_calls *calls, uint64_t address, size_t size,
		   GArray *instructions)
{
	g_autofree uint8_t *code = g_malloc(size);
	struct instruction instruction;

	if (!kcore__read(calls->kcore, address, code, size))
		return;
	for (size_t at = 0;
	     at < size && calls->arch->decode(code + at, size - at, address + at, &instruction);
	     at += instruction.length)
		g_array_append_val(instructions, instruction);
}

/* Makes @call go where the retpoline or the static call's trampoline that it leads to goes. */
static void skip_thunk(const struct kernel_calls *calls, struct instruction *call)
{
	const struct kernel_function *callee = kernel_calls__function(calls, call->destination);
	const struct kernel_traits *traits = &calls->arch->kernel;
	const int reg =
		callee && traits->thunk_register ? traits->thunk_register(callee->name) : -1;
	g_autoptr(GArray) opening = NULL;
	const struct instruction *first;

	if (reg >= 0) {
		call->destination = 0;
		call->move = (struct move){ MOVES_SUM, calls->arch->program_counter, reg };
	}
	if (!call->destination || (callee && !g_str_has_prefix(callee->name, "__SCT__")))
		return;
	opening = array__new(struct instruction);
	decode(calls, call->destination, ARCH_OPENING_SIZE, opening);
	first = (const void *)opening->data;
	if (opening->len && first->flow == FLOW_JUMP && (callee || !first->destination)) {
		call->destination = first->destination;
		call->move = first->move;
	}
}

size_t kernel_calls__list(struct kernel_calls *calls, const struct kernel_function *caller,
			  GPtrArray *callees)
{
	const struct kernel_function *last = symbol_before(calls, UINT64_MAX);
	const struct kernel_function *next = MIN(symbol_before(calls, caller->address) + 1, last);
	autofree(arena) arena = arena__new();
	GArray *instructions = arena__array(arena, struct instruction);
	GArray *origins = arena__array(arena, struct pointer_origin);
	const struct body *body;
	size_t unknown = 0;

	decode(calls, caller->address, MIN(next->address - caller->address, FUNCTION_SIZE_LIMIT),
	       instructions);
	body = body__from_instructions(arena, instructions, caller->address);
	for (int i = 0; i < (int)instructions->len; i++) {
		struct instruction call = *body__at(body, i);
		const struct kernel_function *callee;

		if ((call.flow != FLOW_CALL && !instruction__jumps(&call)) ||
		    body__find(body, call.destination) >= 0)
			continue;
		skip_thunk(calls, &call);
		g_array_set_size(origins, 0);
		callee = kernel_calls__function(calls, call.destination);
		if (callee)
			g_ptr_array_add(callees, (void *)callee);
		else if (call.move.kind)
			pointer_origins__find(calls->arch, body, i, call.move, origins);
		else if (call.formed.kind == FORMS_LOAD)
			array__push(origins, pointer_origin, ROOT_CONSTANT, 1,
				    .number = call.formed.offset);
		unknown +=
			!call.destination &&
			!follow_pointer(calls, &(struct indirect_call){ caller, body, i, origins },
					callees);
	}
	return unknown;
}
