/*
 * Subscribes to all of the subnet's traps and prints each, until SIGINT or SIGTERM.
 *
 * usage: trap_logger
 */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include <madloom/sa.h>

static volatile sig_atomic_t stopped;

static void stop(int number)
{
	stopped = number;
}

static void print_notice(const void *notice, void *arg)
{
	uint16_t number = (uint16_t)mdl_field_get(notice, MDL_NOTICE_TRAP_NUMBER);
	const struct mdl_attribute *trap = mdl_trap_find(number);
	char text[MDL_TEXT_MAX];

	(void)arg;
	printf("trap %u (%s)", number, trap ? trap->name : "unknown");
	for (size_t i = 0; trap && i < trap->field_count; i++)
		printf(" %s=%s", trap->fields[i].name,
		       mdl_field_format(notice, &trap->fields[i], text, sizeof(text)));
	putchar('\n');
}

static void changed(const struct mdl_sa_result *result, void *arg)
{
	int *failure = arg;

	if (result->count)
		puts("subscribed");
	else if (result->error == -ENETRESET)
		puts("traps may have been missed; subscribing again");
	else
		*failure = result->error ? result->error : result->status;
}

int main(void)
{
	struct mdl_context *context;
	struct mdl_port *port;
	struct mdl_subscription *subscription;
	int failure = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	if (mdl_context_new(NULL, &context))
		errx(1, "cannot make a context");
	if (mdl_port_open(context, NULL, &port) ||
	    mdl_subscribe(port,
			  MDL_OPTS(mdl_subscribe_opts, .notice = print_notice,
				   .upkeep.changed = changed, .arg = &failure),
			  &subscription))
		errx(1, "%s", mdl_last_error(context));

	/* The timeout is for a signal that comes just before the wait. */
	while (!stopped && !failure)
		mdl_dispatch(context, 1000);
	if (failure)
		warnx("no subscription: %s", mdl_result_text(failure));

	mdl_close(subscription, NULL, NULL);
	mdl_close(port, NULL, NULL);
	return mdl_context_free(context) || failure;
}
