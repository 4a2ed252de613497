/* What targets make of real files, sound and damaged. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <elf.h>
#include <glib/gstdio.h>

#include "util/base/array.h"
#include "util/target/debug.h"
#include "util/target/image.h"
#include "util/target/kernel.h"
#include "util/target/symbols.h"

#define FIXTURE(name) "build/fixtures/lookup/" name
#define DAMAGED_COPIES 250

static void check(struct error *err)
{
	if (err)
		fail_msg("%s", err->text);
}

static struct targets *new_targets(const char *vmlinux)
{
	return targets__new(&(struct target_options){ .vmlinux = vmlinux, .any_vmlinux = true });
}

static struct target *get(struct targets *targets, enum target_kind kind, const char *name)
{
	struct target *target;

	check(targets__get(targets, &(struct target_spec){ kind, name, 0 }, &target));
	return target;
}

/* The path of a file in a guest's root; an R in @path stands for the release. */
static char *kernel_file(const char *kernel, const char *path)
{
	g_autofree char *command = g_strconcat("tests/setup/fetch ", kernel, NULL);
	g_autofree char *folder = NULL, *release_path = NULL, *release = NULL;
	g_autoptr(GString) rest = g_string_new(path);

	assert_true(g_spawn_command_line_sync(command, &folder, NULL, NULL, NULL));
	release_path = g_build_filename(g_strchomp(folder), "release", NULL);
	assert_true(g_file_get_contents(release_path, &release, NULL, NULL));
	g_string_replace(rest, "R", g_strchomp(release), 1);
	return g_build_filename(folder, rest->str, NULL);
}

static GArray *symbols_called(struct target *target, const char *glob)
{
	autofree(name_set) names = name_set__new();
	GArray *matches = array__new(struct symbol_match);

	name_set__add(names, glob);
	check(target__match_code_symbols(target, names, matches));
	return matches;
}

static size_t count_symbols(struct target *target, const char *glob)
{
	g_autoptr(GArray) matches = symbols_called(target, glob);

	return matches->len;
}

static struct symbol only_symbol(struct target *target, const char *glob)
{
	g_autoptr(GArray) matches = symbols_called(target, glob);

	assert_int_equal(matches->len, 1);
	return g_array_index(matches, struct symbol_match, 0).symbol;
}

static const char *best_name(struct target *target, const char *alias)
{
	struct symbol symbol;

	assert_true(target__symbol_at(target, only_symbol(target, alias).address + 1, &symbol));
	return symbol.name;
}

static void libc_has_each_symbol_once(void **state G_GNUC_UNUSED)
{
	autofree(targets) targets = new_targets(NULL);
	struct target *libc = get(targets, TARGET_BINARY, "libc");

	assert_ptr_equal(get(targets, TARGET_BINARY, "/lib/x86_64-linux-gnu/libc.so.6"), libc);
	assert_string_equal(only_symbol(libc, "malloc").version, "@@GLIBC_2.2.5");
	assert_int_equal(count_symbols(libc, "realpath"), 2);
	assert_string_equal(only_symbol(libc, "realpath@GLIBC_2.2.5").name, "realpath");
	assert_int_equal(only_symbol(libc, "strlen").kind, SYMBOL_IFUNC);
	assert_false(only_symbol(libc, "_int_malloc").is_global);
	assert_string_equal(best_name(libc, "__libc_malloc"), "malloc");
	assert_string_equal(best_name(libc, "cfree"), "free");
	assert_string_equal(best_name(libc, "__write"), "write");
}

static void imports_are_no_symbols(void **state G_GNUC_UNUSED)
{
	autofree(targets) targets = new_targets(NULL);
	struct target *program = get(targets, TARGET_BINARY, FIXTURE("g++"));

	assert_true(target__imports(program, "_Unwind_*"));
	assert_false(target__imports(program, "main"));
	assert_int_equal(count_symbols(program, "_Unwind_*"), 0);
}

static void assert_demangled(const char *name, bool with_parameters, const char *expected)
{
	g_autofree char *actual = symbol__demangle(name, with_parameters);

	assert_string_equal(actual ?: "none", expected);
}

static void names_are_demangled(void **state G_GNUC_UNUSED)
{
	assert_demangled("_ZNK6shapes3Box4areaEv", false, "shapes::Box::area");
	assert_demangled("_ZNK6shapes3Box4areaEv", true, "shapes::Box::area() const");
	assert_demangled("_ZN4main6shapes4Kind4work17h0123456789abcdefE", true,
			 "main::shapes::Kind::work");
	assert_demangled("_RNvCs1234_4main4work", false, "main::work");
	assert_demangled("_Z", false, "none");
	assert_demangled("pack__name", false, "none");
}

static void assert_eligibility(struct target *target, const char *name,
			       enum kprobe_eligibility eligibility)
{
	uint64_t address = only_symbol(target, name).address;

	assert_int_equal(target__kprobe_eligibility(target, address), eligibility);
	if (eligibility != KERNEL_BLACKLISTED)
		assert_int_equal(target__has_ftrace_site(target, address),
				 eligibility == KERNEL_TAKES_PROBE);
}

static void check_anchors(struct target *target, const char *repeated_name)
{
	g_autoptr(GArray) twins = symbols_called(target, repeated_name);

	assert_in_range(twins->len, 2, SIZE_MAX);
	array_for_each (const struct symbol_match, twin, twins) {
		uint64_t offset, address;
		const char *anchor;

		check(target__base_symbol(target, twin->symbol.address, &anchor, &offset));
		assert_int_equal(count_symbols(target, anchor), 1);
		assert_true(target__symbol_address(target, anchor, offset, &address));
		assert_int_equal(address, twin->symbol.address);
	}
}

static void an_image_is_judged_by_its_tables(void **state)
{
	g_autofree char *path = kernel_file(*state, "vmlinux");
	g_autofree char *ext4_path =
		kernel_file(*state, "usr/lib/debug/lib/modules/R/kernel/fs/ext4/ext4.ko");
	autofree(targets) targets = new_targets(path);
	struct target *kernel = get(targets, TARGET_KERNEL, NULL);
	struct target *ext4 = get(targets, TARGET_MODULE, ext4_path);
	g_autofree Dwarf_Frame *frame =
		target__frame_at(kernel, only_symbol(kernel, "vfs_read").address);
	const struct btf *btf;

	assert_eligibility(kernel, "vfs_read", KERNEL_TAKES_PROBE);
	assert_eligibility(kernel, "start_kernel", KERNEL_NOT_TEXT);
	assert_eligibility(kernel, "notify_die", KERNEL_BLACKLISTED);
	assert_eligibility(kernel, "ct_nmi_enter", KERNEL_BLACKLISTED);
	assert_eligibility(kernel, "ring_buffer_lock_reserve", KERNEL_NOTRACE);
	assert_eligibility(ext4, "ext4_file_open", KERNEL_TAKES_PROBE);
	assert_eligibility(ext4, "perf_trace_ext4_free_inode", KERNEL_NOTRACE);
	assert_int_equal(count_symbols(kernel, "__pfx_*") + count_symbols(kernel, "$[xd]*"), 0);
	assert_non_null(frame);
	check_anchors(kernel, "type_show");
	check(target__btf(ext4, &btf));
}

static void ignore_symbol(const struct symbol *symbol G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
}

static void use_address(struct target *target, uint64_t address)
{
	struct symbol symbol;
	const char *anchor;
	uint64_t offset;
	Dwarf_Die unit;

	target__symbol_at(target, address, &symbol);
	target__unit_at(target, address, &unit);
	free(target__frame_at(target, address));
	target__kprobe_eligibility(target, address);
	error__free(target__base_symbol(target, address, &anchor, &offset));
}

/* Asks a file everything, and returns the first error, or NULL. */
static struct error *use_file(enum target_kind kind, const char *path)
{
	g_autoptr(GArray) functions = array__new(struct function_match);
	g_autoptr(GArray) symbols = array__new(struct symbol_match);
	g_autoptr(GArray) markers = array__new(struct marker);
	g_autoptr(GArray) units = NULL;
	autofree(targets) targets = new_targets(NULL);
	autofree(name_set) names = name_set__new();
	struct target *target;

	name_set__add(names, "*work");
	name_set__add(names, "pcspkr_*");
	TRY(targets__get(targets, &(struct target_spec){ kind, path, 0 }, &target));
	TRY(target__for_each_symbol(target, ignore_symbol, NULL));
	TRY(target__match_code_symbols(target, names, symbols));
	TRY(target__markers(target, markers));
	array_for_each (const struct symbol_match, match, symbols)
		use_address(target, match->symbol.address);
	TRY(target__match_functions(target, names, NULL, functions));
	return target__units_with_file(target, ".c", &units);
}

static struct error *use_bytes(enum target_kind kind, const char *bytes, size_t size)
{
	g_autofree char *path = NULL;
	autoclose int fd = g_file_open_tmp(NULL, &path, NULL);
	struct error *err;

	assert_int_equal(write(fd, bytes, size), size);
	err = use_file(kind, path);
	g_unlink(path);
	return err;
}

/* Spoils a few bytes of one section, or of the headers. */
static void spoil(char *bytes, size_t size, GRand *random)
{
	const Elf64_Ehdr *header = (const void *)bytes;
	const Elf64_Shdr *sections = (const void *)(bytes + header->e_shoff);
	Elf64_Shdr part = sections[g_rand_int_range(random, 0, header->e_shnum)];

	if (part.sh_type == SHT_NULL)
		part = (Elf64_Shdr){ .sh_size = sizeof(*header) };
	else if (part.sh_type == SHT_NOBITS || !part.sh_size || !g_rand_int_range(random, 0, 4))
		part = (Elf64_Shdr){ .sh_offset = header->e_shoff,
				     .sh_size = size - header->e_shoff };
	for (int count = g_rand_int_range(random, 1, 8); count--;)
		bytes[part.sh_offset + g_rand_int_range(random, 0, part.sh_size)] =
			g_rand_int_range(random, g_rand_boolean(random) ? -256 : -1, 1);
}

static void check_damaged_copies(enum target_kind kind, const char *path)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(strrchr(path, '/')));
	g_autofree char *bytes = NULL;
	size_t size, noticed = 0;

	assert_true(g_file_get_contents(path, &bytes, &size, NULL));
	check(use_bytes(kind, bytes, size));
	for (size_t cut = 0; cut < size; cut += cut / 2 + 7) {
		struct error *err = use_bytes(kind, bytes, cut);

		assert_true(error__dismiss(&err, ERROR_DAMAGED));
	}
	for (int i = 0; i < DAMAGED_COPIES; i++) {
		g_autofree char *copy = g_memdup2(bytes, size);
		struct error *err;

		spoil(copy, size, random);
		err = use_bytes(kind, copy, size);
		noticed += error__dismiss(&err, ERROR_DAMAGED);
		error__free(err);
	}
	assert_int_not_equal(noticed, 0);
}

static void damage_does_no_harm(void **state G_GNUC_UNUSED)
{
	g_autofree char *module = kernel_file(
		"6.12", "usr/lib/debug/lib/modules/R/kernel/drivers/input/misc/pcspkr.ko");

	check_damaged_copies(TARGET_BINARY, FIXTURE("gcc"));
	check_damaged_copies(TARGET_BINARY, FIXTURE("gcc-lto"));
	check_damaged_copies(TARGET_BINARY, FIXTURE("gcc-zlib"));
	check_damaged_copies(TARGET_BINARY, FIXTURE("gcc-split"));
	check_damaged_copies(TARGET_BINARY, FIXTURE("clang"));
	check_damaged_copies(TARGET_MODULE, module);
}

#define FOR_KERNEL(test, kernel)                             \
	{                                                    \
#test " " kernel, test, NULL, NULL, (char[]) \
		{                                            \
			kernel                               \
		}                                            \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(libc_has_each_symbol_once),
		cmocka_unit_test(imports_are_no_symbols),
		cmocka_unit_test(names_are_demangled),
		FOR_KERNEL(an_image_is_judged_by_its_tables, "6.1"),
		FOR_KERNEL(an_image_is_judged_by_its_tables, "6.12"),
		FOR_KERNEL(an_image_is_judged_by_its_tables, "arm64"),
		cmocka_unit_test(damage_does_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
