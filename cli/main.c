#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/message.h"

static const struct command *const commands[] = {
	&run_command,	   &serve_command,    &exec_command,	 &rsh_command,	 &status_command,
	&stop_command,	   &sysfs_command,    &ctl_command,	 &trace_command, &topo_command,
	&ports_command,	   &discover_command, &counters_command, &check_command, &routes_command,
	&snapshot_command, &query_command,    &join_command,	 NULL,
};

static void print_help(FILE *out)
{
	fputs("usage: madloom COMMAND [OPTION...]\n"
	      "       madloom --help | --version\n\n"
	      "Gives unmodified programs an InfiniBand fabric, without hardware or root.\n"
	      "Its tools, from ports on in this list, work on real adapters too.\n\n"
	      "Commands:\n",
	      out);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(out, "  %-10s%s\n", (*command)->name, (*command)->summary);
	fputs("\n\"madloom COMMAND --help\" tells more.\n\n"
	      "Example:\n"
	      "  madloom run -- ibnetdiscover\n",
	      out);
}

/* Or a socket of ours could become a standard stream. Programs still find them closed. */
static void occupy_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static void do_nothing(int number)
{
	(void)number;
}

/* A write beyond `ulimit -f` then fails like any other. SIG_IGN would pass to programs we run. */
static void survive_file_limit(void)
{
	if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
}

static int dispatch(int argc, char **argv)
{
	const char *name = argv[0];
	bool wants_help = !strcmp(name, "--help") || !strcmp(name, "-h");
	bool wants_version = !strcmp(name, "--version");

	if ((wants_help || wants_version) && argc > 1) {
		say("unexpected argument \"%s\" after %s; see \"madloom --help\"", argv[1], name);
		return EXIT_USAGE;
	}
	if (wants_help) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (wants_version) {
		puts("madloom " MADLOOM_VERSION);
		return EXIT_SUCCESS;
	}
	for (const struct command *const *command = commands; *command; command++)
		if (!strcmp(name, (*command)->name))
			return (*command)->main(argc, argv);
	say("unknown %s \"%s\"; see \"madloom --help\"", name[0] == '-' ? "option" : "command",
	    name);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	static char buffer[64 << 10]; /* a large fabric's results have megabytes */
	int status;

	occupy_standard_descriptors();
	survive_file_limit();
	setvbuf(stdout, buffer, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF, sizeof(buffer));
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	status = dispatch(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout)) {
		say("cannot write the output: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}
