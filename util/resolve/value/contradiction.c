#include "util/resolve/value/contradiction.h"

#include <string.h>

#include "util/resolve/code/cfg.h"
#include "util/resolve/dwarf/rows.h"
#include "util/resolve/point/source.h"
#include "util/resolve/value/ctype.h"
#include "util/resolve/value/evaluate.h"

static bool is_constant(const struct location *location)
{
	return location->kind == LOCATION_VALUE && location->fetch->op == FETCH_CONSTANT;
}

/* The line of the instance itself that the site is at, or else the next one. */
static unsigned int find_site_line(const struct srcloc *srcloc)
{
	Dwarf_Die function = srcloc->function, callee;
	const struct line_rows rows = line_rows__of(&function);
	struct line_row row = { 0 };

	line_rows__covering(&rows, srcloc->address, &row);
	row.address = srcloc->address;
	for (size_t i = line_rows__find(&rows, row.address + 1); !row.line && i < rows.count; i++)
		row = line_rows__get(&rows, i);
	if (die__inlined_at(&function, row.address, &callee))
		return die__number(&callee, DW_AT_call_line);
	return dwarf_haspc(&function, row.address) > 0 ? row.line : 0;
}

static bool is_assigned_in_source(struct resolver *resolver, const struct srcloc *srcloc,
				  const char *name)
{
	Dwarf_Die function = srcloc->function;
	const char *file = die__file(&function, DW_AT_decl_file);
	const struct source *source = file ? source__at_hand(resolver, &function, file) : NULL;
	const unsigned int top = die__number(&function, DW_AT_decl_line);
	const unsigned int line = source ? find_site_line(srcloc) : 0;
	g_autofree char *text = NULL, *word = NULL, *regex = NULL;
	const char *start, *last;
	size_t length;

	if (!top || line < top || line > source__line_count(source))
		return false;
	start = source__line(source, top, &length);
	last = source__line(source, line, &length);
	text = g_strndup(start, last + length - start);
	word = g_regex_escape_string(name, -1);
	/* Neither a member of that name, nor what it points to, nor a new variable of Rust. */
	regex = g_strdup_printf(
		"(?<![\\w.*]|->|let )%1$s\\s*([-+*/%%&|^]|<<|>>)?=[^=]|"
		"(?<![\\w.]|->)%1$s\\s*(\\+\\+|--)|(\\+\\+|--)\\s*%1$s(?![\\w.[]|->)",
		word);
	return g_regex_match_simple(regex, strchr(text, '{') ?: "", G_REGEX_RAW, 0);
}

/*
 * An assignment such as `n >>= 7` needs no instruction if the argument is a constant. The first
 * instruction of the call then lies past it. Only gcc's views can name the state before, and not
 * every instance has one. A number that the debug data computes is so often the outcome of a
 * `--n` that it needs no word from the source.
 */
static bool may_be_assigned(const struct eval_context *eval, Dwarf_Die *parameter,
			    const struct location *location)
{
	const struct location *first;

	if (eval->srcloc->view != VIEW_LAST)
		return false;
	if (location->kind == LOCATION_VALUE && !is_constant(location) &&
	    location->fetch->op != FETCH_REGISTER && ctype__of_die(parameter).kind == CTYPE_INTEGER)
		return true;
	first = is_constant(location) ? variable__read_first_location(eval, parameter) : NULL;
	return (first && is_constant(first) && !fetch__equal(first->fetch, location->fetch)) ||
	       is_assigned_in_source(eval->resolver, eval->srcloc, dwarf_diename(parameter));
}

/* The next instruction in straight code from the srcloc that uses the register @number, or NULL. */
static const struct instruction *find_next_use(const struct eval_context *eval, int64_t number)
{
	const struct body *body = body__of(eval->resolver, eval->srcloc);

	for (int i = body__find(body, eval->srcloc->address);
	     i >= 0 && i < (int)body->instructions->len; i++) {
		const struct instruction *at = body__at(body, i);

		if ((at->read | at->written) >> number & 1)
			return at;
		if (at->flow != FLOW_NEXT &&
		    (at->flow != FLOW_CALL || !(eval->resolver->arch->callee_saved >> number & 1)))
			break;
	}
	return NULL;
}

/*
 * Where a shift will drop the upper half of a value of @size bytes, LLVM computes only the lower
 * half rightly, and still gives that as the variable.
 */
static bool has_stray_bits(const struct eval_context *eval, const struct fetch *value,
			   uint64_t size)
{
	const struct instruction *use;

	if (!value || value->op == FETCH_MEMORY)
		return false;
	if (value->op != FETCH_REGISTER)
		return has_stray_bits(eval, value->left, size) ||
		       has_stray_bits(eval, value->right, size);
	use = find_next_use(eval, value->number);
	return use && use->left_shift >= size * 4;
}

static bool is_slot(const struct eval_context *eval, const struct fetch *address, uint16_t slot)
{
	return slot &&
	       fetch__is_register_plus(address, eval->resolver->arch->stack_pointer, slot - 1);
}

/* Whether the straight code from the srcloc goes on to store into the stack slot at @address. */
static bool is_stored_later(const struct eval_context *eval, const struct fetch *address)
{
	const struct body *body = body__of(eval->resolver, eval->srcloc);
	const unsigned int stack_pointer = eval->resolver->arch->stack_pointer;

	for (int i = body__find(body, eval->srcloc->address);
	     i >= 0 && i < (int)body->instructions->len; i++) {
		const struct instruction *at = body__at(body, i);

		if (at->flow != FLOW_NEXT || at->written >> stack_pointer & 1)
			break;
		if (is_slot(eval, address, at->stored_slot))
			return true;
	}
	return false;
}

/*
 * gcc drops a store that nothing loads, and may still name its slot. The value is then loaded from
 * there before the instance, and changed in a register.
 */
static bool is_store_dropped(const struct eval_context *eval, const struct fetch *address)
{
	enum {
		FARTHEST = 16
	};
	const struct body *body = body__of(eval->resolver, eval->srcloc);
	const int site = body__find(body, eval->srcloc->address);
	Dwarf_Die function = eval->srcloc->function;
	uint64_t loaded = 0, changed = 0, read = 0;

	for (int i = MAX(site - FARTHEST, 0); i < site; i++) {
		const struct instruction *at = body__at(body, i);

		changed = (changed & ~at->written) | (loaded & at->read & at->written);
		loaded = (loaded & ~at->written) | changed;
		if (is_slot(eval, address, at->loaded_slot))
			loaded |= at->written & ~at->read;
		if (is_slot(eval, address, at->stored_slot))
			loaded = changed = 0;
	}
	die_for_each_range (start, end, &function) {
		for (size_t i = body__find_from(body, start);
		     changed && i < body->instructions->len && body__at(body, i)->address < end;
		     i++) {
			if (is_slot(eval, address, body__at(body, i)->loaded_slot))
				return false;
			read |= body__at(body, i)->read;
		}
	}
	return changed & read;
}

/* Whether @instance has lost a parameter by which it could write to a variable of @type. */
static bool has_lost_pointer_to(Dwarf_Die *instance, const struct ctype *type)
{
	Dwarf_Die origin = die__origin(instance);

	die_for_each_child (parameter, &origin) {
		const struct ctype pointer = ctype__of_die(parameter),
				   target = ctype__inner(&pointer);
		bool is_located = false;

		if (dwarf_tag(parameter) != DW_TAG_formal_parameter ||
		    (pointer.kind != CTYPE_POINTER && pointer.kind != CTYPE_REFERENCE) ||
		    target.is_const || target.kind != type->kind || target.size != type->size)
			continue;
		die_for_each_child (child, instance)
			is_located |= die__origin(child).addr == parameter->addr &&
				      (dwarf_hasattr(child, DW_AT_location) ||
				       dwarf_hasattr(child, DW_AT_const_value));
		if (!is_located)
			return true;
	}
	return false;
}

static bool may_run_before(const struct eval_context *eval, uint64_t address)
{
	const struct cfg *cfg = cfg__of(eval->resolver, body__of(eval->resolver, eval->srcloc));
	const int earlier = cfg__block_at(cfg, address),
		  site = cfg__block_at(cfg, eval->srcloc->address);

	if (earlier < 0 || site < 0)
		return false;
	if (cfg->blocks[earlier].loop >= 0 && cfg__loop_holds(cfg, cfg->blocks[earlier].loop, site))
		return true;
	return earlier == site ? address < eval->srcloc->address
			       : cfg->blocks[earlier].order < cfg->blocks[site].order;
}

/* Without the source, any call may. Only C shows an address that is taken by its &. */
static bool may_pass(struct resolver *resolver, Dwarf_Die *instance, Dwarf_Die *variable)
{
	const char *file = die__file(instance, DW_AT_call_file);
	const struct source *source = file ? source__at_hand(resolver, instance, file) : NULL;
	const unsigned int line = die__number(instance, DW_AT_call_line);
	g_autofree char *word = g_regex_escape_string(dwarf_diename(variable) ?: "", -1);
	g_autofree char *regex = g_strdup_printf(
		"^[^;]*%s\\b%s\\b", die__language(variable) == LANGUAGE_C ? "&[\\s(]*" : "", word);

	return !source || !line || line > source__line_count(source) ||
	       g_regex_match_simple(regex, source__line(source, line, &(size_t){ 0 }), G_REGEX_RAW,
				    0);
}

/*
 * Once LLVM has inlined a call that takes a variable's address, it loses what the call stores
 * there, and goes on giving the value from before.
 */
static bool is_stale(const struct eval_context *eval, Dwarf_Die *variable,
		     const struct location *location)
{
	const struct ctype type = ctype__of_die(variable);
	g_autoptr(GArray) scopes = array__new(Dwarf_Die), instances = array__new(Dwarf_Die);
	struct srcloc at_call = *eval->srcloc;
	struct eval_context earlier = *eval;

	if (!ctype__is_number(&type) || type.is_const)
		return false;
	earlier.srcloc = &at_call;
	if (!die__path(&at_call.subprogram, variable,
		       g_array_append_val(scopes, at_call.subprogram)))
		return false;
	die__list_instances(&g_array_index(scopes, Dwarf_Die, scopes->len - 1), instances);
	g_array_remove_index_fast(instances, 0);
	array_for_each (Dwarf_Die, instance, instances) {
		const struct location *before;

		if (!die__entry(instance, &at_call.address) ||
		    !may_run_before(eval, at_call.address))
			continue;
		before = variable__read_location(&earlier, variable);
		if (before->kind == LOCATION_VALUE &&
		    fetch__equal(before->fetch, location->fetch) &&
		    has_lost_pointer_to(instance, &type) &&
		    may_pass(eval->resolver, instance, variable))
			return true;
	}
	return false;
}

/* Such a constant is passed on to the inlined calls that follow. */
static bool copies_stale(const struct eval_context *eval, const struct location *argument)
{
	g_autoptr(GArray) scopes = array__new(Dwarf_Die);
	Dwarf_Die subprogram = eval->srcloc->subprogram, function = eval->srcloc->function;

	g_array_append_val(scopes, subprogram);
	die__path(&subprogram, &function, scopes);
	array_for_each (Dwarf_Die, scope, scopes) {
		die_for_each_child (child, scope) {
			const struct location *own = dwarf_tag(child) == DW_TAG_variable
							     ? variable__read_location(eval, child)
							     : NULL;

			if (own && is_constant(own) && fetch__equal(own->fetch, argument->fetch) &&
			    is_stale(eval, child, own))
				return true;
		}
	}
	return false;
}

const char *location__find_contradiction(const struct eval_context *eval, Dwarf_Die *variable,
					 bool is_argument, const struct location *location)
{
	if (location__is_nowhere(location))
		return NULL;
	if (is_argument && may_be_assigned(eval, variable, location))
		return "the inlined function may have assigned to it before its first instruction";
	if (is_argument && location->kind == LOCATION_MEMORY &&
	    is_stored_later(eval, location->fetch))
		return "it has not been stored yet at the function's entry";
	if (is_argument && location->kind == LOCATION_MEMORY &&
	    is_store_dropped(eval, location->fetch))
		return "the optimiser has dropped the store that would put it where the debug data says";
	if (location->kind != LOCATION_VALUE || !die__is_from_clang(variable))
		return NULL;
	if (is_stale(eval, variable, location) ||
	    (is_argument && is_constant(location) && copies_stale(eval, location)))
		return "an inlined call may have changed it through a pointer, which the debug data does not follow";
	if (ctype__of_die(variable).size >= sizeof(int32_t) &&
	    has_stray_bits(eval, location->fetch, ctype__of_die(variable).size))
		return "the code needs only its low bits, so the others may be wrong";
	return NULL;
}
