// Small classes, of which those that are not trivial to copy are returned in memory.
#define KEEP __attribute__((noinline))

volatile long sink;

struct Plain { long v; Plain(long n) : v(n) {} Plain(const Plain &) = default; };
struct Owner { long v; ~Owner() { sink = v; } };
template <class T> struct Copier { T v; Copier(T n) : v(n) {} Copier(const Copier &o) : v(o.v) {} };
struct Holder { Copier<int> inner[1]; };
struct Mover { long v; Mover(long n) : v(n) {} Mover(const Mover &) = delete; Mover(Mover &&) = default; };
struct Pinned { long v; Pinned(long n) : v(n) {} Pinned(const Pinned &) = delete; };

KEEP Plain r_plain(long n) { return n + 1; }
KEEP Owner r_owner(long n) { return { n + 2 }; }
KEEP Holder r_holder(int n) { return { { n + 3 } }; }
KEEP Mover r_mover(long n) { return n + 4; }
KEEP Pinned r_pinned(long n) { return n + 5; }

int main(int n, char **)
{
	sink = r_plain(n).v;
	sink = r_owner(n).v;
	sink = r_holder(n).inner[0].v;
	sink = r_mover(n).v;
	sink = r_pinned(n).v;
}
