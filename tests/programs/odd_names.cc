/* Functions whose names hold the characters of a definition's own syntax. */
#include <cstdlib>
#include <string>

namespace {
int hidden(int n) { return n + 1; }
}

namespace ns {
struct Base {
	virtual int size() const { return 1; }
};
struct Other {
	virtual int weight() const { return 2; }
};
struct K : Base, Other {
	int value = 0;
	~K() { value = 0; }
	int weight() const override { return 3; }
	int get(int n) const { return [&](int m) { return value + m; }(n); }
	std::string label() const { return "k"; }
	K &operator<<(int n) { value += n; return *this; }
	template <typename T> bool operator<(T n) const { return value < n; }
	K &operator++() { value++; return *this; }
	int operator%(int n) const { return value % n; }
	int operator*() const { return value; }
	int operator[](int n) const { return value + n; }
	int operator()(int n) const { return value * n; }
	bool operator==(const K &k) const { return value == k.value; }
	int operator/(int n) const { return value / n; }
	operator bool() const { return value; }
	operator const char *() const { return "k"; }
	static void *operator new(std::size_t size) { return std::malloc(size); }
	static void operator delete(void *memory) { std::free(memory); }
};

template <typename A, typename B> int pair(A a) { return sizeof(a) + sizeof(B); }
}

int main()
{
	ns::K *k = new ns::K;
	const char *text = ++(*k << 1);
	int sum = hidden(k->get(1)) + *k % 2 + **k + (*k)[1] + (*k)(2) + (*k == *k) + *k / 2;

	sum += (*k < 1L) + k->label().size() + static_cast<bool>(*k) + *text;
	sum += ns::pair<int, char>(1) + ns::pair<const char *, int[2]>(text);
	delete k;
	return !sum;
}
