#include "cli/client/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/client/environment.h"
#include "cli/message.h"
#include "protocol/protocol.h"
#include "server/server.h"

static const char *const replaced_names[] = {
	PROTOCOL_SOCKET, PROTOCOL_HOSTS, SERVER_LOG, SHIM_FILE, OPENSM_LOG, OPENSM_FILES,
};

char *directory_file(const struct directory *directory, const char *name, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/%s", directory->path, name);
	return path;
}

static int set_path(struct directory *directory, const char *start, const char *rest)
{
	if (snprintf(directory->path, DIRECTORY_MAX, "%s%s", start, rest) < DIRECTORY_MAX)
		return 0;
	errno = ENAMETOOLONG;
	return say_errno("cannot use %s%s", start, rest);
}

static int choose(struct directory *directory, const char *option)
{
	const char *named = option ? option : environment_get(DIRECTORY_VARIABLE);
	const char *runtime = environment_get("XDG_RUNTIME_DIR");
	char user[16];

	*directory = (struct directory){ .lock = -1 };
	if (named)
		return set_path(directory, named, "");
	if (runtime)
		return set_path(directory, runtime, "/madloom");
	snprintf(user, sizeof(user), "%u", geteuid());
	return set_path(directory, "/tmp/madloom-", user);
}

/* Makes the path absolute. Whoever owns a link to the directory could point it elsewhere. */
static int resolve(struct directory *directory)
{
	char resolved[PATH_MAX];
	struct stat link, target;

	if (lstat(directory->path, &link) || !realpath(directory->path, resolved) ||
	    stat(resolved, &target))
		return say_errno("cannot use %s", directory->path);
	if (!S_ISDIR(target.st_mode)) {
		say("%s is not a directory", directory->path);
		return -ENOTDIR;
	}
	if (target.st_uid != geteuid() || (link.st_uid != geteuid() && link.st_uid != 0)) {
		say("%s belongs to another user; name a directory of your own with --dir",
		    directory->path);
		return -EPERM;
	}
	return set_path(directory, resolved, "");
}

void directory_say_vacant(const struct directory *directory)
{
	say("no fabric is running in %s; start one with \"madloom serve\"", directory->path);
}

int directory_find(struct directory *directory, const char *option)
{
	int error = choose(directory, option);

	if (error)
		return error;
	if (access(directory->path, F_OK) && errno == ENOENT) {
		directory_say_vacant(directory);
		return -ENOENT;
	}
	return resolve(directory);
}

static bool has(const struct directory *directory, const char *name)
{
	char path[PATH_MAX];
	struct stat status;

	return !lstat(directory_file(directory, name, path), &status);
}

static bool is_empty(const struct directory *directory)
{
	DIR *stream = opendir(directory->path);
	const struct dirent *entry;

	if (!stream)
		return false;
	do
		entry = readdir(stream);
	while (entry && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")));
	closedir(stream);
	return !entry;
}

/* The lock file is never removed, so it marks a directory where those names are ours. */
static int check_nothing_is_lost(const struct directory *directory)
{
	for (size_t i = 0; i < ARRAY_SIZE(replaced_names); i++) {
		if (has(directory, replaced_names[i]) && !has(directory, LOCK_FILE)) {
			say("a fabric would replace %s/%s; move it, or name another directory with --dir",
			    directory->path, replaced_names[i]);
			return -EEXIST;
		}
	}
	return 0;
}

static int make_private(const struct directory *directory)
{
	struct stat status;

	if (stat(directory->path, &status))
		return say_errno("cannot use %s", directory->path);
	if (!(status.st_mode & (S_IRWXG | S_IRWXO)))
		return 0;
	/* Others may rely on the files of a directory in use, or have planted them. */
	if (!is_empty(directory)) {
		say("other users have access to %s; \"chmod 700\" it, or name a new directory with --dir",
		    directory->path);
		return -EPERM;
	}
	if (chmod(directory->path, S_IRWXU))
		return say_errno("cannot make %s private", directory->path);
	return 0;
}

static int lock(struct directory *directory)
{
	char path[PATH_MAX];
	int error = 0;

	directory->lock = open(directory_file(directory, LOCK_FILE, path),
			       O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (directory->lock < 0)
		return say_errno("cannot create %s", path);
	if (flock(directory->lock, LOCK_EX | LOCK_NB))
		error = -errno;
	if (error == -EWOULDBLOCK)
		say("a fabric is already running in %s; end it with \"madloom stop\", or name another directory with --dir",
		    directory->path);
	else if (error)
		say("cannot lock %s: %s", path, strerror(-error));
	if (error)
		directory_unlock(directory);
	return error;
}

bool directory_await_vacancy(const struct directory *directory, unsigned seconds)
{
	enum { LOOKS_A_SECOND = 100 };
	char path[PATH_MAX];
	int fd = open(directory_file(directory, LOCK_FILE, path), O_RDONLY | O_CLOEXEC);
	unsigned looks = seconds * LOOKS_A_SECOND;

	if (fd < 0)
		return errno == ENOENT;
	for (; looks && flock(fd, LOCK_SH | LOCK_NB); looks--)
		usleep(1000000 / LOOKS_A_SECOND);
	close(fd);
	return looks;
}

int directory_claim(struct directory *directory, const char *option)
{
	int error = choose(directory, option);

	if (error)
		return error;
	if (mkdir(directory->path, S_IRWXU) && errno != EEXIST)
		return say_errno("cannot create %s", directory->path);
	error = resolve(directory);
	if (!error)
		error = check_nothing_is_lost(directory);
	if (!error)
		error = make_private(directory);
	return error ? error : lock(directory);
}

int directory_claim_temporary(struct directory *directory)
{
	const char *parent = environment_get("TMPDIR");
	char made[DIRECTORY_MAX];
	int error;

	if (!parent)
		parent = "/tmp";
	*directory = (struct directory){ .is_temporary = true, .lock = -1 };
	error = set_path(directory, parent, "/madloom-run-XXXXXX");
	if (error)
		return error;
	if (!mkdtemp(directory->path))
		return say_errno("cannot create a directory in %s", parent);
	memcpy(made, directory->path, sizeof(made));
	error = resolve(directory);
	if (!error)
		error = lock(directory);
	if (error)
		remove_tree(made);
	return error;
}

void directory_unlock(struct directory *directory)
{
	if (directory->lock >= 0)
		close(directory->lock);
	directory->lock = -1;
}

void directory_release(struct directory *directory)
{
	int error = directory->is_temporary ? remove_tree(directory->path) : 0;

	if (error && error != -ENOENT)
		say("cannot remove %s: %s", directory->path, strerror(-error));
	directory_unlock(directory);
}
