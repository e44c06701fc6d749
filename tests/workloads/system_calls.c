/* Sleeps, and then makes the same system calls in each of N rounds, of which one fails. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define SITE __attribute__((noinline, noipa))

static volatile long sink;

static SITE void write_journal(void)
{
	int fd = open("journal", O_WRONLY | O_CREAT, 0600);
	sink += write(fd, "entry", 5);
	close(fd);
}

static SITE void look_for_settings(void)
{
	sink += open("no-such-file", O_RDONLY);
}

static SITE void send_reply(const int *pair)
{
	char byte;
	sink += write(pair[0], "r", 1);
	sink += read(pair[1], &byte, 1);
}

int main(int argc, char **argv)
{
	int pair[2];
	if (argc != 2 || socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0)
		return 1;
	usleep(30000);
	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
		write_journal();
		look_for_settings();
		send_reply(pair);
	}
	return 0;
}
