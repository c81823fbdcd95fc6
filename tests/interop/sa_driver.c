/*
 * The SA client, driven by lines on standard input. At their end it closes all that is open.
 *
 *   get|table ATTRIBUTE [FIELD=VALUE...]     prints the records in saquery's layout
 *   join NAME MGID STATE [FIELD=VALUE...]    these three print "NAME ready", "NAME lost" ...
 *   register NAME ID LEASE_SECONDS
 *   subscribe NAME TRAP                      ... and "NAME trap NUMBER DETAILS"
 *   close NAME                               prints "NAME closed"
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "madloom/sa.h"

enum { SM_KEY = 1, CLAIMS_MAX = 16, CHECK_MS = 500 };

static struct mdl_context *context;
static struct mdl_port *port;
static struct claim {
	char name[32];
	void *handle;
} claims[CLAIMS_MAX];
static size_t claim_count;

static const char *word(void)
{
	const char *next = strtok(NULL, " \n");

	if (!next)
		errx(2, "a word is missing");
	return next;
}

static uint64_t number(void)
{
	return strtoull(word(), NULL, 0);
}

/* Returns the component mask. */
static uint64_t read_fields(const struct mdl_attribute *attribute, void *record)
{
	uint64_t mask = 0;

	for (const char *name; (name = strtok(NULL, "=\n"));) {
		const struct mdl_field_info *field = mdl_field_named(attribute, name);

		if (!field || mdl_field_parse(record, field, word()))
			errx(2, "bad field %s", name);
		mask |= mdl_field_mask(field->field);
	}
	return mask;
}

static void print_records(const struct mdl_sa_result *result, void *arg)
{
	const struct mdl_attribute *attribute = arg;
	char text[MDL_TEXT_MAX];

	printf("error %d status 0x%04x\n", result->error, result->status);
	for (size_t i = 0; i < result->count; i++) {
		printf("%s dump:\n", attribute->name);
		for (size_t j = 0; j < attribute->field_count; j++)
			printf("%s..%s\n", attribute->fields[j].name,
			       mdl_field_format(mdl_sa_record(result, i), &attribute->fields[j],
						text, sizeof(text)));
	}
}

static void query(uint8_t method)
{
	const struct mdl_attribute *attribute = mdl_attribute_named(word());
	uint8_t record[MDL_MAD_SIZE] = { 0 };

	if (!attribute)
		errx(2, "unknown attribute");
	mdl_query_wait(port,
		       MDL_OPTS(mdl_query_opts, .attribute = attribute->id, .method = method,
				.mask = read_fields(attribute, record), .record = record,
				.sm_key = SM_KEY, .done = print_records, .arg = (void *)attribute));
}

static void changed(const struct mdl_sa_result *result, void *arg)
{
	const struct claim *claim = arg;

	if (result->count)
		printf("%s ready\n", claim->name);
	else if (result->error == -ENETRESET)
		printf("%s lost\n", claim->name);
	else
		printf("%s failed: %d, 0x%04x\n", claim->name, result->error, result->status);
}

static void noticed(const void *notice, void *arg)
{
	const struct claim *claim = arg;
	char text[MDL_TEXT_MAX];

	printf("%s trap %" PRIu64 " %s\n", claim->name,
	       mdl_field_get(notice, MDL_NOTICE_TRAP_NUMBER),
	       mdl_field_format(notice,
				mdl_field_find(mdl_attribute_find(MDL_CLASS_SA, MDL_ATTR_NOTICE),
					       MDL_NOTICE_DETAILS),
				text, sizeof(text)));
}

static void *join(struct claim *claim)
{
	uint8_t record[MDL_MAD_SIZE] = { 0 };
	struct mdl_join_opts opts = {
		.size = sizeof(opts), .record = record, .upkeep.changed = changed, .arg = claim
	};
	struct mdl_member *member;

	if (inet_pton(AF_INET6, word(), opts.mgid) != 1)
		errx(2, "bad MGID");
	opts.join_state = number();
	opts.mask = read_fields(mdl_attribute_named("MCMemberRecord"), record);
	return mdl_join(port, &opts, &member) ? NULL : member;
}

static void *register_service(struct claim *claim)
{
	struct mdl_service_opts opts = { .size = sizeof(opts),
					 .name = claim->name,
					 .data = { 0x5a, [63] = 0xa5 },
					 .upkeep = { .check_ms = CHECK_MS, .changed = changed },
					 .arg = claim };
	struct mdl_service *service;

	opts.id = number();
	opts.lease_seconds = number();
	return mdl_register_service(port, &opts, &service) ? NULL : service;
}

static void *subscribe(struct claim *claim)
{
	struct mdl_subscribe_opts opts = { .size = sizeof(opts),
					   .notice = noticed,
					   .upkeep = { .check_ms = CHECK_MS, .changed = changed },
					   .arg = claim };
	struct mdl_subscription *subscription;

	opts.trap = number();
	return mdl_subscribe(port, &opts, &subscription) ? NULL : subscription;
}

static void open_claim(void *(*open)(struct claim *))
{
	struct claim *claim;

	if (claim_count == CLAIMS_MAX)
		errx(2, "too many handles");
	claim = &claims[claim_count++];
	snprintf(claim->name, sizeof(claim->name), "%s", word());
	claim->handle = open(claim);
	if (!claim->handle)
		errx(1, "%s", mdl_last_error(context));
}

/* NULL names them all. */
static void close_claims(const char *name)
{
	for (struct claim *claim = claims; claim < claims + claim_count; claim++) {
		if (!claim->handle || (name && strcmp(name, claim->name) != 0))
			continue;
		mdl_close_wait(claim->handle);
		claim->handle = NULL;
		printf("%s closed\n", claim->name);
	}
}

static void obey(char *line)
{
	const char *verb = strtok(line, " ");

	if (!strcmp(verb, "get"))
		query(MDL_METHOD_GET);
	else if (!strcmp(verb, "table"))
		query(MDL_METHOD_GET_TABLE);
	else if (!strcmp(verb, "join"))
		open_claim(join);
	else if (!strcmp(verb, "register"))
		open_claim(register_service);
	else if (!strcmp(verb, "subscribe"))
		open_claim(subscribe);
	else if (!strcmp(verb, "close"))
		close_claims(word());
	else
		errx(2, "unknown command %s", verb);
}

static void dispatch_until_input(void)
{
	struct pollfd watched[] = { { .fd = STDIN_FILENO, .events = POLLIN },
				    { .fd = mdl_context_fd(context), .events = POLLIN } };

	while (poll(watched, 2, -1) < 0 || !watched[0].revents)
		mdl_dispatch(context, 0);
}

static void log_line(const char *line, void *arg)
{
	fprintf(arg, "%s\n", line);
}

int main(void)
{
	char line[512];

	/* poll() cannot see what stdio has read ahead. */
	setvbuf(stdin, NULL, _IONBF, 0);
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (mdl_context_new(MDL_OPTS(mdl_context_opts, .log = log_line, .arg = stderr), &context))
		errx(1, "cannot make a context");
	if (mdl_port_open(context, NULL, &port))
		errx(1, "%s", mdl_last_error(context));
	while (fgets(line, sizeof(line), stdin)) {
		obey(line);
		dispatch_until_input();
	}
	close_claims(NULL);
	mdl_close_wait(port);
	return mdl_context_free(context);
}
