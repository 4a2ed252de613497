/* Passes buffers, long strings and addresses to functions. Its first argument says which. */
#include <arpa/inet.h>
#include <linux/types.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __clang__
#define PROBED __attribute__((noinline))
#else
#define PROBED __attribute__((noipa))
#endif
#define USE(x) __asm__ volatile("" : : "r"(x) : "memory")

struct point { int x, y; };
struct peer { __be16 port; __be32 mark; struct in_addr v4; struct in6_addr v6; unsigned int mode; };
struct cursor { char *next; };

PROBED void put(const void *buf, long len) { USE(buf); USE(len); }
PROBED void sum(int *numbers, struct point *points, int count) { USE(numbers); USE(points); USE(count); }
PROBED void query(const char *sql, char *scratch) { USE(sql); USE(scratch); }
PROBED void run(int argc, char **argv) { USE(argc); USE(argv); }
PROBED void meet(struct peer *peer, __be16 port) { USE(peer); USE(port); }

/* Moves its pointer, as optimised code does. */
PROBED long get(char *buf, long room)
{
	const char *from = "filled";
	long count = 0;

	if (room < 6)
		return -1;
	for (; *from; count++) {
		USE(from);
		*buf++ = *from++;
	}
	return count;
}

PROBED long get_by_jump(int skip, char *into) { return get(into + skip, 16); }
PROBED long get_by_library(int fd, char *into) { return read(fd, into, 4); }
PROBED long advance(struct cursor *cursor) { cursor->next += 2; return 2; }
PROBED void measure(struct point *out, char **name) { out->x = 7; *name = "seven"; }

PROBED long nest(char *buf, int depth)
{
	char own[8];

	if (depth)
		nest(own, depth - 1);
	memset(buf, '0' + depth, 8);
	USE(own);
	return depth + 1;
}

/* A copy of @text that starts @before bytes ahead of a page's end, in pages that were never touched. */
static const char *untouched(const char *text, size_t size, size_t before)
{
	FILE *file = tmpfile();

	if (pwrite(fileno(file), text, size, 4096 - before) < 0)
		exit(1);
	char *pages = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE, fileno(file), 0);

	/* Two mappings, so that a fault in one brings in nothing of the other. */
	madvise(pages + 4096, 4096, MADV_RANDOM);
	return pages + 4096 - before;
}

static char *long_text(size_t size, char last)
{
	char *text = calloc(size + 1, 1);

	memset(text, 'x', size);
	text[size - 1] = last;
	return text;
}

static void buffers(void)
{
	char *edge = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(edge + 4096, 4096, PROT_NONE);
	put("north,up", 5);
	put("north\0up", 8);
	put("north", 5);
	put(untouched("cold,pages", 10, 4), 10);
	put(memcpy(edge + 4092, "edge", 4), 4);
	put(NULL, 0);
	put("negative", -1);
	put((void *)8, 4);
	put(edge + 4092, 5);
	put(long_text(4096, 'y'), 4096);
	put(long_text(5000, 'y'), 1L << 62);
}

static void arrays(void)
{
	static int many[2000];

	sum((int[]){ 4, -5, 6 }, (struct point[]){ { 1, 2 }, { 3, 4 } }, 2);
	sum(NULL, NULL, -3);
	sum(many, (struct point *)many, 1 << 30);
}

static void strings(void)
{
	query(untouched("cold,pages", 11, 4), NULL);
	query(long_text(4000, 'a'), NULL);
	query(long_text(4000, 'b'), NULL);
	query(long_text(4000, 'b'), NULL);
	query(long_text(4096, 'c'), NULL);
	query(long_text(9000, 'd'), NULL);
}

static void lists(void)
{
	char *many[101] = { NULL };

	for (int i = 0; i < 100; i++)
		many[i] = "n";
	run(2, (char *[]){ "ls", "", (char *)untouched("cold", 5, 2), (char *)8, NULL });
	run(0, (char *[]){ NULL });
	run(1, (char **)8);
	run(1, (char *[]){ "sh", long_text(9000, 'z'), "after", NULL });
	run(1, many);
}

static void returns(void)
{
	struct cursor cursor = { "abcdef" };
	char buf[32] = "old text", *name = "none";
	struct point point = { 1, 1 };
	int ends[2];

	get(buf, sizeof(buf));
	get(buf, 2);
	get_by_jump(2, strcpy(buf, "old text"));
	if (pipe(ends) || write(ends[1], "pipe", 4) != 4)
		exit(1);
	get_by_library(ends[0], buf);
	advance(&cursor);
	USE(&point);
	measure(&point, &name);
	nest(buf, 2);
}

static void formats(void)
{
	struct peer peer = { htons(443), htonl(70000), .mode = 0644 };

	inet_pton(AF_INET, "192.0.2.7", &peer.v4);
	inet_pton(AF_INET6, "2001:db8::1", &peer.v6);
	meet(&peer, htons(80));
}

int main(int argc, char **argv)
{
	static const struct { const char *name; void (*run)(void); } modes[] = {
		{ "buffers", buffers }, { "arrays", arrays }, { "strings", strings },
		{ "lists", lists }, { "returns", returns }, { "formats", formats },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++)
		if (!strcmp(argv[1], modes[i].name))
			modes[i].run();
	return 0;
}
