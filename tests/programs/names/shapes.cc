// Functions that have one name. Each is called a different number of times.
#define KEEP __attribute__((noipa))

struct Shape { virtual int area() = 0; };
struct Square : Shape { int side = 2; KEEP Square() {} KEEP int area() override { return side * side; } };
struct Circle : Shape { int radius = 1; KEEP int area() override { return 3 * radius * radius; } };

KEEP int put(int n) { return n + 1; }
KEEP int put(const char *text) { return *text; }
KEEP static int get(int n) { return n + 2; }
KEEP static int get(long n) { return n + 3; }
template <class T> KEEP T twice(T n) { return n + n; }
KEEP int measure(Shape &shape) { return shape.area() + 1; }

int main()
{
	Square square;
	Circle circle;

	measure(square), measure(circle), measure(circle);
	put(1), put("a"), put("b");
	get(1), get(2L), get(3L);
	twice(1), twice(2L), twice(3L);
}
