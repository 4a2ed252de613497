#include "util/attach/backend.h"

const struct way *const ways[] = {
	&way_multi,	      &way_link,   &way_ftrace, &way_assisted_stacked, &way_stacked,
	&way_assisted_single, &way_single, NULL,
};

G_STATIC_ASSERT(G_N_ELEMENTS(ways) <= WAY_LIMIT);

bool ways__is_first_of_its_name(size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (g_str_equal(ways[i]->name, ways[index]->name))
			return false;
	return true;
}
