/* A breadth-first search of the call graph. A part that the compiler split off is no level. */
#include "util/resolve/callees/callees.h"

#include "util/resolve/callees/kernel_calls.h"
#include "util/resolve/point/names.h"
#include "util/target/kernel.h"

enum {
	FILE_SHIFT = 48 /* in a function's key, above its address */
};

/* In the kernel or a module, or else in a program. */
struct call_node {
	const struct kernel_function *function;
	struct code_address entry;
};

struct callee_search {
	struct targets *targets;
	const struct resolve_options *options;
	struct arena *arena;
	struct kernel_calls *kernel; /* or NULL */
	GHashTable *seen;
	GArray *level, *next_level; /* of struct call_node */
	GArray *callees;
	size_t pointers, imports; /* the calls that are not followed */
};

static bool callee_search__is_new(const struct callee_search *search, const struct call_node *node)
{
	const uint64_t key = node->function ? node->function->address
					    : (uint64_t)node->entry.resolver->identity->number
							      << FILE_SHIFT |
						      node->entry.address;

	return g_hash_table_add(search->seen, GSIZE_TO_POINTER(key));
}

/* Returns whether @node, called @name, is a function to probe. */
static bool callee_search__add(struct callee_search *search, struct call_node node,
			       const char *name)
{
	const bool is_part = name && symbol__is_part(name);

	/* Go grows a stack before the function's probe, and then starts the function again. */
	if (!callee_search__is_new(search, &node) ||
	    (name && g_str_has_prefix(name, "runtime.morestack")))
		return false;
	g_array_append_val(is_part ? search->level : search->next_level, node);
	return name && !is_part;
}

static void callee_search__visit_kernel(struct callee_search *search,
					const struct kernel_function *caller)
{
	g_autoptr(GPtrArray) callees = g_ptr_array_new();
	const size_t unknown = kernel_calls__list(search->kernel, caller, callees);

	search->pointers += unknown;
	if (unknown)
		log__verbose(search->options->log, "%s calls through a pointer of unknown type.",
			     caller->name);
	ptr_array_for_each (const struct kernel_function, function, callees) {
		const struct target_spec spec = { function->module ? TARGET_MODULE : TARGET_KERNEL,
						  function->module };
		struct callee_entry callee = { .name = function->name };

		if (!callee_search__add(search, (struct call_node){ function }, function->name))
			continue;
		/* kallsyms lists BPF programs as if they were a module. */
		error__free(targets__get(search->targets, &spec, &callee.target));
		if (callee.target &&
		    target__from_runtime(callee.target, function->address, &callee.address))
			g_array_append_val(search->callees, callee);
	}
}

static void callee_search__add_entry(struct callee_search *search, struct code_address entry,
				     const char *name)
{
	struct target *target = entry.resolver->target;
	struct symbol symbol;

	if (!name && target__symbol_at(target, entry.address, &symbol) &&
	    symbol.address == entry.address)
		name = symbol.name;
	if (body__around(entry.resolver, entry.address)->entry == entry.address &&
	    callee_search__add(search, (struct call_node){ .entry = entry }, name))
		array__push(search->callees, callee_entry, target, entry.address, name);
}

static void callee_search__visit_program(struct callee_search *search, struct code_address caller)
{
	const struct body *body = body__around(caller.resolver, caller.address);
	g_autoptr(GArray) entries = array__new(struct code_address);

	for (int i = 0; i < (int)body->instructions->len; i++) {
		const struct instruction *call = body__at(body, i);
		const bool is_call = arch__is_function_call(caller.resolver->arch, call);
		const struct got_slot *slot;

		if ((!is_call && !instruction__jumps(call)) ||
		    body__find(body, call->destination) >= 0)
			continue;
		slot = imports__slot(caller.resolver, body, i);
		imports__follow(caller.resolver, body, i, g_array_set_size(entries, 0));
		search->pointers += is_call && !slot && !call->destination;
		array_for_each (const struct code_address, entry, entries)
			if (entry->resolver == caller.resolver || search->options->traced_files)
				callee_search__add_entry(search, *entry, slot ? slot->name : NULL);
			else
				search->imports++;
	}
}

static struct error *callee_search__add_root(struct callee_search *search,
					     const struct code_address *root)
{
	struct resolver *resolver = root->resolver;
	struct call_node node = { .entry = *root };
	uint64_t address;

	if (resolver->in_kernel) {
		if (!search->kernel)
			TRY(kernel_calls__open(search->arena, resolver->arch, &search->kernel));
		if (target__to_runtime(resolver->target, root->address, &address))
			node.function = kernel_calls__function(search->kernel, address);
		if (!node.function)
			return error__new(
				ERROR_UNSUPPORTED,
				"--depth reads the code that is running, and %s is not loaded.\n"
				"Load it, or name the callees with -a.",
				resolver->identity->name);
	}
	if (callee_search__is_new(search, &node))
		g_array_append_val(search->next_level, node);
	return NULL;
}

static void callee_search__tell(const struct callee_search *search)
{
	const struct log *log = search->options->log;

	if (search->pointers)
		log__note(log, "--depth cannot tell where %zu %s; -a adds such callees.",
			  search->pointers,
			  search->pointers == 1 ? "call through a pointer goes"
						: "calls through pointers go");
	if (search->imports)
		log__note(log, "--depth enters libraries only with -p or a command, since probes "
			       "there would slow every process down.");
}

struct error *callees__find(struct targets *targets, const GArray *roots, struct arena *arena,
			    GArray *callees)
{
	struct callee_search search = { targets, .arena = arena, .seen = arena__table(arena),
					.next_level = arena__array(arena, struct call_node),
					.callees = callees };

	if (!roots->len)
		return error__new(ERROR_SPEC, "--depth starts from a function. Name one with -a.");
	search.options = g_array_index(roots, struct code_address, 0).resolver->options;
	array_for_each (const struct code_address, root, roots)
		TRY(callee_search__add_root(&search, root));
	for (uint64_t depth = 0; depth < search.options->callee_depth && search.next_level->len;
	     depth++) {
		search.level = search.next_level;
		search.next_level = arena__array(arena, struct call_node);
		for (guint i = 0; i < search.level->len; i++) {
			const struct call_node node =
				g_array_index(search.level, struct call_node, i);

			if (node.function)
				callee_search__visit_kernel(&search, node.function);
			else
				callee_search__visit_program(&search, node.entry);
		}
	}
	callee_search__tell(&search);
	return NULL;
}
