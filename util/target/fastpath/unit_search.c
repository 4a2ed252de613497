/* Visits the units that may hold a name, for what the skimmer does not find: variables and types.
 */
#include "util/base/glob.h"
#include "util/target/fastpath/abbrevs.h"
#include "util/target/fastpath/prefilter.h"

/* Returns NULL if any unit may hold it, as when entries take their names from other units. */
static struct sieve *sieve_for(const struct target *target, const char *name)
{
	const struct debug_info *info = target->debug_info;
	autofree(name_set) names = name_set__new();
	g_autofree char *glob = name ? glob__escape(name) : NULL;

	if (!name || debug_info__has_far_origins(info))
		return NULL;
	name_set__add(names, glob);
	return sieve__new(info, names);
}

bool target__search_units(struct target *target, const char *name,
			  bool (*visit)(Dwarf_Die *unit, void *), void *context)
{
	struct debug_info *info = target__debug_info(target);
	autofree(sieve) sieve = info ? sieve_for(target, name) : NULL;
	struct unit *unit;
	Dwarf_Die top;

	for (size_t i = 0; info && (unit = dwarf_file__skim_unit(&info->main, i)); i++)
		if (sieve__passes(sieve, unit) && target__open_unit(target, unit, &top) &&
		    visit(&top, context))
			return true;
	return false;
}
