/* Holds each shortcut through debug data against a walk over every unit, on real files. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dwarf.h>
#include <glob.h>

#include "util/base/array.h"
#include "util/base/glob.h"
#include "util/target/debug.h"
#include "util/target/symbols.h"

#define SEED 20
#define FIXTURE(name) "build/fixtures/lookup/" name

struct sample {
	const char *label;
	enum target_kind kind;
	const char *path;
	const char *kernel; /* then @path is a glob under that kernel's folder */
	const char *const *known; /* pairs of a name and its least number of copies */
	const char *source;
};

struct pair {
	const struct sample *sample;
	char *path;
	struct targets *owners[2];
	struct target *quick, *plain;
	GArray *functions; /* struct symbol */
	GRand *random;
};

static void check(struct error *err)
{
	if (err)
		fail_msg("%s", err->text);
}

/* Falling back on the plain walk would make every comparison pass. */
static void refuse_fallback(const char *text)
{
	assert_null(strstr(text, "Reading every unit"));
}

static char *path_of(const struct sample *sample)
{
	g_autofree char *command = g_strconcat("tests/setup/fetch ", sample->kernel, NULL);
	g_autofree char *folder = NULL, *pattern = NULL;
	glob_t found;
	char *path;

	if (!sample->kernel)
		return g_strdup(sample->path);
	assert_true(g_spawn_command_line_sync(command, &folder, NULL, NULL, NULL));
	pattern = g_build_filename(g_strchomp(folder), sample->path, NULL);
	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	path = g_strdup(found.gl_pathv[0]);
	globfree(&found);
	return path;
}

static struct target *open_target(struct pair *pair, bool plain_walk)
{
	static const struct log log = { LOG_LEVEL_DEBUG, refuse_fallback };
	bool is_kernel = pair->sample->kind == TARGET_KERNEL;
	struct target_spec spec = { pair->sample->kind, is_kernel ? NULL : pair->path, 0 };
	struct target_options options = { .vmlinux = is_kernel ? pair->path : NULL,
					  .any_vmlinux = true,
					  .plain_walk = plain_walk,
					  .log = plain_walk ? NULL : &log };
	struct target *target;

	pair->owners[plain_walk] = targets__new(&options);
	check(targets__get(pair->owners[plain_walk], &spec, &target));
	return target;
}

static void keep_function(const struct symbol *symbol, void *functions)
{
	if (symbol->kind == SYMBOL_FUNCTION && symbol->size)
		g_array_append_vals(functions, symbol, 1);
}

static const struct symbol *draw_function(const struct pair *pair)
{
	return &g_array_index(pair->functions, struct symbol,
			      g_rand_int_range(pair->random, 0, pair->functions->len));
}

/* A whole name, or a glob on its start, its end or its middle. */
static char *draw_pattern(const struct pair *pair, unsigned int shape)
{
	const char *name = draw_function(pair)->name;
	size_t length = strlen(name), cut = length / 4;
	bool open_start = shape & 1, open_end = shape & 2;
	g_autofree char *part =
		g_strndup(name + open_start * cut, length - (open_start + open_end) * cut);
	g_autofree char *escaped = glob__escape(part);

	return g_strconcat(open_start ? "*" : "", escaped, open_end ? "*" : "", NULL);
}

static GArray *match(struct target *target, const struct name_set *names)
{
	GArray *matches = array__new(struct function_match);

	check(target__match_functions(target, names, NULL, matches));
	return matches;
}

static char *describe(GArray *matches, uint32_t pattern)
{
	GString *text = g_string_new(NULL);

	array_for_each (struct function_match, found, matches)
		if (found->pattern == pattern)
			g_string_append_printf(text, "%lx in %lx\n", dwarf_dieoffset(&found->die),
					       dwarf_dieoffset(&found->subprogram));
	return g_string_free(text, false);
}

/* Looks for @count patterns from @first on, and returns how many copies they have. */
static size_t compare_group(const struct pair *pair, const GPtrArray *patterns, GArray *expected,
			    size_t first, size_t count)
{
	autofree(name_set) names = name_set__new();
	g_autoptr(GArray) actual = NULL;

	count = MIN(count, patterns->len - first);
	for (size_t i = 0; i < count; i++)
		name_set__add(names, patterns->pdata[first + i]);
	actual = match(pair->quick, names);
	for (size_t i = 0; i < count; i++) {
		g_autofree char *quick = describe(actual, i);
		g_autofree char *plain = describe(expected, first + i);

		if (strcmp(quick, plain))
			fail_msg("%s gave\n%sand not\n%s", (char *)patterns->pdata[first + i],
				 quick, plain);
	}
	return actual->len;
}

static void add_pattern(struct name_set *names, GPtrArray *patterns, char *pattern)
{
	if (name_set__add(names, pattern) == patterns->len)
		g_ptr_array_add(patterns, pattern);
	else
		g_free(pattern);
}

static void compare_functions(const struct pair *pair)
{
	const char *const *known = pair->sample->known;
	g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
	autofree(name_set) names = name_set__new();
	g_autoptr(GArray) expected = NULL;
	size_t known_count = g_strv_length((char **)known) / 2;

	for (size_t i = 0; i < known_count; i++)
		add_pattern(names, patterns, g_strdup(known[2 * i]));
	for (unsigned int i = 0; i < 120; i++)
		add_pattern(names, patterns, draw_pattern(pair, i < 12 ? i % 4 : 0));
	expected = match(pair->plain, names);

	for (size_t i = 0; i < known_count; i++)
		assert_in_range(compare_group(pair, patterns, expected, i, 1),
				strtoul(known[2 * i + 1], NULL, 10), SIZE_MAX);
	for (size_t i = known_count; i < MIN(known_count + 20, patterns->len); i++)
		compare_group(pair, patterns, expected, i, 1);
	for (size_t i = 0; i < patterns->len; i += 20)
		compare_group(pair, patterns, expected, i, 20);
	compare_group(pair, patterns, expected, 0, patterns->len);
}

struct source_walk {
	const char *suffix;
	GHashTable *statements;
};

static void add_statement(GHashTable *keys, Dwarf_Die *unit, const char *path, uint64_t address,
			  int line)
{
	g_hash_table_add(
		keys, g_strdup_printf("%lx %s %lx %d", dwarf_dieoffset(unit), path, address, line));
}

static bool add_statements_by_libdw(Dwarf_Die *unit, void *context)
{
	const struct source_walk *walk = context;
	Dwarf_Attribute attribute;
	const char *folder =
		dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
	Dwarf_Lines *lines;
	size_t count = 0;

	if (dwarf_tag(unit) == DW_TAG_compile_unit)
		dwarf_getsrclines(unit, &lines, &count);
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		const char *path = dwarf_linesrc(line, NULL, NULL);
		Dwarf_Addr address;
		bool is_end;
		int number;

		dwarf_lineendsequence(line, &is_end);
		dwarf_lineaddr(line, &address);
		dwarf_lineno(line, &number);
		if (!is_end && source_path__matches(folder, path, walk->suffix))
			add_statement(walk->statements, unit, path, address, number);
	}
	return false;
}

static void compare_sources(const struct pair *pair)
{
	g_autoptr(GHashTable) plain = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) quick = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) units = NULL;
	GHashTableIter keys;
	void *key;

	target__search_units(pair->plain, NULL, add_statements_by_libdw,
			     &(struct source_walk){ pair->sample->source, plain });
	check(target__units_with_file(pair->quick, pair->sample->source, &units));
	array_for_each (struct row_request, unit, units)
		array_for_each (const struct statement_row, row, unit->rows)
			add_statement(quick, &unit->die, unit->paths->pdata[row->file],
				      row->address, (int)row->line);
	assert_int_not_equal(g_hash_table_size(plain), 0);
	for (g_hash_table_iter_init(&keys, plain); g_hash_table_iter_next(&keys, &key, NULL);)
		if (!g_hash_table_contains(quick, key))
			fail_msg("%s is missing", (char *)key);
	assert_int_equal(g_hash_table_size(quick), g_hash_table_size(plain));
}

struct name_walk {
	const char *name; /* NULL to take one from the first unit that has one */
	GString *entries;
};

static bool add_data_entries(Dwarf_Die *unit, void *context)
{
	struct name_walk *walk = context;
	Dwarf_Die die;

	for (int done = dwarf_child(unit, &die); !done; done = dwarf_siblingof(&die, &die)) {
		const int tag = dwarf_tag(&die);
		const char *name = tag == DW_TAG_variable || tag == DW_TAG_structure_type
					   ? dwarf_diename(&die)
					   : NULL;

		walk->name = walk->name ?: name;
		if (name && !strcmp(name, walk->name))
			g_string_append_printf(walk->entries, "%lx\n", dwarf_dieoffset(&die));
	}
	return false;
}

static void compare_named_units(const struct pair *pair)
{
	g_autoptr(GString) quick = g_string_new(NULL);
	g_autoptr(GString) plain = g_string_new(NULL);
	struct name_walk walk = { NULL, plain };

	target__search_units(pair->plain, NULL, add_data_entries, &walk);
	assert_true(plain->len || !pair->sample->kernel);
	walk.entries = quick;
	target__search_units(pair->quick, walk.name, add_data_entries, &walk);
	assert_string_equal(quick->str, plain->str);
}

static void add_even_statement(Dwarf_Line *line, GHashTable *keys)
{
	Dwarf_Addr address;
	int number, column;
	bool is_statement, is_end;

	dwarf_linebeginstatement(line, &is_statement);
	dwarf_lineendsequence(line, &is_end);
	dwarf_lineaddr(line, &address);
	dwarf_lineno(line, &number);
	dwarf_linecol(line, &column);
	if (is_statement && !is_end && number % 2 == 0)
		g_hash_table_add(keys, g_strdup_printf("%lx %d %d", address, number, column));
}

static void compare_rows(const struct pair *pair, Dwarf_Die *unit)
{
	g_autoptr(GHashTable) expected =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) actual = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) rows = array__new(struct statement_row);
	struct row_request request = { *unit, rows };
	Dwarf_Lines *lines;
	size_t count = 0;

	for (size_t i = 0; i < ROW_REQUEST_LINES; i += 2)
		request.lines[i] = true;
	target__read_statements(pair->quick, &request, 1);
	dwarf_getsrclines(unit, &lines, &count);
	for (size_t i = 0; i < count; i++)
		add_even_statement(dwarf_onesrcline(lines, i), expected);
	array_for_each (const struct statement_row, row, rows) {
		char *key = g_strdup_printf("%lx %u %u", row->address, row->line, row->column);

		assert_true(g_hash_table_contains(expected, key));
		g_hash_table_add(actual, key);
	}
	assert_int_equal(g_hash_table_size(actual), g_hash_table_size(expected));
}

static void compare_frames(const struct pair *pair, uint64_t address)
{
	g_autofree Dwarf_Frame *quick = target__frame_at(pair->quick, address);
	g_autofree Dwarf_Frame *plain = target__frame_at(pair->plain, address);
	Dwarf_Op *quick_ops, *plain_ops;
	size_t quick_count, plain_count;

	assert_int_equal(!quick, !plain);
	if (!plain)
		return;
	assert_int_equal(dwarf_frame_cfa(quick, &quick_ops, &quick_count), 0);
	assert_int_equal(dwarf_frame_cfa(plain, &plain_ops, &plain_count), 0);
	assert_int_equal(quick_count, plain_count);
	for (size_t i = 0; i < plain_count; i++) {
		assert_int_equal(quick_ops[i].number, plain_ops[i].number);
		assert_int_equal(quick_ops[i].number2, plain_ops[i].number2);
	}
}

static void compare_addresses(const struct pair *pair)
{
	for (int i = 0; i < 300; i++) {
		const struct symbol *function = draw_function(pair);
		uint64_t address = function->address + function->size / 2;
		struct symbol found;
		Dwarf_Die quick, plain;

		assert_true(target__symbol_at(pair->quick, address, &found));
		assert_in_range(address, found.address, found.address + found.size - 1);
		compare_frames(pair, address);
		if (!target__unit_at(pair->plain, address, &plain))
			continue;
		assert_true(target__unit_at(pair->quick, address, &quick));
		assert_int_equal(dwarf_dieoffset(&quick), dwarf_dieoffset(&plain));
		if (i % 30 == 0)
			compare_rows(pair, &quick);
	}
}

static void shortcuts_agree(void **state)
{
	struct pair pair = { .sample = *state, .random = g_rand_new_with_seed(SEED) };

	pair.path = path_of(pair.sample);
	pair.quick = open_target(&pair, false);
	pair.plain = open_target(&pair, true);
	pair.functions = array__new(struct symbol);
	check(target__for_each_symbol(pair.plain, keep_function, pair.functions));
	compare_functions(&pair);
	compare_sources(&pair);
	compare_named_units(&pair);
	compare_addresses(&pair);

	g_array_unref(pair.functions);
	targets__free(pair.owners[0]);
	targets__free(pair.owners[1]);
	g_rand_free(pair.random);
	g_free(pair.path);
}

#define KNOWN(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define IN_C \
	KNOWN("work", "1", "twin", "2", "inc", "2", "note_value", "2", "small", "1", "*ork", "2")
#define IN_CXX KNOWN("largest", "2", "largest<int>", "1", "area", "1", "square", "1", "*", "20")
#define IN_KERNEL \
	KNOWN("vfs_read", "1", "kfree", "1", "fls", "50", "list_add", "50", "tcp_v4_*", "20")
#define C_PROGRAM(name)                                                           \
	{                                                                         \
		name, TARGET_BINARY, FIXTURE(name), NULL, IN_C, "lookup/shared.h" \
	}
#define CXX_PROGRAM(name)                                                     \
	{                                                                     \
		name, TARGET_BINARY, FIXTURE(name), NULL, IN_CXX, "shapes.cc" \
	}
#define MODULES "usr/lib/debug/lib/modules/*/kernel/"

int main(void)
{
	struct sample samples[] = {
		C_PROGRAM("gcc"),
		C_PROGRAM("gcc-dwarf4"),
		C_PROGRAM("gcc-dwarf64"),
		C_PROGRAM("gcc-inline-strings"),
		C_PROGRAM("gcc-lto"),
		C_PROGRAM("gcc-split"),
		C_PROGRAM("gcc-split-dwarf4"),
		C_PROGRAM("gcc-zlib"),
		C_PROGRAM("gcc-zlib-gnu"),
		C_PROGRAM("gcc-zstd"),
		C_PROGRAM("clang"),
		C_PROGRAM("clang-dwarf4"),
		C_PROGRAM("clang-lto"),
		C_PROGRAM("dwz"),
		CXX_PROGRAM("dwz-cxx"),
		CXX_PROGRAM("g++"),
		CXX_PROGRAM("g++-types"),
		CXX_PROGRAM("clang++"),
		{ "go", TARGET_BINARY, FIXTURE("go"), NULL, KNOWN("main.work", "1"), "main.go" },
		{ "rust", TARGET_BINARY, FIXTURE("rust"), NULL, KNOWN("work", "1"),
		  "lookup/main.rs" },
		{ "libc", TARGET_BINARY, "libc", NULL,
		  KNOWN("__libc_malloc", "1", "tcache_get", "2"), "malloc.c" },
		{ "python", TARGET_BINARY, "/usr/bin/python3.11", NULL,
		  KNOWN("PyList_Append", "2", "Py_DECREF", "1000"), "listobject.c" },
		{ "libstdc++", TARGET_BINARY, "/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6",
		  NULL, KNOWN("push_back", "2", "_M_construct", "2"), "locale.cc" },
		{ "vmlinux", TARGET_KERNEL, "vmlinux", "6.12", IN_KERNEL, "fs/open.c" },
		{ "arm64 vmlinux", TARGET_KERNEL, "vmlinux", "arm64", IN_KERNEL, "net/tcp.h" },
		{ "xfs", TARGET_MODULE, MODULES "fs/xfs/xfs.ko", "6.1",
		  KNOWN("xfs_file_open", "1", "XFS_I", "20"), "xfs_file.c" },
		{ "arm64 ext4", TARGET_MODULE, MODULES "fs/ext4/ext4.ko", "arm64",
		  KNOWN("ext4_file_open", "1", "EXT4_SB", "20"), "ext4/file.c" },
	};
	struct CMUnitTest tests[G_N_ELEMENTS(samples)];

	for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
		tests[i] = (struct CMUnitTest){ .name = samples[i].label,
						.test_func = shortcuts_agree,
						.initial_state = &samples[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
