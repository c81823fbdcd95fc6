/* Looks at its host as the first argument says. It is built both static and dynamic. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	(void)number;
	signals++;
}

static void start_signals(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = count_signal }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, 500 } }, NULL);
}

static int open_amid_signals(const char *name)
{
	unsigned failures = 0;
	char whole[PATH_MAX];

	start_signals();
	for (unsigned round = 0; signals < 300 || round < 300; round++) {
		int fd = open(name, O_RDONLY);
		struct stat status;

		failures += fd < 0;
		failures += stat(name, &status) < 0;
		close(fd);
		/* No wrapper sees the calls of this one. */
		failures += !realpath(name, whole);
	}
	return printf("%u failures\n", failures);
}

/* A FIFO without a writer, or a device without a message. */
static int wait_amid_signals(const char *name)
{
	char buffer[512];
	int fd;

	start_signals();
	fd = open(name, O_RDONLY);
	return printf("%s\n",
		      fd < 0 || read(fd, buffer, sizeof(buffer)) < 0 ? strerror(errno) : "done");
}

/* For each line of input, prints the file as pread(), lseek() and rewind() then find it. */
static int read_again(const char *name)
{
	int first = open(name, O_RDONLY), second = open(name, O_RDONLY);
	FILE *stream = fopen(name, "r");

	for (int letter = '\n'; stream && letter != EOF; letter = getchar()) {
		char texts[3][32] = { "" };

		/* Or libc would answer from its buffer. */
		fflush(stream);
		rewind(stream);
		if (pread(first, texts[0], sizeof(*texts) - 1, 0) < 0 ||
		    lseek(second, 0, SEEK_SET) || read(second, texts[1], sizeof(*texts) - 1) < 0 ||
		    !fgets(texts[2], sizeof(*texts), stream))
			break;
		printf("%ld %ld %ld\n", strtol(texts[0], NULL, 0), strtol(texts[1], NULL, 0),
		       strtol(texts[2], NULL, 0));
		fflush(stdout);
	}
	return stream ? fclose(stream) : -1;
}

static int show_entry(const char *name, const struct stat *status, int kind, struct FTW *place)
{
	(void)kind;
	return printf("%s %s %d\n", name, name + place->base, S_ISCHR(status->st_mode)) < 0;
}

static int walk_by_nftw(const char *name)
{
	return nftw(name, show_entry, 8, FTW_PHYS);
}

static int walk_by_fts(const char *name)
{
	FTS *walk = fts_open((char *[]){ (char *)name, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	const FTSENT *entry;

	while (walk && (entry = fts_read(walk)))
		if (entry->fts_info != FTS_DP)
			printf("%.*s %s %d\n", entry->fts_pathlen, entry->fts_path, entry->fts_name,
			       S_ISCHR(entry->fts_statp->st_mode));
	return walk ? fts_close(walk) : -1;
}

static int show_file(const char *name)
{
	char text[128] = "";
	int fd = open(name, O_RDONLY);

	return fputs(fd < 0 || read(fd, text, sizeof(text) - 1) < 0 ? strerror(errno) : text,
		     stdout);
}

static int show_when_not_dumpable(const char *name)
{
	prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
	return show_file(name);
}

static int list_devices(const char *name)
{
	DIR *stream = opendir(name);

	for (const struct dirent *entry; stream && (entry = readdir(stream));)
		if (entry->d_type == DT_CHR)
			puts(entry->d_name);
	return stream ? closedir(stream) : -1;
}

/* With more files open than select() could watch. */
static int open_in_a_crowd(const char *name)
{
	struct rlimit limit;
	struct stat status;

	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	for (int i = 0; i < 1100; i++)
		if (dup(STDIN_FILENO) < 0)
			return -1;
	return puts(fstat(open(name, O_RDWR), &status) || !S_ISCHR(status.st_mode) ?
			    strerror(errno) :
			    "a device");
}

/* The supervisor remembers the device of the last call, and must hear of each way to close it. */
static int use_after_close_range(const char *name)
{
	struct stat status;

	for (int i = 0; i < 100; i++) {
		int fd = open(name, O_RDWR), copy = dup(fd);

		if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) ||
		    close_range((unsigned)fd, (unsigned)fd, 0))
			return -1;
		if (!fstat(fd, &status))
			return puts("still open");
		close(copy);
	}
	return puts(strerror(errno));
}

/* One child sends a signal that is ignored, again and again, and then ends the wait. */
static int wait_amid_ignored_signals(const char *unused)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0), ends[2];

	(void)unused;
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = count_signal }, NULL);
	if (pipe(ends) || epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event))
		return -1;
	if (!fork()) {
		for (int i = 0; i < 300; i++)
			if (kill(getppid(), SIGWINCH) || access("/", F_OK))
				break;
		_exit(0);
	}
	close(ends[1]);
	return printf("%d\n", epoll_wait(epoll, &event, 1, -1));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(const char *name);
	} ways[] = {
		{ "open", open_amid_signals },
		{ "wait", wait_amid_signals },
		{ "again", read_again },
		{ "nftw", walk_by_nftw },
		{ "fts", walk_by_fts },
		{ "show", show_file },
		{ "hidden", show_when_not_dumpable },
		{ "devices", list_devices },
		{ "close_range", use_after_close_range },
		{ "crowd", open_in_a_crowd },
		{ "ignore", wait_amid_ignored_signals },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(ways) / sizeof(*ways); i++)
		if (!strcmp(argv[1], ways[i].name))
			return ways[i].run(argv[2]) < 0;
	return 2;
}
