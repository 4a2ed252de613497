/*
 * Which function of the source a source location is in. Overrides, overloads, template instances
 * and the static functions of different files have one name, while inlined instances and clones
 * have several.
 */
#include "util/resolve/point/namesakes.h"

#include <inttypes.h>
#include <string.h>

#include "util/resolve/dwarf/rows.h"
#include "util/resolve/point/names.h"

/*
 * A srcloc that a symbol led to may have the debug data of an alias, or of what an IFUNC
 * picks.
 */
static bool is_described(const struct srcloc *srcloc, struct die_names *names)
{
	if (!srcloc->has_dwarf || srcloc->is_ifunc_target)
		return false;
	*names = die__names(&srcloc->function);
	return !g_strcmp0(srcloc->name, names->name) ||
	       !g_strcmp0(srcloc->name, names->linkage_name);
}

static char *name_described(Dwarf_Die function, struct die_names names)
{
	g_autofree char *demangled =
		names.linkage_name ? symbol__demangle(names.linkage_name, false) : NULL;
	const enum language language = die__language(&function);
	const char *arguments = names.name ? strchr(names.name, '<') : NULL;

	/* Rust's older mangling has a hash in place of the generic arguments. */
	if (demangled && language == LANGUAGE_RUST && names.linkage_name[1] == 'Z')
		return g_strconcat(demangled, arguments, NULL);
	/* gcc gives what is local to a file no linkage name. */
	if (!names.linkage_name && language == LANGUAGE_CXX)
		return die__qualified_name(&function);
	return g_steal_pointer(&demangled);
}

struct function_identity function_identity__of(struct resolver *resolver,
					       const struct srcloc *srcloc)
{
	struct function_identity identity = { NULL, resolver, *srcloc };
	struct die_names names;
	char *name;

	if (!srcloc->name || srcloc->marker)
		return identity;
	if (is_described(srcloc, &names))
		name = name_described(srcloc->function, names);
	else if (!(name = symbol__demangle(srcloc->name, false)) && symbol__is_clone(srcloc->name))
		name = g_strndup(srcloc->name, strcspn(srcloc->name, "."));
	identity.name = arena__adopt(resolver->arena, name ?: g_strdup(srcloc->name));
	return identity;
}

static const char *make_signature(struct arena *arena, const char *symbol)
{
	g_autofree char *bare = symbol ? g_strndup(symbol, strcspn(symbol, ".")) : NULL;
	char *signature = bare ? symbol__demangle(bare, true) : NULL;

	/* Rust's symbols have no parameters. */
	if (signature && !strchr(signature, '('))
		g_clear_pointer(&signature, g_free);
	return signature ? arena__adopt(arena, signature) : NULL;
}

static void complete_from_dwarf(struct function_identity *identity, struct die_names names)
{
	struct resolver *resolver = identity->resolver;
	Dwarf_Die *function = &identity->srcloc.function;
	char *file;

	identity->signature = make_signature(resolver->arena, names.linkage_name);
	identity->is_local =
		!die__flag(function, DW_AT_external) || die__language(function) == LANGUAGE_RUST;
	identity->line = (unsigned int)die__number(function, DW_AT_decl_line);
	file = target__declaration_file(resolver->target, function);
	identity->file =
		file ? arena__adopt(resolver->arena, file) : die__file(function, DW_AT_decl_file);
}

static void complete(struct function_identity *identity)
{
	struct target *target = identity->resolver->target;
	const struct srcloc *srcloc = &identity->srcloc;
	struct die_names names;
	struct symbol symbol;

	if (identity->is_complete)
		return;
	identity->is_complete = true;
	if (is_described(srcloc, &names)) {
		complete_from_dwarf(identity, names);
		return;
	}
	identity->signature = make_signature(identity->resolver->arena, srcloc->name);
	if (srcloc->has_dwarf || srcloc->is_ifunc_target ||
	    !target__symbol_at(target, srcloc->address, &symbol))
		return;
	identity->is_local = !symbol.is_global;
	identity->symbol = symbol.name;
	identity->file = target__symbol_file(target, &symbol);
}

static bool texts_differ(const char *a, const char *b)
{
	return a && b && strcmp(a, b) != 0;
}

static bool files_differ(const struct function_identity *a, const struct function_identity *b)
{
	g_autofree char *left = NULL, *right = NULL;

	if (!a->file || !b->file || source_path__same(a->file, b->file))
		return false;
	left = g_canonicalize_filename(a->file, "/");
	right = g_canonicalize_filename(b->file, "/");
	return strcmp(left, right) != 0;
}

/* Without debug data: clones have different suffixes, and Rust's instances different hashes. */
static bool symbols_differ(const struct function_identity *a, const struct function_identity *b)
{
	if (!a->symbol || !b->symbol || a->srcloc.address == b->srcloc.address)
		return false;
	if (!a->signature && strcmp(a->symbol, a->name) != 0 && !symbol__is_clone(a->symbol) &&
	    g_str_has_prefix(a->symbol, "_ZN"))
		return true;
	return a->is_local && !strcmp(a->symbol, b->symbol);
}

bool function_identity__equal(struct function_identity *a, struct function_identity *b)
{
	if (a->resolver != b->resolver)
		return false;
	if (!a->name ||
	    (a->srcloc.has_dwarf && b->srcloc.has_dwarf &&
	     !strcmp(a->srcloc.name, b->srcloc.name) &&
	     die__origin(&a->srcloc.function).addr == die__origin(&b->srcloc.function).addr))
		return true;
	complete(a);
	complete(b);
	if (texts_differ(a->signature, b->signature) || symbols_differ(a, b))
		return false;
	if ((!a->is_local && !b->is_local) || !a->symbol != !b->symbol)
		return true;
	return (a->line == b->line || !a->line || !b->line) && !files_differ(a, b);
}

/* For showing only, since the inlined instances of the same function have no symbol. */
static const char *find_signature(const struct function_identity *identity)
{
	const struct srcloc *srcloc = &identity->srcloc;
	g_autofree char *word = NULL;
	struct symbol symbol;

	if (identity->signature || srcloc->is_inlined ||
	    !target__symbol_at(identity->resolver->target, srcloc->address, &symbol))
		return identity->signature;
	word = name__last_word(identity->name);
	return strstr(symbol.name, word) ? make_signature(identity->resolver->arena, symbol.name)
					 : NULL;
}

/* The fewest last parts of @path, but at least @tail, that @other does not end in. */
static const char *widen_tail(const char *path, const char *tail, const char *other)
{
	for (tail = tail ?: source_path__last_part(path);
	     tail > path && source_path__same(other, tail);)
		for (tail--; tail > path && tail[-1] != '/';)
			tail--;
	return tail;
}

/* What a name needs beside it. */
struct qualifiers {
	const char *signature, *target, *file;
	bool has_line, has_address;
};

static void qualifiers__add(struct qualifiers *needed, const struct function_identity *own,
			    const char *signature, const struct function_identity *other,
			    const char *other_signature)
{
	if (own->resolver != other->resolver) {
		needed->target = widen_tail(own->resolver->identity->name, needed->target,
					    other->resolver->identity->name);
	} else if (signature && g_strcmp0(signature, other_signature)) {
		needed->signature = signature;
	} else if (own->file && (!other->file || files_differ(own, other))) {
		needed->file = widen_tail(own->file, needed->file, other->file);
	} else if (own->file && own->line != other->line) {
		needed->file = needed->file ?: source_path__last_part(own->file);
		needed->has_line = true;
	} else {
		needed->has_address = true;
	}
}

static const char *qualifiers__apply(const struct qualifiers *needed,
				     const struct function_identity *identity)
{
	GString *name = g_string_new(NULL);

	if (needed->target)
		g_string_append_printf(name, "%s:", needed->target);
	g_string_append(name, needed->signature ?: identity->name);
	if (needed->file)
		g_string_append_printf(name, "@%s", needed->file);
	if (needed->has_line)
		g_string_append_printf(name, ":%u", identity->line);
	if (needed->has_address)
		g_string_append_printf(name, "@0x%" PRIx64, identity->srcloc.address);
	return arena__adopt(identity->resolver->arena, g_string_free(name, false));
}

/* One definition in two versions of a file is one function to a report. */
static bool are_versions(const struct function_identity *a, const struct function_identity *b)
{
	return a->resolver != b->resolver && !a->resolver->in_kernel &&
	       a->event->spec->text == b->event->spec->text &&
	       !strcmp(a->event->group, b->event->group);
}

static void tell_apart(const GPtrArray *namesakes)
{
	struct function_identity **all = (struct function_identity **)namesakes->pdata;
	g_autofree const char **signatures = g_new(const char *, namesakes->len);

	for (guint i = 0; i < namesakes->len; i++) {
		complete(all[i]);
		signatures[i] = find_signature(all[i]);
	}
	for (guint i = 0; i < namesakes->len; i++) {
		struct qualifiers needed = { 0 };
		guint twin = i;

		for (guint j = 0; j < namesakes->len && twin == i; j++)
			if (are_versions(all[i], all[j]))
				continue;
			else if (j != i && !function_identity__equal(all[i], all[j]))
				qualifiers__add(&needed, all[i], signatures[i], all[j],
						signatures[j]);
			else if (j < i)
				twin = j;
		all[i]->event->function =
			twin < i ? all[twin]->event->function : qualifiers__apply(&needed, all[i]);
	}
}

void namesakes__name_events(const GPtrArray *identities)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
							      (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GPtrArray) shared = g_ptr_array_new();

	ptr_array_for_each (struct function_identity, identity, identities) {
		GPtrArray *namesakes;

		identity->event->function = identity->name;
		if (!identity->name)
			continue;
		namesakes = g_hash_table_lookup(by_name, identity->name);
		if (!namesakes)
			g_hash_table_insert(by_name, (void *)identity->name,
					    namesakes = g_ptr_array_new());
		g_ptr_array_add(namesakes, identity);
		if (namesakes->len == 2)
			g_ptr_array_add(shared, namesakes);
	}
	ptr_array_for_each (const GPtrArray, namesakes, shared)
		tell_apart(namesakes);
}
