// Fills a vector, a list and a reserved vector.
#include <ctime>
#include <list>
#include <vector>

namespace demo
{
constexpr int count = 200000;
volatile long sink;

template <typename Container> void fill(Container &container)
{
	for (int i = 0; i < count; i++)
		container.push_back(i);
	sink = container.back();
}

__attribute__((noinline)) void fill_vector()
{
	for (int round = 0; round < 6; round++) {
		std::vector<int> numbers;
		fill(numbers);
	}
}

__attribute__((noinline)) void fill_list()
{
	std::list<int> numbers;
	fill(numbers);
}

__attribute__((noinline)) void fill_reserved()
{
	std::vector<int> numbers;
	numbers.reserve(count);
	for (int round = 0; round < 16; round++) {
		numbers.clear();
		fill(numbers);
	}
}
} // namespace demo

int main()
{
	for (auto work : { demo::fill_vector, demo::fill_list, demo::fill_reserved })
		for (auto end = std::clock() + CLOCKS_PER_SEC / 3; std::clock() < end;)
			work();
}
