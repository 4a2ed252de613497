volatile int sink;

struct Named {
	int tag = 5;
	virtual ~Named() = default;
};

struct Sized {
	long size = 70;
};

struct Box : Named, Sized {
	int depth;
	explicit Box(int d) : depth(d) {}
	~Box() override;
};

__attribute__((noipa)) Box::~Box()
{
	sink = depth;
}

__attribute__((noipa)) void discard(Named *named)
{
	delete named;
}

int main()
{
	discard(new Box(1));
	Box local(2);
}
