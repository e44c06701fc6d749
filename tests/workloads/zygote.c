/*
 * zygote UID PACKAGE: forks an app's processes as Android does. Each takes its name a moment after
 * it starts. The app's service starts later, and another app has a name with the same prefix.
 * If FOREVER is set, the app's main process works until it is killed.
 */
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "work.h"

static KEEP void draw_frames(void)
{
	burn(getenv("FOREVER") ? 1e6 : 2);
}

static KEEP void upload_saves(void)
{
	burn(1);
}

static KEEP void another_apps_work(void)
{
	burn(0.3);
}

static void fork_app(char **argv, const char *suffix, void (*work)(void))
{
	if (fork())
		return;
	char name[128];
	snprintf(name, sizeof(name), "%s%s", argv[2], suffix);
	uid_t id = (uid_t)strtoul(argv[1], NULL, 10);
	if (setgid(id) || setuid(id) || prctl(PR_SET_DUMPABLE, 1))
		_exit(1);
	usleep(50000);
	size_t room = (size_t)(strchr(argv[2], '\0') - argv[0]);
	memset(argv[0], 0, room);
	snprintf(argv[0], room, "%s", name);
	work();
	_exit(0);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	fork_app(argv, "", draw_frames);
	fork_app(argv, "2", another_apps_work);
	sleep(1);
	fork_app(argv, ":sync", upload_saves);
	while (wait(NULL) > 0)
		;
	return 0;
}
