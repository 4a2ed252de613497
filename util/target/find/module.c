/* Finds the module that -m names, by file or by name, loaded or not. */
#include "util/base/cursor.h"
#include "util/base/suggest.h"
#include "util/target/find/root.h"
#include "util/target/find/search.h"
#include "util/target/procfs/running.h"

#define THIS_MODULE ".gnu.linkonce.this_module"
#define NAME_OFFSET 24 /* in struct module */

const char *module_file__info(const struct elf_file *file, const char *key)
{
	const struct section *info = elf_file__section(file, ".modinfo");
	struct cursor in = info ? cursor__over(info->data, info->size) : (struct cursor){ 0 };

	while (cursor__left(&in)) {
		const char *field = cursor__string(&in);

		if (g_str_has_prefix(field, key) && field[strlen(key)] == '=')
			return field + strlen(key) + 1;
	}
	return NULL;
}

/* kernel/sound/snd-pcm.ko.xz gives snd_pcm. */
static char *name_of_path(const char *path)
{
	char *name = g_path_get_basename(path);
	char *suffix = strstr(name, ".ko");

	if (suffix)
		*suffix = '\0';
	return g_strdelimit(name, "-", '_');
}

static char *name_of_file(const struct elf_file *file)
{
	const struct section *module = elf_file__section(file, THIS_MODULE);
	const char *name = module_file__info(file, "name");
	struct cursor in = cursor__over(module->data, module->size);

	if (!name && cursor__skip(&in, NAME_OFFSET))
		name = cursor__string(&in);
	return name && *name ? g_strdup(name) : name_of_path(file->path);
}

static bool is_module_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!g_ascii_isalnum(*at) && !strchr("_-.", *at))
			return false;
	return *name && *name != '.';
}

static struct error *check_against_loaded(struct target *target)
{
	struct target_identity *identity = &target->identity;
	g_autofree char *loaded_id = running__build_id(identity->name);

	if (!running__has_module(identity->name))
		return NULL;
	identity->is_running = !loaded_id || !g_strcmp0(loaded_id, target->build_id);
	if (identity->is_running || target->options->any_vmlinux)
		return NULL;
	return error__new(ERROR_SPEC,
			  "%s is not the %s that is loaded: its build ID is %s, and the loaded "
			  "module's is %s.\nReload the module, or name the loaded one with -m %s.",
			  identity->path, identity->name, target->build_id ?: "missing", loaded_id,
			  identity->name);
}

static struct error *open_file(struct target *target, const char *path)
{
	struct elf_file *file;

	TRY(elf_file__open(path, &file));
	target__set_file(target, file);
	if (file->header.e_type != ET_REL || !elf_file__section(file, THIS_MODULE))
		return error__new(ERROR_SPEC,
				  "%s is not a kernel module. For a program or a library, use -x.",
				  path);
	target->identity.name = arena__adopt(target->arena, name_of_file(file));
	target->identity.path = arena__adopt(target->arena, g_canonicalize_filename(path, NULL));
	if (!is_module_name(target->identity.name))
		return elf_file__damaged(file, "the module's name is invalid");
	return check_against_loaded(target);
}

/* The modules of the running release. */
struct module_tree {
	const char *root;
	char *folder;
};

/* Returns the path that an index such as modules.dep has for @name, or NULL. */
static char *look_up(const struct module_tree *tree, const char *index, const char *name,
		     struct suggestions *others)
{
	g_autofree char *path = g_build_filename(tree->folder, index, NULL);
	g_autofree char *located = root__locate(tree->root, path);
	g_autofree char *text = NULL;

	if (!located || !g_file_get_contents(located, &text, NULL, NULL))
		return NULL;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		g_autofree char *candidate = name_of_path(strsep(&(char *){ line }, ":"));

		if (!strcmp(candidate, name))
			return g_canonicalize_filename(line, tree->folder);
		if (others)
			suggestions__offer(others, candidate);
	}
	return NULL;
}

static struct error *no_such_module(const struct module_tree *tree, const char *name)
{
	autofree(suggestions) others = suggestions__new(name);
	g_autofree char *built_in = look_up(tree, "modules.builtin", name, NULL);

	if (built_in)
		return error__new(ERROR_NOT_FOUND,
				  "%s is built into the kernel. Probe it without -m.", name);
	g_free(look_up(tree, "modules.dep", name, others));
	return suggestions__hint(
		others, error__new(ERROR_NOT_FOUND,
				   "Failed to find the module %s: it is not loaded, and not under "
				   "%s%s. Give -m the path of its file.",
				   name, tree->root, tree->folder));
}

static bool has_code(const struct elf_file *file)
{
	const struct section *text = elf_file__section(file, ".text");

	return !text || text->header.sh_type != SHT_NOBITS;
}

/* A debug file that has the code too saves unpacking the installed file. */
static void find_loaded_file(struct target *target, const struct module_tree *tree)
{
	struct file_search debug = { .target = target, .build_id = target->build_id };
	struct file_search installed = debug;
	g_autofree char *path = NULL;

	debug.needs_dwarf = true;
	file_search__try_build_id(&debug);
	if (!debug.found || !has_code(debug.found))
		path = look_up(tree, "modules.dep", target->identity.name, NULL);
	if (path)
		file_search__try(&installed, "%s", path);
	if (installed.found)
		g_clear_pointer(&debug.found, elf_file__free);
	else
		file_search__try_debuginfod(&debug);
	if (installed.found || debug.found) {
		target__set_file(target, installed.found ?: debug.found);
		target->identity.path = target->file->path;
	}
}

static struct error *open_by_name(struct target *target, const char *name)
{
	g_autofree char *release = running__release();
	g_autofree char *folder = g_build_filename("/lib/modules", release, NULL);
	const struct module_tree tree = { target->options->symfs ?: "", folder };
	g_autofree char *path = NULL, *located = NULL;

	target->identity.name = name;
	target->identity.is_running = is_module_name(name) && running__has_module(name);
	if (target->identity.is_running)
		target->build_id = arena__adopt(target->arena, running__build_id(name));
	if (target->build_id) {
		find_loaded_file(target, &tree);
		return NULL;
	}
	path = look_up(&tree, "modules.dep", name, NULL);
	located = path ? root__locate(tree.root, path) : NULL;
	if (located)
		return open_file(target, located);
	return target->identity.is_running ? NULL : no_such_module(&tree, name);
}

struct error *target__open_module(struct target *target, const char *name)
{
	if (strchr(name, '/') || (strstr(name, ".ko") && g_file_test(name, G_FILE_TEST_EXISTS)))
		return open_file(target, name);
	return open_by_name(target, arena__adopt(target->arena, name_of_path(name)));
}
