/* gcc splits print() and drop() in the middle of the flush() that it has inlined into them. */
volatile int quiet, sink;
__attribute__((noipa)) void say(int n) { sink = n; }
static void flush(int keep)
{
	if (quiet)
		return;
	for (int i = 0; i < keep; i++) { say(1); say(2); say(3); say(4); say(5); say(6); say(7); say(8); }
	say(9); say(10); say(11); say(12); say(13); say(14);
}
static void print(void) { flush(1); }
static void drop(void) { flush(0); }
static void both(void) { print(); say(0); drop(); }
void (*volatile table[])(void) = { print, drop, both };
int main(void) { for (int i = 0; i < 3; i++) table[i](); return 0; }
