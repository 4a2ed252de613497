// Calls of which the optimiser leaves nothing. Each runs as often as its comment says.
#include <memory>

#define CHECK(condition) ((void)0)

volatile int sink;

struct Box {
	int sides() const { return 4; } // 15
	int report() const
	{
		sink = sides();
		return 0;
	}
};

struct Ring {
	int sides() const { return 1; } // 5
};

static inline int version() { return 7; } // 6
static inline int sometimes() { return 2; } // 5
static inline int unchecked() { return 3; } // 0

int main(int argc, char **)
{
	const auto box = std::make_unique<Box>();
	const Box plain = {};
	const Ring ring = {};

	sink = version();
	for (volatile int i = 0; i < 5; i = i + 1) {
		sink = i;
		if (version() + sink > 100)
			sink = 0;
		sink = box->sides();
		sink = plain.sides();
		sink = ring.sides();
		plain.report();
		CHECK(unchecked());
		sink = sink < 5 && i && sometimes();
		sink = argc;
	}
	sink = sometimes() - 2;
	return argc > 5 && unchecked();
}
