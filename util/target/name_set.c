/*
 * Patterns are filed under the hash of their literal prefix. A name is hashed once, and looked up
 * at each length that some prefix has, so matching costs the same for one pattern or thousands.
 * A bit for each such hash spares most lookups. Every few bytes of a prefix have one too, so that
 * the hashing of most names ends early.
 */
#include "util/target/name_set.h"

#include "util/base/arena.h"
#include "util/base/array.h"
#include "util/base/glob.h"

#define PREFIX_LIMIT 63
#define CHECK_STEP 4
#define FILTER_ORDER 18
#define NONE UINT32_MAX

struct name_pattern {
	const char *glob, *literal;
	bool literal_is_prefix, is_wild, has_version;
	bool takes_any_rest; /* it is the literal and a star */
	uint32_t next; /* with the same prefix hash, or NONE */
};

struct name_set {
	struct arena *arena;
	GArray *patterns;
	GHashTable *by_glob, *by_prefix; /* to an index plus 1 */
	uint64_t prefix_lengths; /* a bit for each */
	uint8_t openings[256][256 / 8]; /* a bit for the first two bytes of each possible match */
	uint8_t filter[(1 << FILTER_ORDER) / 8];
};

struct name_set *name_set__new(void)
{
	struct name_set *set = g_new0(struct name_set, 1);

	set->arena = arena__new();
	set->patterns = array__new(struct name_pattern);
	set->by_glob = g_hash_table_new(g_str_hash, g_str_equal);
	set->by_prefix = g_hash_table_new(NULL, NULL);
	return set;
}

void name_set__free(struct name_set *set)
{
	if (!set)
		return;
	arena__free(set->arena);
	g_array_unref(set->patterns);
	g_hash_table_unref(set->by_glob);
	g_hash_table_unref(set->by_prefix);
	g_free(set);
}

/* It stops at a bracket, whose end only fnmatch() knows. */
static void find_longest_literal(struct name_set *set, struct name_pattern *pattern,
				 const char *rest)
{
	while (*rest && *rest++ != '[') {
		g_autofree char *literal = glob__take_literal(&rest);

		if (strlen(literal) > strlen(pattern->literal)) {
			pattern->literal = arena__strdup(set->arena, literal);
			pattern->literal_is_prefix = false;
		}
	}
}

static uint32_t hash_step(uint32_t hash, char byte)
{
	return (hash ^ (uint8_t)byte) * 16777619 + 1;
}

static uint32_t filter_bit(uint32_t hash)
{
	return hash * 0x9e3779b1U >> (32 - FILTER_ORDER);
}

static void allow_hash(struct name_set *set, uint32_t hash)
{
	set->filter[filter_bit(hash) / 8] |= 1 << filter_bit(hash) % 8;
}

static void allow_opening(struct name_set *set, const uint8_t *prefix, size_t length)
{
	if (length == 0)
		memset(set->openings, 0xff, sizeof(set->openings));
	else if (length == 1)
		memset(set->openings[prefix[0]], 0xff, sizeof(set->openings[0]));
	else
		set->openings[prefix[0]][prefix[1] / 8] |= 1 << prefix[1] % 8;
}

/* Returns the pattern that was filed under the same hash before, or NONE. */
static uint32_t file_under_prefix(struct name_set *set, const char *prefix, uint32_t index)
{
	size_t length = MIN(strcspn(prefix, "@"), PREFIX_LIMIT);
	uint32_t hash = 0, earlier;

	for (size_t i = 0; i < length; i++) {
		if (i % CHECK_STEP == 0)
			allow_hash(set, hash);
		hash = hash_step(hash, prefix[i]);
	}
	allow_hash(set, hash);
	earlier = GPOINTER_TO_UINT(g_hash_table_lookup(set->by_prefix, GUINT_TO_POINTER(hash)));
	g_hash_table_insert(set->by_prefix, GUINT_TO_POINTER(hash), GUINT_TO_POINTER(index + 1));
	set->prefix_lengths |= 1ULL << length;
	allow_opening(set, (const uint8_t *)prefix, length);
	return earlier - 1;
}

uint32_t name_set__add(struct name_set *set, const char *glob)
{
	uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(set->by_glob, glob));
	uint32_t index = set->patterns->len;
	struct name_pattern pattern = { .has_version = strchr(glob, '@'),
					.literal_is_prefix = true };
	const char *rest = glob;

	if (known)
		return known - 1;
	pattern.glob = arena__strdup(set->arena, glob);
	pattern.literal = arena__adopt(set->arena, glob__take_literal(&rest));
	pattern.is_wild = *rest;
	pattern.takes_any_rest = !strcmp(rest, "*");
	pattern.next = file_under_prefix(set, pattern.literal, index);
	find_longest_literal(set, &pattern, rest);
	g_array_append_val(set->patterns, pattern);
	g_hash_table_insert(set->by_glob, (char *)pattern.glob, GUINT_TO_POINTER(index + 1));
	return index;
}

uint32_t name_set__size(const struct name_set *set)
{
	return set->patterns->len;
}

const char *name_set__literal(const struct name_set *set, uint32_t index, bool *is_prefix)
{
	const struct name_pattern *pattern =
		&g_array_index(set->patterns, struct name_pattern, index);

	*is_prefix = pattern->literal_is_prefix;
	return pattern->literal;
}

/* "max<long>" gives "max". Returns NULL if there are no template arguments. */
static char *without_template_arguments(const char *text)
{
	size_t length = strlen(text);
	int depth = 0;

	if (!length || text[length - 1] != '>')
		return NULL;
	do {
		length--;
		depth += (text[length] == '>') - (text[length] == '<');
	} while (length && depth);
	if (!length || g_str_has_suffix(text, "operator<=>"))
		return NULL;
	return g_strchomp(g_strndup(text, length));
}

static bool matches_text(const struct name_pattern *pattern, const char *text)
{
	if (!pattern->is_wild)
		return !strcmp(pattern->literal, text);
	if (pattern->takes_any_rest)
		return g_str_has_prefix(text, pattern->literal);
	return (pattern->literal_is_prefix || strstr(text, pattern->literal)) &&
	       glob__match(pattern->glob, text);
}

static bool matches(const struct name_pattern *pattern, const struct name *name)
{
	g_autofree char *other = NULL;

	if (pattern->has_version && name->version) {
		other = g_strconcat(name->text, name->version, NULL);
		return matches_text(pattern, other);
	}
	if (matches_text(pattern, name->text))
		return true;
	other = name->may_be_template ? without_template_arguments(name->text) : NULL;
	return other && matches_text(pattern, other);
}

static bool match_prefix(const struct name_set *set, uint32_t hash, const struct name *name,
			 GArray *indexes)
{
	uint32_t index =
		GPOINTER_TO_UINT(g_hash_table_lookup(set->by_prefix, GUINT_TO_POINTER(hash))) - 1;
	bool found = false;

	while (index != NONE) {
		const struct name_pattern *pattern =
			&g_array_index(set->patterns, struct name_pattern, index);

		if (matches(pattern, name)) {
			found = true;
			if (indexes)
				g_array_append_val(indexes, index);
		}
		index = pattern->next;
	}
	return found;
}

/* Tries the patterns under each start of @text. With no @name, they only need to exist. */
static inline bool search(const struct name_set *set, const char *text, const struct name *name,
			  GArray *indexes)
{
	const uint8_t *bytes = (const uint8_t *)text;
	uint32_t hash = 0;
	bool found = false;

	if (!bytes[0] || !(set->openings[bytes[0]][bytes[1] / 8] >> bytes[1] % 8 & 1))
		return false;
	for (uint64_t lengths = set->prefix_lengths, at = 0; lengths; lengths >>= 1, at++) {
		const bool is_allowed =
			set->filter[filter_bit(hash) / 8] >> filter_bit(hash) % 8 & 1;

		if (is_allowed && lengths & 1)
			found |= !name || match_prefix(set, hash, name, indexes);
		if (!text[at] || (!is_allowed && at % CHECK_STEP == 0))
			break;
		hash = hash_step(hash, text[at]);
	}
	return found;
}

bool name_set__may_match(const struct name_set *set, const char *text)
{
	return search(set, text, NULL, NULL);
}

bool name_set__match(const struct name_set *set, const struct name *name, GArray *indexes)
{
	return search(set, name->text, name, indexes);
}
