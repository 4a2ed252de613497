// Each function prints what a probe on it must show.
#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#define SHOWN __attribute__((noinline))

struct Job {
	int id;
	std::string name;
	std::vector<short> sizes;
	std::optional<int> limit;
};

namespace own {
template <typename T> struct vector {
	T *_M_start, *_M_finish;
};
}

static std::string show(int number)
{
	return std::to_string(number);
}

static std::string show(std::string_view text)
{
	return '"' + std::string(text) + '"';
}

template <typename T> static std::string show(const std::optional<T> &maybe)
{
	return maybe ? "Some(" + show(*maybe) + ")" : "None";
}

template <typename T> static std::string list(const T &elements)
{
	std::string text;

	for (const auto &element : elements)
		text += (text.empty() ? "" : ", ") + show(element);
	return '[' + text + ']';
}

#define FUNCTION(name, type, text)                           \
	SHOWN void name(type v)                              \
	{                                                    \
		printf(#name " v=%s\n", (text).c_str());     \
	}

using Pair = std::span<const int, 2>;

FUNCTION(v_string, std::string, show(v))
FUNCTION(v_string_ref, const std::string &, show(v))
FUNCTION(v_view, std::string_view, show(v))
FUNCTION(v_vector, std::vector<int>, list(v))
FUNCTION(v_strings, const std::vector<std::string> &, list(v))
FUNCTION(v_span, std::span<const int>, list(v))
FUNCTION(v_pair, Pair, list(v))
FUNCTION(v_maybe, const std::optional<int> &, show(v))
FUNCTION(v_maybe_string, const std::optional<std::string> &, show(v))
FUNCTION(v_job, const Job &,
	 "{id=" + show(v.id) + ", name=" + show(v.name) + ", sizes=" + list(v.sizes) +
		 ", limit=" + show(v.limit) + "}")

SHOWN void pointers(const std::unique_ptr<Job> &u, std::shared_ptr<Job> s, const std::vector<int> &v,
		    const std::optional<Job> &o)
{
	printf("pointers u=%d s=%s n=%zu at=%d past=(fault) o=%s\n", u->id, show(s->name).c_str(),
	       v.size(), v[1], o ? show(o->id).c_str() : "(fault)");
}

SHOWN void plain(const own::vector<int> &mine, const std::vector<bool> &bits)
{
	asm volatile("" : : "r"(&mine), "r"(&bits) : "memory");
}

int main(int argc, char **)
{
	const std::string brief = "north,up", lengthy(40 + argc, 'x');
	const Job job = { 7, brief, { 1, 2 }, 9 };
	std::vector<int> numbers = { 4, -5, 6 };

	numbers.reserve(16);
	for (const std::string &text : { brief, lengthy, std::string() }) {
		v_string(text);
		v_string_ref(text);
		v_view(std::string_view(text).substr(0, 5));
	}
	v_vector(numbers);
	v_vector({});
	v_strings({ brief, lengthy });
	v_span(std::span<const int>(numbers.data() + argc, 2));
	v_pair(Pair(numbers.data(), 2));
	v_maybe(argc);
	v_maybe(std::nullopt);
	v_maybe_string(lengthy);
	v_maybe_string(std::nullopt);
	v_job(job);
	pointers(std::make_unique<Job>(job), std::make_shared<Job>(job), numbers, job);
	pointers(std::make_unique<Job>(job), std::make_shared<Job>(job), numbers, std::nullopt);
	plain({}, { true });
}
