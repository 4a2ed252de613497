/*
 * Each line is "START SIZE NAME", in hex. node appends a line for each function, and reuses the
 * addresses of dead ones. The JVM writes the whole file anew, when asked or at its exit.
 *
 * Anybody can write to /tmp, and a file may be left from an earlier process with the same ID. So it
 * counts only if it is the process's user's or root's, and was written since the process began.
 */
#include "util/symbolize/perf_map.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "util/base/proc.h"
#include "util/target/find/root.h"

enum {
	CHUNK_SIZE = 64 << 10, /* and the longest line */
	TAIL_SIZE = 64,
	NAME_LIMIT = 2048,
	FILE_LIMIT = 1 << 30,
	PROVISIONAL_LIMIT = 1 << 16,
	/* How long before its first hit is read a process that is gone by then may have written. */
	GONE_SECONDS = 10,
};

struct jit_symbol {
	uint64_t start, end;
	GHashTable *ips; /* by address; NULL until one is asked for */
	char name[];
};

struct perf_map {
	struct arena *arena;
	int folder; /* the process's own /tmp, which this keeps in reach after its exit */
	char *name;
	uid_t owner;
	time_t started;

	struct stat status; /* at the latest reading */
	off_t consumed;
	char tail[TAIL_SIZE]; /* the bytes before that, which tell growth from rewriting */
	size_t tail_size;
	GTree *symbols; /* without overlaps */
	GHashTable *provisional; /* struct resolved_ip, by the address that is meant */
};

static int jit_symbol__compare(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	const struct jit_symbol *left = a, *right = b;

	return (left->start >= right->end) - (left->end <= right->start);
}

static void jit_symbol__free(void *data)
{
	struct jit_symbol *symbol = data;

	g_clear_pointer(&symbol->ips, g_hash_table_unref);
	g_free(symbol);
}

/* The last ID on the line NSpid is the one that the process knows itself by. */
static long own_pid(pid_t pid)
{
	g_autofree char *status = proc__read(pid, "status");
	char *line = strstr(status, "\nNSpid:");

	if (!line)
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	return strtol(strrchr(line, '\t') ?: line, NULL, 10);
}

/* Returns 0 if the process is gone. */
static time_t start_time(pid_t pid)
{
	g_autofree char *text = proc__read(pid, "stat");
	const char *at = strrchr(text, ')');
	struct timespec uptime = { 0 };

	/* It is field 22, and the name is field 2. */
	for (int field = 2; at && field < 22; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return 0;
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	/* Each of the three is rounded down. */
	return time(NULL) - uptime.tv_sec + strtol(at, NULL, 10) / sysconf(_SC_CLK_TCK) - 2;
}

struct perf_map *perf_map__new(pid_t pid, bool is_live, struct arena *arena)
{
	struct perf_map *map = g_new0(struct perf_map, 1);
	g_autofree char *root = g_strdup_printf("/proc/%d/root", pid);
	g_autofree char *folder = is_live ? root__locate(root, "/tmp") : NULL;
	const long owner = is_live ? proc__field("Uid", "/proc/%d/status", pid) : -1;

	map->arena = arena;
	map->folder = open(folder ?: "/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	map->name = g_strdup_printf("perf-%ld.map", folder ? own_pid(pid) : pid);
	map->owner = owner < 0 ? geteuid() : (uid_t)owner;
	if (is_live)
		map->started = start_time(pid) ?: time(NULL) - GONE_SECONDS;
	map->symbols = g_tree_new_full(jit_symbol__compare, NULL, jit_symbol__free, NULL);
	map->provisional = g_hash_table_new(NULL, NULL);
	return map;
}

void perf_map__free(struct perf_map *map)
{
	if (!map)
		return;
	if (g_hash_table_size(map->provisional))
		perf_map__refresh(map);
	fd__close(&map->folder);
	g_free(map->name);
	g_tree_unref(map->symbols);
	g_hash_table_unref(map->provisional);
	g_free(map);
}

static void perf_map__take_line(struct perf_map *map, const char *line)
{
	char *size_text, *name;
	const uint64_t start = strtoull(line, &size_text, 16);
	const uint64_t end = start + strtoull(size_text, &name, 16);
	struct jit_symbol *symbol;
	size_t length;

	if (*size_text != ' ' || *name != ' ' || !name[1] || end <= start)
		return;
	length = strnlen(++name, NAME_LIMIT);
	symbol = g_malloc0(sizeof(*symbol) + length + 1);
	symbol->start = start;
	symbol->end = end;
	memcpy(symbol->name, name, length);
	while (g_tree_remove(map->symbols, symbol))
		continue;
	g_tree_insert(map->symbols, symbol, symbol);
}

/* A line without its end is left for the next reading. */
static void perf_map__read(struct perf_map *map, int fd)
{
	g_autofree char *chunk = g_malloc(CHUNK_SIZE);
	bool is_overlong = false;

	for (ssize_t size; map->consumed < FILE_LIMIT &&
			   (size = pread(fd, chunk, CHUNK_SIZE, map->consumed)) > 0;) {
		char *line = chunk;

		for (char *end; (end = memchr(line, '\n', chunk + size - line)); line = end + 1) {
			*end = '\0';
			if (!is_overlong)
				perf_map__take_line(map, line);
			is_overlong = false;
		}
		if (line == chunk && size < CHUNK_SIZE)
			return;
		is_overlong = line == chunk;
		map->consumed += is_overlong ? size : line - chunk;
	}
}

/* Returns whether the bytes before @consumed differ from those that were kept, and keeps them. */
static bool perf_map__swap_tail(struct perf_map *map, int fd)
{
	char tail[TAIL_SIZE];
	const size_t wanted = MIN(map->consumed, TAIL_SIZE);
	const ssize_t got = pread(fd, tail, wanted, map->consumed - (off_t)wanted);
	const size_t size = MAX(got, 0);
	const bool differs = size != map->tail_size || memcmp(tail, map->tail, size) != 0;

	memcpy(map->tail, tail, size);
	map->tail_size = size;
	return differs;
}

static struct jit_symbol *perf_map__find(const struct perf_map *map, uint64_t address)
{
	return address == UINT64_MAX
		       ? NULL
		       : g_tree_lookup(map->symbols, &(struct jit_symbol){ address, address + 1 });
}

static void name_frame(const struct perf_map *map, struct frame *frame,
		       const struct jit_symbol *symbol)
{
	frame->function = arena__strdup(map->arena, symbol->name);
	frame->object = JIT_OBJECT;
	frame->offset = frame->address - symbol->start;
	frame->is_provisional = false;
}

static gboolean settle_frame(void *address, void *ip, void *map)
{
	const struct jit_symbol *symbol = perf_map__find(map, (uint64_t)address);

	if (symbol)
		name_frame(map, (struct frame *)((struct resolved_ip *)ip)->frames, symbol);
	return !!symbol;
}

static bool perf_map__trusts(const struct perf_map *map, const struct stat *status)
{
	return S_ISREG(status->st_mode) && (status->st_uid == map->owner || !status->st_uid) &&
	       status->st_nlink == 1 && status->st_mtime >= map->started;
}

void perf_map__refresh(struct perf_map *map)
{
	const struct stat before = map->status;
	autoclose int fd = -1;
	struct stat now;

	if (fstatat(map->folder, map->name, &now, AT_SYMLINK_NOFOLLOW) ||
	    !perf_map__trusts(map, &now) ||
	    (now.st_ino == before.st_ino && now.st_size == before.st_size &&
	     !memcmp(&now.st_mtim, &before.st_mtim, sizeof(now.st_mtim))))
		return;
	fd = openat(map->folder, map->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0 || fstat(fd, &now) || !perf_map__trusts(map, &now))
		return;
	map->status = now;
	/* The old names stay until others take their place, since the new file may be half written.
	 */
	if (perf_map__swap_tail(map, fd) || now.st_ino != before.st_ino ||
	    now.st_size <= before.st_size)
		map->consumed = 0;
	perf_map__read(map, fd);
	perf_map__swap_tail(map, fd);
	g_hash_table_foreach_remove(map->provisional, settle_frame, map);
}

const struct resolved_ip *perf_map__resolve_ip(struct perf_map *map, uint64_t address,
					       bool is_return, bool may_wait)
{
	struct jit_symbol *symbol = perf_map__find(map, address - is_return);
	void *const key = (void *)(address - is_return);
	GHashTable *ips = map->provisional;
	struct resolved_ip *ip;
	struct frame *frame;

	if (symbol)
		ips = symbol->ips = symbol->ips ?: g_hash_table_new(NULL, NULL);
	ip = g_hash_table_lookup(ips, key);
	if (ip || (!symbol && (!may_wait || g_hash_table_size(ips) == PROVISIONAL_LIMIT)))
		return ip;
	frame = arena__struct(map->arena, frame, .object = "[anon]", .is_provisional = true,
			      .address = address);
	if (symbol)
		name_frame(map, frame, symbol);
	ip = arena__struct(map->arena, resolved_ip, frame, 1);
	g_hash_table_insert(ips, key, ip);
	return ip;
}
