/* perf's names where it has one, cut down to what the kernel takes. */
#include "util/resolve/event/naming.h"

#include <glib/gprintf.h>
#include <inttypes.h>
#include <string.h>

#include "util/base/glob.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/point/declaration.h"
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
	const size_t room = limit - strlen(suffix);
	char name[SPEC_NAME_LIMIT + 1] = "_";
	size_t length = g_ascii_isdigit(*wanted);

	/* Each run of other characters becomes one underscore, and none at the end. */
	for (const char *at = wanted; *at && length <= room; at++)
		if (is_identifier_character(*at))
			name[length++] = *at;
		else if (is_identifier_character(at[1]))
			name[length++] = '_';
	if (length > room) {
		length = room;
		g_snprintf(name + room - HASH_LENGTH, HASH_LENGTH + 1, "_%06x",
			   g_str_hash(wanted) & 0xffffff);
	}
	g_stpcpy(name + MAX(length, 1), suffix);
	return arena__strdup(arena, name);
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

static const char *name_group(struct arena *arena, const char *kind, const char *name,
			      size_t length)
{
	return identifier__make(arena, arena__printf(arena, "%s_%.*s", kind, (int)length, name), "",
				SPEC_NAME_LIMIT);
}

const char *naming__group(struct resolver *resolver, const struct spec *spec,
			  const struct srcloc *srcloc)
{
	const struct marker *marker = srcloc->marker;

	if (spec->group || resolver->in_kernel)
		return spec->group ?: "probe";
	if (marker)
		return name_group(resolver->arena, "sdt", marker->provider,
				  strlen(marker->provider));
	if (!resolver->group) {
		const char *path = resolver->identity->name, *slash = strrchr(path, '/');
		const char *file = slash ? slash + 1 : path;

		resolver->group = name_group(resolver->arena, "probe", file,
					     strspn(file, IDENTIFIER_CHARACTERS));
	}
	return resolver->group;
}

static char *base_name(struct resolver *resolver, const struct spec *spec,
		       const struct srcloc *srcloc)
{
	const struct point *point = &spec->point;
	const bool is_named = point->kind == POINT_FUNCTION && !spec__is_glob(spec);
	g_autofree char *typed = is_named ? glob__unescape(point->name) : NULL;
	const char *name = typed ?: srcloc->name ?: "unnamed";
	/* A symbol keeps its mangled name only if that is how it was asked for. */
	g_autofree char *demangled = point->name && g_str_has_prefix(point->name, "_")
					     ? NULL
					     : symbol__demangle(name, false);

	if (point->kind == POINT_ADDRESS)
		return g_strdup_printf("abs_%" PRIx64, point->offset);
	if (srcloc->marker || (strchr(name, '.') && srcloc__is_go(resolver, srcloc)))
		return g_strdup(name);
	name = demangled ?: name;
	if (name__is_qualified(name))
		return name__last_word(name);
	return g_strndup(name, strcspn(name, ".@"));
}

const char *naming__event(struct resolver *resolver, const struct spec *spec,
			  const struct srcloc *srcloc, unsigned int copy)
{
	const struct point *point = &spec->point;
	g_autofree char *base =
		spec->event ? g_strdup(spec->event) : base_name(resolver, spec, srcloc);
	char suffix[sizeof("_dtor_L4294967295__return_4294967295")];
	char *end = g_stpcpy(suffix, !spec->event && *base == '~' ? "_dtor" : "");
	Dwarf_Die function = srcloc->function;

	if (point->last_line)
		end += g_sprintf(end, "_L%u",
				 srcloc->line - MIN(srcloc->line,
						    declaration__of(resolver, &function).line));
	else if (!spec->event && point->kind == POINT_FUNCTION && point->line)
		end += g_sprintf(end, "_L%u", point->line);
	if (point->is_return)
		end = g_stpcpy(end, "__return");
	if (copy)
		g_sprintf(end, "_%u", copy);
	return identifier__make(resolver->arena, base + (*base == '~'), suffix, SPEC_NAME_LIMIT);
}
