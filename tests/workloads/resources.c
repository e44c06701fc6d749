/*
 * resources network|disk|memory MIB: uses that much of the resource, between two pauses.
 * resources compute FILE: acts as a renderer that leaves its GPU idle while it computes. It writes
 * the GPU's load to the file.
 * resources idle THREADS: starts that many idle threads, prints "ready", and waits.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MIB (1 << 20)
#define PAUSE_US 600000

static char block[MIB];
static volatile unsigned long sink;

static void check(int holds)
{
	if (!holds) {
		perror("resources");
		exit(1);
	}
}

static void write_blocks(int fd, long count)
{
	while (count--)
		check(write(fd, block, MIB) == MIB);
}

static void *drain(void *listener)
{
	static char bytes[MIB];
	int fd = accept(*(int *)listener, NULL, NULL);
	check(fd >= 0);
	while (read(fd, bytes, MIB) > 0)
		continue;
	return NULL;
}

static void use_network(long mib)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	pthread_t thread;
	check(bind(listener, (void *)&address, size) == 0 && listen(listener, 1) == 0 &&
	      getsockname(listener, (void *)&address, &size) == 0 &&
	      connect(fd, (void *)&address, size) == 0);
	pthread_create(&thread, NULL, drain, &listener);
	write_blocks(fd, mib);
	close(fd);
	pthread_join(thread, NULL);
}

static void use_disk(long mib)
{
	int fd = creat("written", 0600);
	write_blocks(fd, mib);
	check(fsync(fd) == 0);
}

static void use_memory(long mib)
{
	char *memory = mmap(NULL, (size_t)mib * MIB, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	check(memory != MAP_FAILED);
	madvise(memory, (size_t)mib * MIB, MADV_NOHUGEPAGE);
	memset(memory, 1, (size_t)mib * MIB);
}

static __attribute__((noipa)) void prepare_scene(void)
{
	struct timespec start;
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &start);
	do {
		for (unsigned long i = 0; i < 1000000; i++)
			sink += i;
		clock_gettime(CLOCK_MONOTONIC, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
		 PAUSE_US);
}

static void starve(const char *path)
{
	int fd = open(path, O_WRONLY);
	usleep(PAUSE_US / 2);
	check(pwrite(fd, " 2", 2, 0) == 2);
	prepare_scene();
	check(pwrite(fd, "95", 2, 0) == 2);
	usleep(PAUSE_US / 2);
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

static void start_idlers(long count)
{
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 65536);
	for (pthread_t thread; count--;)
		check(pthread_create(&thread, &small, idle, NULL) == 0);
	check(write(1, "ready\n", 6) == 6);
	pause();
}

int main(int argc, char **argv)
{
	check(argc == 3);
	long count = strtol(argv[2], NULL, 10);
	if (strcmp(argv[1], "idle") == 0) {
		start_idlers(count);
	} else if (count) {
		usleep(PAUSE_US);
		(argv[1][0] == 'n'   ? use_network
		 : argv[1][0] == 'd' ? use_disk
				     : use_memory)(count);
		usleep(PAUSE_US);
	} else {
		starve(argv[2]);
	}
	return 0;
}
