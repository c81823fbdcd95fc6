#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"

void usage_error(const struct command *command, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	say("%s; see \"madloom %s --help\"", text, command->name);
	exit(command->runs_program ? EXIT_OWN_FAILURE : EXIT_USAGE);
}

static _Noreturn void show_help(const struct command *command)
{
	printf("usage: madloom %s %s\n\n%s\nOptions:\n%s"
	       "  -h, --help               show this text\n\nExample:\n%s",
	       command->name, command->usage, command->description, command->option_help,
	       command->example);
	exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

static _Noreturn void refuse_option(const struct command *command, const char *word)
{
	/* Inside a group of letters, @word is still the argument before the group. */
	for (const struct option *option = command->options; option->name; option++)
		if (option->val == optopt)
			usage_error(command, "--%s takes no value", option->name);
	if (optopt)
		usage_error(command, "unknown option -%c", optopt);
	usage_error(command, "unknown or ambiguous option %s", word);
}

int option_next(const struct command *command, int argc, char **argv)
{
	char letters[64];
	int code;

	snprintf(letters, sizeof(letters), "%s:h%s",
		 command->runs_program || command->stops_at_operand ? "+" : "",
		 command->short_options ? command->short_options : "");
	code = getopt_long(argc, argv, letters, command->options, NULL);
	if (code == 'h')
		show_help(command);
	if (code == ':')
		usage_error(command, "%s needs a value", argv[optind - 1]);
	if (code == '?')
		refuse_option(command, argv[optind - 1]);
	return code;
}

uint64_t option_number(const struct command *command, const char *name, uint64_t min, uint64_t max)
{
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(optarg, &end, strncasecmp(optarg, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)optarg[0]) || *end || errno || value < min || value > max)
		usage_error(command,
			    "%s takes a number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", name,
			    min, max, optarg);
	return value;
}

void operands_none(const struct command *command, int argc, char **argv)
{
	if (optind < argc)
		usage_error(command, "unexpected argument \"%s\"", argv[optind]);
}

char **operands_program(const struct command *command, int argc, char **argv)
{
	if (optind == argc)
		usage_error(command, "no command to run");
	return argv + optind;
}
