// Every other call of `parse` ends with an exception, which passes through `check`. It exits with 0
// only if it has caught each one.
#include <stdexcept>
#include <unistd.h>

namespace shop
{

__attribute__((noinline, noipa)) int check(int order)
{
	usleep(1000);
	if (order % 2)
		throw std::runtime_error("the order is odd");
	return order;
}

__attribute__((noinline, noipa)) int parse(int order)
{
	return check(order) + 1;
}

} // namespace shop

int main()
{
	int caught = 0;
	for (int order = 0; order < 20; order++) {
		try {
			shop::parse(order);
		} catch (const std::runtime_error &) {
			caught++;
		}
		usleep(5000);
	}
	return caught != 10;
}
