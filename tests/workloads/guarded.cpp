// guarded SECONDS: two threads contend for a std::mutex, and a third waits on a condition variable.
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace shop
{
std::mutex till;
bool closed;
std::mutex door;
std::condition_variable closing;

__attribute__((noinline)) void serve(std::chrono::steady_clock::time_point end)
{
	while (std::chrono::steady_clock::now() < end) {
		std::lock_guard<std::mutex> guard(till);
		std::this_thread::sleep_for(std::chrono::milliseconds(2));
	}
}
} // namespace shop

int main(int argc, char **argv)
{
	auto end = std::chrono::steady_clock::now() +
		   std::chrono::milliseconds(int(1000 * std::strtod(argv[argc - 1], nullptr)));
	std::thread porter([] {
		std::unique_lock<std::mutex> lock(shop::door);
		shop::closing.wait(lock, [] { return shop::closed; });
	});
	std::thread other(shop::serve, end);
	shop::serve(end);
	other.join();
	{
		std::lock_guard<std::mutex> guard(shop::door);
		shop::closed = true;
	}
	shop::closing.notify_all();
	porter.join();
}
