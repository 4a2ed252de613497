#include "util/perfdata/build_ids.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "util/base/scope.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

enum {
	KNOWN_LIMIT = 1 << 16
};

struct build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[sizeof(((struct mmap2_record *)0)->build_id)];
};

struct build_ids {
	GHashTable *known; /* by inode and path */
};

struct build_ids *build_ids__new(void)
{
	struct build_ids *build_ids = g_new(struct build_ids, 1);

	elf_version(EV_CURRENT);
	build_ids->known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return build_ids;
}

void build_ids__free(struct build_ids *build_ids)
{
	if (build_ids)
		g_hash_table_unref(build_ids->known);
	g_free(build_ids);
}

static bool build_id__read(struct build_id *id, const char *path, uint64_t inode)
{
	struct stat status;
	const bool is_same =
		!stat(path, &status) && S_ISREG(status.st_mode) && status.st_ino == inode;
	autoclose int fd = is_same ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	g_autoptr(Elf) elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	const void *bytes;
	const ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	if (size > 0 && (size_t)size <= sizeof(id->bytes)) {
		id->size = size;
		memcpy(id->bytes, bytes, size);
	}
	return is_same;
}

static const struct build_id *build_ids__find(struct build_ids *build_ids,
					      const struct mmap2_record *record)
{
	g_autofree char *key = g_strdup_printf("%" PRIu64 ":%" PRIu64 "%s", record->inode,
					       record->generation, record->path);
	g_autofree char *in_container = NULL;
	struct build_id *id = g_hash_table_lookup(build_ids->known, key);

	if (id)
		return id;
	if (g_hash_table_size(build_ids->known) == KNOWN_LIMIT)
		g_hash_table_remove_all(build_ids->known);
	id = g_new0(struct build_id, 1);
	g_hash_table_insert(build_ids->known, g_steal_pointer(&key), id);
	in_container = g_strdup_printf("/proc/%u/root%s", record->pid, record->path);
	if (!build_id__read(id, in_container, record->inode))
		build_id__read(id, record->path, record->inode);
	return id;
}

void build_ids__fill_in(struct build_ids *build_ids, struct mmap2_record *record)
{
	const struct build_id *id;

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID || !record->inode)
		return;
	id = build_ids__find(build_ids, record);
	if (!id->size)
		return;
	record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	record->build_id_size = id->size;
	memset(record->reserved, 0, sizeof(record->reserved));
	memcpy(record->build_id, id->bytes, sizeof(id->bytes));
}
