#include "util/attach/map_setting.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/base/array.h"
#include "util/base/suggest.h"

#define bad_setting(...) error__new(ERROR_SPEC, __VA_ARGS__)
#define FORMS "Write maps.NAME.value[INDEXES]=NUMBER or maps.NAME.event[INDEXES]=ALIAS."

static bool take_index(const char **text, uint32_t *ret)
{
	char *end;
	uint64_t number;

	if (!g_ascii_isdigit(**text))
		return false;
	number = strtoull(*text, &end, g_str_has_prefix(*text, "0x") ? 16 : 10);
	*ret = MIN(number, UINT32_MAX);
	*text = end;
	return true;
}

static bool take_word(const char **text, const char *word)
{
	const bool is_there = g_str_has_prefix(*text, word);

	*text += is_there ? strlen(word) : 0;
	return is_there;
}

/* @text is what follows the `[`. */
static struct error *setting__parse_indexes(struct setting *setting, struct arena *arena,
					    const char *text)
{
	struct index_range *ranges = arena__make(arena, struct index_range, strlen(text));
	bool is_good;

	if (!strcmp(text, "all]"))
		return NULL;
	setting->ranges = ranges;
	do {
		struct index_range range = { 0 };

		is_good = take_index(&text, &range.first);
		range.last = range.first;
		if (is_good && take_word(&text, "..."))
			is_good = take_index(&text, &range.last) && range.last >= range.first;
		if (is_good)
			ranges[setting->range_count++] = range;
	} while (is_good && take_word(&text, ","));
	if (!is_good || strcmp(text, "]") != 0)
		return bad_setting("Invalid indexes. Write [all], or a list such as [0,3...5].");
	return NULL;
}

static struct error *setting__check_indexes(const struct setting *setting, uint32_t count,
					    const char *what)
{
	for (size_t i = 0; i < setting->range_count; i++)
		if (setting->ranges[i].last >= count)
			return bad_setting("Index too large: %u, and there are %u %s.",
					   setting->ranges[i].last, count, what);
	return NULL;
}

static struct error *setting__find_map(struct setting *setting, struct bpf_object *object,
				       const char *name)
{
	autofree(suggestions) suggestions = suggestions__new(name);
	struct bpf_map *map;

	setting->map = bpf_object__find_map_by_name(object, name);
	if (setting->map)
		return NULL;
	bpf_object__for_each_map (map, object)
		suggestions__offer(suggestions, bpf_map__name(map));
	return suggestions__hint(
		suggestions, error__new(ERROR_NOT_FOUND, "Target map '%s' doesn't exist.", name));
}

static struct error *setting__require_type(const struct setting *setting, enum bpf_map_type type)
{
	if (bpf_map__type(setting->map) == type)
		return NULL;
	return bad_setting("Wrong map type: '%s' has the type %s, and this term needs %s.",
			   bpf_map__name(setting->map),
			   libbpf_bpf_map_type_str(bpf_map__type(setting->map)) ?: "unknown",
			   libbpf_bpf_map_type_str(type));
}

static struct error *setting__parse_number(struct setting *setting, const char *text)
{
	const uint32_t size = bpf_map__value_size(setting->map);
	const bool is_negative = *text == '-';
	const char *digits = text + is_negative;
	uint64_t magnitude;
	char *end;

	TRY(setting__require_type(setting, BPF_MAP_TYPE_ARRAY));
	if (size != 1 && size != 2 && size != 4 && size != 8)
		return bad_setting(
			"Incorrect map value size: %u bytes, and a number has 1, 2, 4 or 8.", size);
	errno = 0;
	magnitude = strtoull(digits, &end, g_str_has_prefix(digits, "0x") ? 16 : 10);
	if (!g_ascii_isdigit(*digits) || *end)
		return bad_setting("Invalid value: '%s' is not a number.", text);
	if (errno ||
	    magnitude > (is_negative ? 1ULL << (size * 8 - 1) : UINT64_MAX >> (64 - size * 8)))
		return bad_setting("Invalid value: %s does not fit in %u bits.", text, size * 8);
	setting->number = is_negative ? -magnitude : magnitude;
	return setting__check_indexes(setting, bpf_map__max_entries(setting->map), "entries");
}

static struct error *setting__parse_event(struct setting *setting, struct existing_set *events,
					  const char *alias)
{
	const uint32_t cpu_count = libbpf_num_possible_cpus();

	TRY(setting__require_type(setting, BPF_MAP_TYPE_PERF_EVENT_ARRAY));
	TRY(existing_set__claim(events, alias, &setting->event));
	/* With too few slots, what happens on the other CPUs would be lost unnoticed. */
	if (bpf_map__max_entries(setting->map) < cpu_count)
		bpf_map__set_max_entries(setting->map, cpu_count);
	return setting__check_indexes(setting, cpu_count, "CPUs");
}

/* Cuts @text at @separator, and returns what followed or NULL. */
static char *cut_at(char *separator)
{
	if (separator)
		*separator++ = '\0';
	return separator;
}

static struct error *setting__parse(struct setting *setting, struct arena *arena,
				    struct bpf_object *object, struct existing_set *events)
{
	g_autofree char *key = g_strdup(setting->text);
	const char *value = cut_at(strchr(key, '=')), *indexes = cut_at(strchr(key, '['));
	const char *name = key;
	const bool has_prefix = take_word(&name, "maps.") || take_word(&name, "map:");
	const char *option = cut_at(strrchr(key + (name - key), '.'));

	if (!has_prefix || !option)
		return bad_setting("Invalid config option.\n" FORMS);
	if (strcmp(option, "value") != 0 && strcmp(option, "event") != 0)
		return bad_setting("Invalid map option '%s'.\n" FORMS, option);
	TRY(setting__find_map(setting, object, name));
	if (!value || !*value)
		return bad_setting("Config value not set.\n" FORMS);
	if (indexes)
		TRY(setting__parse_indexes(setting, arena, indexes));
	return *option == 'v' ? setting__parse_number(setting, value)
			      : setting__parse_event(setting, events, value);
}

static size_t term_length(const char *text)
{
	size_t length = 0;

	for (bool in_brackets = false; text[length] && (in_brackets || text[length] != ',');
	     length++)
		in_brackets = text[length] == '[' || (in_brackets && text[length] != ']');
	return length;
}

struct error *settings__parse(struct arena *arena, const char *text, struct bpf_object *object,
			      struct existing_set *events, GArray *settings)
{
	do {
		const size_t length = term_length(text);
		struct setting setting = { .text = arena__adopt(arena, g_strndup(text, length)) };
		struct error *err = setting__parse(&setting, arena, object, events);

		if (err)
			return error__prefix(err, "--set %s: ", setting.text);
		g_array_append_val(settings, setting);
		text += length;
	} while (take_word(&text, ","));
	return NULL;
}

static struct error *setting__apply_range(const struct setting *setting, struct index_range range)
{
	const int map = bpf_map__fd(setting->map);

	for (uint32_t index = range.first; index <= range.last; index++) {
		struct error *err = NULL;

		if (setting->event)
			err = existing__put_in_map(setting->event, map, index);
		else if (bpf_map_update_elem(map, &index, &setting->number, BPF_ANY))
			err = error__system(errno, "Cannot set entry %u", index);
		if (err)
			return error__prefix(err, "--set %s: ", setting->text);
	}
	return NULL;
}

struct error *setting__apply(const struct setting *setting)
{
	const struct index_range all = { 0, bpf_map__max_entries(setting->map) - 1 };

	for (size_t i = 0; i < setting->range_count; i++)
		TRY(setting__apply_range(setting, setting->ranges[i]));
	return setting->range_count ? NULL : setting__apply_range(setting, all);
}
