/* A reading as a word of a tracefs line. */
#include <inttypes.h>
#include <string.h>

#include "util/resolve/event/reading.h"

/* The kernel's limits on FETCH:TYPE. */
enum {
	LONGEST_TEXT = 63,
	DEEPEST_READ = 14
};

/* Returns the tracefs type, or NULL if it has none that shows the value rightly. */
static const char *spell_type(struct arena *arena, const struct reading *reading)
{
	const struct fetch *fetch = reading->fetch;
	const struct type *type = reading->type;

	if (fetch->op == FETCH_BITS && (fetch->number || fetch->size < type->size * 8)) {
		/* tracefs never extends a bitfield's sign. */
		if (fetch->is_signed)
			return NULL;
		return arena__printf(arena, "b%u@%" PRId64 "/%u", fetch->size, fetch->number,
				     fetch->left->op == FETCH_MEMORY ? fetch->left->size * 8 : 64);
	}
	return reading->cast
		       ?: arena__printf(arena, "%c%u",
					type->is_hex	  ? 'x'
					: type->is_signed ? 's'
							  : 'u',
					type->size * 8);
}

static int depth_of(const struct fetch *fetch)
{
	return fetch->left ? depth_of(fetch->left) + 1 : 0;
}

void reading__spell(struct resolver *resolver, uint64_t site_place, struct reading *reading)
{
	const struct fetch_site site = { resolver->arch, resolver->in_kernel, site_place };
	struct arena *arena = resolver->arena;
	g_autoptr(GString) text = NULL;
	const char *problem = NULL;

	if (!reading__is_available(reading))
		return;
	if (reading->is_verbatim) {
		reading->word = arena__strdup(arena, reading->arg->text);
		reading->cast = "";
		return;
	}
	text = g_string_new(NULL);
	reading->cast = spell_type(arena, reading);
	if (!fetch__print(reading->fetch, &site, text))
		problem = "it has to be computed, which a kept event cannot do and --trace can";
	else if (!reading->cast)
		problem =
			"a kept event cannot show the sign of a few bits; use --trace, or cast it to :u for the bare bits";
	else if (text->len + 1 + strlen(reading->cast) > LONGEST_TEXT ||
		 depth_of(reading->fetch) > DEEPEST_READ)
		problem = "its chain of pointers is longer than a kept event takes; use --trace";
	if (problem)
		reading->fetch = fetch__unavailable(arena, problem);
	else
		reading->word =
			arena__printf(arena, "%s=%s:%s", reading->name, text->str, reading->cast);
}
