/* A function for each way in which a C result is returned. */
#define KEEP __attribute__((noinline))

struct two { long a, b; };
struct three { int a, b, c; };
struct mixed { int i; float f; };
struct apart { long l; double d; };
struct point { float x, y; };
struct big { long words[3]; };
struct __attribute__((packed)) odd { char c; int i; };
struct padded { char c; int i; };

volatile long sink;
volatile int three = 3;

KEEP short r_short(int n) { return -n; }
KEEP struct two r_two(long n) { return (struct two){ n + 1, n + 2 }; }
KEEP struct three r_three(int n) { return (struct three){ n, -n, 2 * n }; }
KEEP struct mixed r_mixed(int n) { return (struct mixed){ n, n * 0.5f }; }
KEEP struct apart r_apart(int n) { return (struct apart){ n, n * 0.5 }; }
KEEP struct point r_point(int n) { return (struct point){ n, n + 1 }; }
KEEP struct big r_big(long n) { return (struct big){ { n, n + 1, n + 2 } }; }
KEEP struct odd r_odd(int n) { return (struct odd){ 'a' + n, n }; }
KEEP __int128 r_wide(long n) { return (__int128)n << 64 | 5; }
KEEP long double r_long_double(int n) { return n * 0.5L; }
KEEP double r_double(int n) { return n * 1.5; }
KEEP void r_void(int n) { sink = n; }
KEEP static long r_unused(int n) { sink = n; return n * 77L; }
KEEP static long r_used(int n, int unused) { sink = n; return n * 11L; }

KEEP void keyed(const struct padded *padded, const char *text) { sink = padded->i + *text; }

int main(void)
{
	const int n = three;
	static union { unsigned char bytes[8]; struct padded padded; }
		clean = { { 'k', 0, 0, 0, 7 } }, dirty = { { 'k', 1, 2, 3, 7 } };

	sink = r_short(n);
	sink = r_two(n).b;
	sink = r_three(n).c;
	sink = r_mixed(n).i;
	sink = r_apart(n).l;
	sink = r_point(n).y;
	sink = r_big(n).words[2];
	sink = r_odd(n).i;
	sink = r_wide(n) >> 64;
	sink = r_long_double(n);
	sink = r_double(n);
	r_void(n);
	r_unused(n);
	sink = r_used(n, 1);
	keyed(&clean.padded, "\xff");
	keyed(&dirty.padded, "\\xff");
	return 0;
}
