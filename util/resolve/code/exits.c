#include "util/resolve/code/exits.h"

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

/* Whether some code is reached only through a table of addresses. */
static bool has_table_targets(const struct body *body)
{
	bool is_reached = true;

	for (int i = 1; i < (int)body->instructions->len; i++) {
		const struct instruction *instruction = body__at(body, i);

		is_reached =
			(is_reached && body__falls_into(body, i)) || body->first_jumper[i] >= 0;
		if (!is_reached && !instruction->is_padding && instruction->flow != FLOW_TRAP)
			return true;
	}
	return false;
}

/* An indirect jump is a switch while the frame stands, or if no step takes a frame down before. */
static bool leaves_function(struct resolver *resolver, const struct body *body, int index)
{
	const struct instruction *jump = body__at(body, index);

	if (!instruction__jumps(jump) || !frame__is_bare(resolver, jump->address))
		return false;
	if (jump->destination)
		return body__find(body, jump->destination) < 0;
	for (int i = index; body__falls_into(body, i) && body->first_jumper[i] < 0; i--)
		if (!frame__is_bare(resolver, body__at(body, i - 1)->address))
			return true;
	return jump->formed.kind == FORMS_LOAD || !has_table_targets(body);
}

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

bool exits__are_wiser(struct resolver *resolver, const struct place *entry)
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
			     leaves_function(resolver, body, i)) &&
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

			if (call->flow != FLOW_CALL && !leaves_function(resolver, body, i))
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

bool exits__are_needed(struct resolver *resolver, const struct place *entry)
{
	static const char *const use_return_address[] = {
		"*setjmp",  "*vfork",	"*[gs]etcontext", "swapcontext", "dlopen",
		"dlmopen",  "dlsym",	"dlvsym",	  "backtrace",	 "*mcount*",
		"fentry__", "Unwind_*", "clone",	  "clone3",	 NULL
	};
	Dwarf_Die function = entry->function;
	const char *name = entry->name;
	bool may_unwind = g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R");

	if (resolver->in_kernel)
		return false;
	if (place__is_go(resolver, entry) || matches_any(name, use_return_address) ||
	    target__has_section(resolver->target, ".go.buildinfo"))
		return true;
	/* A return probe would overwrite what lies in place of a return address, such as argc. */
	if (!strcmp(name, "_start") || !frame__is_called(resolver, entry->address))
		return true;
	if (entry->has_dwarf)
		may_unwind |= die__language(&function) == LANGUAGE_CXX ||
			      die__language(&function) == LANGUAGE_RUST;
	may_unwind =
		may_unwind || may_call_back(resolver, entry) || unwinding__is_possible(resolver);
	return may_unwind && exits__are_wiser(resolver, entry);
}

/* Whether @address starts a piece that the compiler split off from the function @name. */
static bool is_own_part(struct resolver *resolver, const char *name, uint64_t address)
{
	struct symbol part;

	return target__symbol_at(resolver->target, address, &part) && strstr(part.name, ".part.") &&
	       strcspn(part.name, ".") == strcspn(name, ".") &&
	       !strncmp(part.name, name, strcspn(name, "."));
}

const char *exits__find(struct resolver *resolver, const struct place *entry,
			enum tail_call_rule rule, GArray *exits)
{
	g_autoptr(GArray) queue = array__new(struct place);
	struct symbol symbol = { .name = entry->name };

	target__symbol_at(resolver->target, entry->address, &symbol);
	g_array_append_val(queue, *entry);
	for (guint at = 0; at < queue->len; at++) {
		struct place exit = g_array_index(queue, struct place, at);
		const struct body *body = body__of(resolver, &exit);

		if (!body->is_whole)
			return "not all of its instructions can be decoded";
		exit.is_entry = false;
		exit.view = VIEW_LAST;
		for (int i = 0; i < (int)body->instructions->len; i++) {
			const struct instruction *last = body__at(body, i);
			const bool is_tail_call = leaves_function(resolver, body, i);

			exit.address = last->address;
			if (is_tail_call &&
			    (rule == TAIL_CALL_IS_FOLLOWED ||
			     is_own_part(resolver, symbol.name, last->destination)) &&
			    follow(resolver, last->destination, queue))
				continue;
			if (is_tail_call && (rule != TAIL_CALL_IS_EXIT || last->flow != FLOW_JUMP))
				return arena__printf(
					resolver->arena,
					"at %s it ends by jumping to another function",
					resolver__name_address(resolver, last->address));
			if (is_tail_call || last->flow == FLOW_RETURN)
				g_array_append_val(exits, exit);
		}
	}
	return NULL;
}
