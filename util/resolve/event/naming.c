#include "util/resolve/event/naming.h"

#include <inttypes.h>
#include <string.h>

#include "util/base/glob.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/point/names.h"

#define IDENTIFIER_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

static bool is_identifier_character(char character)
{
	return g_ascii_isalnum(character) || character == '_';
}

const char *identifier__make(struct arena *arena, const char *wanted, const char *suffix,
			     size_t limit)
{
	enum {
		HASH_LENGTH = sizeof("_123456") - 1
	};
	g_autoptr(GString) name = g_string_new(g_ascii_isdigit(*wanted) ? "_" : "");
	const size_t room = limit - strlen(suffix);

	/* Each run of other characters becomes one underscore, and none at the end. */
	for (const char *at = wanted; *at; at++)
		if (is_identifier_character(*at))
			g_string_append_c(name, *at);
		else if (is_identifier_character(at[1]))
			g_string_append_c(name, '_');
	if (name->len > room) {
		g_string_truncate(name, room - HASH_LENGTH);
		g_string_append_printf(name, "_%06x", g_str_hash(wanted) & 0xffffff);
	}
	return arena__adopt(arena, g_strconcat(name->len ? name->str : "_", suffix, NULL));
}

bool argument_name__is_reserved(const char *name)
{
	static const char *const reserved[] = {
		"common_type",	  "common_flags", "common_preempt_count",
		"common_pid",	  "common_tgid",  "__probe_ip",
		"__probe_ret_ip", "__probe_func", NULL
	};

	return g_strv_contains(reserved, name);
}

bool spec__is_glob(const struct spec *spec)
{
	return spec->point.name && glob__is_wild(spec->point.name);
}

const char *naming__group(struct resolver *resolver, const struct spec *spec,
			  const struct place *place)
{
	const char *path = resolver->identity->name, *slash = strrchr(path, '/');
	const char *file = slash ? slash + 1 : path;
	struct arena *arena = resolver->arena;

	if (spec->group || resolver->in_kernel)
		return spec->group ?: "probe";
	return identifier__make(
		arena,
		place->marker ? arena__printf(arena, "sdt_%s", place->marker->provider)
			      : arena__printf(arena, "probe_%.*s",
					      (int)strspn(file, IDENTIFIER_CHARACTERS), file),
		"", SPEC_NAME_LIMIT);
}

static char *base_name(struct resolver *resolver, const struct spec *spec,
		       const struct place *place)
{
	const struct point *point = &spec->point;
	const bool is_named = point->kind == POINT_FUNCTION && !spec__is_glob(spec);
	g_autofree char *typed = is_named ? glob__unescape(point->name) : NULL;
	const char *name = typed ?: place->name ?: "unnamed";
	/* A symbol keeps its mangled name only if that is how it was asked for. */
	g_autofree char *demangled = point->name && g_str_has_prefix(point->name, "_")
					     ? NULL
					     : symbol__demangle(name, false);

	if (point->kind == POINT_ADDRESS)
		return g_strdup_printf("abs_%" PRIx64, point->offset);
	if (place->marker || (strchr(name, '.') && place__is_go(resolver, place)))
		return g_strdup(name);
	name = demangled ?: name;
	if (name__is_qualified(name))
		return name__last_word(name);
	return g_strndup(name, strcspn(name, ".@"));
}

const char *naming__event(struct resolver *resolver, const struct spec *spec,
			  const struct place *place, unsigned int copy)
{
	const struct point *point = &spec->point;
	g_autofree char *base =
		spec->event ? g_strdup(spec->event) : base_name(resolver, spec, place);
	g_autoptr(GString) suffix = g_string_new(NULL);

	if (!spec->event && point->kind == POINT_FUNCTION && point->line)
		g_string_append_printf(suffix, "_L%u", point->line);
	if (point->is_return)
		g_string_append(suffix, "__return");
	if (copy)
		g_string_append_printf(suffix, "_%u", copy);
	if (!spec->event && *base == '~')
		g_string_prepend(suffix, "_dtor");
	return identifier__make(resolver->arena, base + (*base == '~'), suffix->str,
				SPEC_NAME_LIMIT);
}

const char *naming__function(struct resolver *resolver, const struct place *place)
{
	Dwarf_Die function = place->function;
	const char *mangled =
		place->has_dwarf && !place->marker ? die__linkage_name(&function) : NULL;
	char *demangled = place->name ? symbol__demangle(mangled ?: place->name, false) : NULL;

	return demangled ? arena__adopt(resolver->arena, demangled)
			 : arena__strdup(resolver->arena, place->name);
}
