/*
 * A target is kept by each spec that named it and by its identity, so that no file is opened twice.
 */
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "util/target/internal.h"

struct targets {
	struct target_options options;
	GHashTable *by_spec; /* every struct target_spec that a target was asked for by */
	GHashTable *by_identity; /* owns the targets */
};

static struct target *target__new(struct targets *targets, enum target_kind kind)
{
	struct target *target = g_new0(struct target, 1);

	target->identity.kind = kind;
	target->targets = targets;
	target->options = &targets->options;
	target->arena = arena__new();
	target->root = "";
	target->passed_over = g_string_new(NULL);
	return target;
}

static void target__free(struct target *target)
{
	if (!target)
		return;
	g_string_free(target->passed_over, true);
	arena__free(target->arena);
	g_free(target);
}
DEFINE_AUTOFREE(target)

static guint hash_spec(const void *spec)
{
	return g_str_hash(((const struct target_spec *)spec)->name ?: "");
}

static gboolean same_spec(const void *first, const void *second)
{
	const struct target_spec *a = first, *b = second;

	return a->kind == b->kind && a->namespace_pid == b->namespace_pid &&
	       !g_strcmp0(a->name, b->name);
}

struct targets *targets__new(const struct target_options *options)
{
	struct targets *targets = g_new0(struct targets, 1);

	targets->options = *options;
	targets->by_spec = g_hash_table_new(hash_spec, same_spec);
	targets->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						     (GDestroyNotify)target__free);
	return targets;
}

void targets__free(struct targets *targets)
{
	if (!targets)
		return;
	g_hash_table_unref(targets->by_spec);
	g_hash_table_unref(targets->by_identity);
	g_free(targets);
}

void target__set_file(struct target *target, struct elf_file *file)
{
	target->file = arena__own(target->arena, elf_file__free, file);
	target->build_id = file->build_id;
	target->identity.arch = file->arch;
}

static struct error *target__open(struct target *target, const struct target_spec *spec)
{
	if (spec->kind == TARGET_BINARY)
		return target__open_binary(target, spec);
	TRY(spec->kind == TARGET_MODULE ? target__open_module(target, spec->name)
					: target__open_kernel(target));
	if (!target->identity.arch)
		target->identity.arch = arch__of_running_kernel();
	if (!target->identity.arch || !target->identity.arch->uname_machine)
		return error__new(ERROR_UNSUPPORTED, "This kernel is for another CPU. "
						     "Only " ARCH_NAMES " are supported.");
	return NULL;
}

/*
 * Containers of one image each show a file on a device of their own, but a probe goes in the inode
 * beneath, and a second one there would count each hit again. Its number may gain high bits.
 */
static char *inode_key(int fd, const struct stat *status)
{
	struct statfs system;

	if (!fstatfs(fd, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC)
		return g_strdup_printf("overlay %u %jd %jd.%ld", (uint32_t)status->st_ino,
				       (intmax_t)status->st_size, (intmax_t)status->st_ctim.tv_sec,
				       status->st_ctim.tv_nsec);
	return g_strdup_printf("inode %ju %ju", (uintmax_t)status->st_dev,
			       (uintmax_t)status->st_ino);
}

static char *identity_key(const struct target *target)
{
	const struct target_identity *identity = &target->identity;
	struct stat status;

	if (identity->kind == TARGET_BINARY && !fstat(target->file->fd, &status))
		return inode_key(target->file->fd, &status);
	return g_strdup_printf("%d %s %s", identity->kind, identity->name,
			       target->build_id ?: identity->path ?: "");
}

struct error *targets__get(struct targets *targets, const struct target_spec *spec,
			   struct target **ret)
{
	g_autofree char *key = NULL;
	autofree(target) target = NULL;
	struct target_spec *copy;

	*ret = g_hash_table_lookup(targets->by_spec, spec);
	if (*ret)
		return NULL;
	target = target__new(targets, spec->kind);
	TRY(target__open(target, spec));
	key = identity_key(target);
	*ret = g_hash_table_lookup(targets->by_identity, key);
	if (!*ret) {
		target->identity.number = g_hash_table_size(targets->by_identity) + 1;
		*ret = g_steal_pointer(&target);
		g_hash_table_insert(targets->by_identity, g_steal_pointer(&key), *ret);
	}
	copy = arena__copy((*ret)->arena, spec, sizeof(*spec));
	copy->name = arena__strdup((*ret)->arena, spec->name);
	g_hash_table_insert(targets->by_spec, copy, *ret);
	return NULL;
}

struct target *targets__find_open(const struct targets *targets, const char *name, uint64_t inode)
{
	GHashTableIter iterator;
	struct target *target;
	struct stat status;

	g_hash_table_iter_init(&iterator, targets->by_identity);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&target))
		if (target->identity.kind == TARGET_BINARY &&
		    !strcmp(target->identity.name, name) && !fstat(target->file->fd, &status) &&
		    status.st_ino == inode)
			return target;
	return NULL;
}

struct target *target__kernel(struct target *near)
{
	struct target *kernel = near->identity.kind == TARGET_KERNEL ? near : NULL;

	if (!kernel)
		error__free(targets__get(near->targets, &(struct target_spec){ TARGET_KERNEL },
					 &kernel));
	return kernel;
}

const struct target_identity *target__identity(const struct target *target)
{
	return &target->identity;
}

const char *target__build_id(struct target *target)
{
	return target->build_id;
}
