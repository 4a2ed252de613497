#include "util/resolve/code/return_hazard.h"

#include <string.h>

#include "util/base/glob.h"
#include "util/resolve/code/body.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/code/unwinding.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/ctype.h"
#include "util/resolve/value/frame.h"

enum {
	MOST_FUNCTIONS_FOLLOWED = 32
};

/* Queues the function at @address. False if it is not one of this file's, or one too many. */
static bool follow(struct resolver *resolver, uint64_t address, GArray *queue)
{
	struct symbol symbol;

	array_for_each (const struct place, known, queue)
		if (known->address == address)
			return true;
	if (!address || queue->len >= MOST_FUNCTIONS_FOLLOWED ||
	    !target__symbol_at(resolver->target, address, &symbol) || symbol.address != address)
		return false;
	g_array_append_vals(queue,
			    &(struct place){ address, .name = symbol.name, .is_entry = true }, 1);
	return true;
}

static bool reaches_unknown_code(struct resolver *resolver, const struct place *entry)
{
	g_autoptr(GArray) queue = array__new(struct place);

	g_array_append_val(queue, *entry);
	for (guint at = 0; at < queue->len; at++) {
		const struct body *body =
			body__of(resolver, &g_array_index(queue, struct place, at));

		if (!body->is_whole)
			return true;
		for (int i = 0; i < (int)body->instructions->len; i++)
			if ((body__at(body, i)->flow == FLOW_CALL ||
			     body__is_tail_call(resolver, body, i)) &&
			    (body__at(body, i)->destination == entry->address ||
			     !follow(resolver, body__at(body, i)->destination, queue)))
				return true;
	}
	return false;
}

static bool matches_any(const char *name, const char *const *globs)
{
	for (name += strspn(name, "_"); *globs; globs++)
		if (glob__match(*globs, name))
			return true;
	return false;
}

static bool takes_callback(const struct place *entry)
{
	static const char *const in_libc[] = {
		"qsort*", "bsearch", "lfind",	     "lsearch",	  "tsearch",
		"tfind",  "twalk*",  "pthread_once", "call_once", "dl_iterate_phdr",
		"ftw*",	  "nftw*",   "scandir*",     NULL
	};
	Dwarf_Die function = entry->function;

	if (matches_any(entry->name, in_libc))
		return true;
	if (!entry->has_dwarf)
		return false;
	die_for_each_child (child, &function) {
		const struct ctype type = ctype__of_die(child);

		if (dwarf_tag(child) == DW_TAG_formal_parameter && type.kind == CTYPE_POINTER &&
		    ctype__inner(&type).kind == CTYPE_FUNCTION)
			return true;
	}
	return false;
}

/* Whether the function, or one of the first few that it calls, calls through a stored pointer. */
static bool calls_stored_pointer(struct resolver *resolver, const struct place *entry)
{
	g_autoptr(GArray) queue = array__new(struct place);

	g_array_append_val(queue, *entry);
	for (guint at = 0; at < queue->len; at++) {
		const struct body *body =
			body__of(resolver, &g_array_index(queue, struct place, at));

		for (int i = 0; i < (int)body->instructions->len; i++) {
			const struct instruction *call = body__at(body, i);
			const char *table =
				call->formed.kind == FORMS_LOAD
					? target__section_at(resolver->target, call->formed.offset)
					: NULL;

			if (call->flow != FLOW_CALL && !body__is_tail_call(resolver, body, i))
				continue;
			if (!call->destination && !g_str_has_prefix(table ?: "", ".got"))
				return true;
			follow(resolver, call->destination, queue);
		}
	}
	return false;
}

/* A library's callbacks may be anyone's. The C library can run as a program, and its are listed. */
static bool may_call_back(struct resolver *resolver, const struct place *entry)
{

	return takes_callback(entry) || (!target__has_section(resolver->target, ".interp") &&
					 !target__has_fixed_addresses(resolver->target) &&
					 calls_stored_pointer(resolver, entry));
}

const char *return_hazard__find_certain(struct resolver *resolver, const struct place *entry)
{
	static const char *const use_return_address[] = {
		"*setjmp",  "*vfork",	"*[gs]etcontext", "swapcontext", "dlopen",
		"dlmopen",  "dlsym",	"dlvsym",	  "backtrace",	 "*mcount*",
		"fentry__", "Unwind_*", "clone",	  "clone3",	 NULL
	};

	if (place__is_go(resolver, entry) || target__has_section(resolver->target, ".go.buildinfo"))
		return "Go moves its stacks";
	if (matches_any(entry->name, use_return_address))
		return "it uses its return address";
	/* A return probe would overwrite what lies in place of a return address, such as argc. */
	if (!strcmp(entry->name, "_start") || !frame__is_called(resolver, entry->address))
		return "it has no return address";
	return NULL;
}

const char *return_hazard__find(struct resolver *resolver, const struct place *entry)
{
	const char *certain = return_hazard__find_certain(resolver, entry);
	Dwarf_Die function = entry->function;
	const char *name = entry->name;
	bool may_unwind = g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R");

	if (certain)
		return certain;
	if (entry->has_dwarf)
		may_unwind |= die__language(&function) == LANGUAGE_CXX ||
			      die__language(&function) == LANGUAGE_RUST;
	may_unwind =
		may_unwind || may_call_back(resolver, entry) || unwinding__is_possible(resolver);
	return may_unwind && reaches_unknown_code(resolver, entry)
		       ? "an exception may pass through it"
		       : NULL;
}
