#include <map>
#include <string>

namespace shapes {
template <typename T> __attribute__((noinline)) T largest(T a, T b) { return a < b ? b : a; }

struct Box {
	int side;
	__attribute__((noinline)) int area() const;
};

int Box::area() const
{
	struct Local {
		static __attribute__((noinline)) int square(int n) { return n * n; }
	};
	return Local::square(side);
}
}

int main(int argc, char **argv)
{
	std::map<std::string, int> areas;

	areas[argv[0]] = shapes::Box{ argc }.area();
	return shapes::largest(argc, 2) + shapes::largest<long>(areas.size(), argc) == 0;
}
