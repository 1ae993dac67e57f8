// SPDX-License-Identifier: GPL-2.0
/* Nearly all of the time goes to throwing an exception through 20 frames and a destructor. */
#include <stdexcept>
#include <string>

extern "C" {

[[gnu::noipa]] size_t thrower(const std::string &text)
{
	std::string copy = text + " again";

	if (!text.empty())
		throw std::runtime_error(copy);
	return copy.size();
}

[[gnu::noipa]] size_t inner(const char *text, int depth)
{
	volatile size_t size = depth ? inner(text, depth - 1) : thrower(text);

	return size;
}

[[gnu::noipa]] size_t outer(const char *text)
{
	try {
		return inner(text, 20);
	} catch (const std::exception &) {
		return 0;
	}
}

}

int main(int, char **argv)
{
	while (!outer(argv[0]))
		;
	return 1;
}
