/* Usage: ping_pong ROUNDS. Two processes send one byte back and forth over pipes. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **arguments)
{
	int there[2];
	int back[2];
	if (count != 2 || pipe(there) != 0 || pipe(back) != 0)
		return 2;
	pid_t child = fork();
	int from = child ? back[0] : there[0];
	int to = child ? there[1] : back[1];
	char byte = 'x';
	for (long left = strtol(arguments[1], NULL, 10); left > 0; left--)
		if ((child && write(to, &byte, 1) != 1) || read(from, &byte, 1) != 1 ||
		    (!child && write(to, &byte, 1) != 1))
			return 1;
	return child && wait(NULL) != child;
}
