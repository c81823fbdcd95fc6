#include "cli/client.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "protocol/channel.h"

enum { REPLY_TIMEOUT_SECONDS = 10 };

static int send_words(int socket, const char *const *words)
{
	struct iovec payload = { 0 };
	char *end;
	int error;

	for (const char *const *word = words; *word; word++)
		payload.iov_len += strlen(*word) + 1;
	if (!payload.iov_len)
		return -EINVAL;
	end = payload.iov_base = malloc(payload.iov_len);
	if (!end)
		return -ENOMEM;
	for (const char *const *word = words; *word; word++)
		end = stpcpy(end, *word) + 1;
	error = channel_send(socket, RECORD_COMMAND, 0, &payload, 1, -1);
	free(payload.iov_base);
	return error;
}

static int exchange(int socket, const char *const *words, struct record *reply)
{
	struct pollfd readable = { .fd = socket, .events = POLLIN };
	int error = send_words(socket, words);

	/* A server that turns us away says why before it hangs up. */
	if (error && error != -EPIPE)
		return error;
	if (poll(&readable, 1, REPLY_TIMEOUT_SECONDS * 1000) == 0)
		return -ETIMEDOUT;
	return channel_receive(socket, reply);
}

static int explain(const struct directory *directory, int error)
{
	if (error == -ENOENT || error == -ECONNREFUSED)
		directory_say_vacant(directory);
	else if (error == -ETIMEDOUT)
		say("the server in %s has not answered in %d s; if it is suspended, continue it with SIGCONT",
		    directory->path, REPLY_TIMEOUT_SECONDS);
	else if (error == -EPIPE || error == -EPROTO)
		say("the server in %s hung up; it is ending, or is another version of madloom",
		    directory->path);
	else
		say("cannot talk to the server in %s: %s", directory->path, strerror(-error));
	return error;
}

static int take_text(const struct directory *directory, const struct record *reply, char **result)
{
	char *text = calloc(1, reply->header.size + 1);
	int error = text ? record_read(reply, 0, text, reply->header.size) : -ENOMEM;

	if (error) {
		explain(directory, error);
	} else if (reply->header.value < 0) {
		error = (int)reply->header.value;
		say("%s", *text ? text : strerror(-error));
	}
	if (error)
		free(text);
	else
		*result = text;
	return error;
}

int client_command(const struct directory *directory, const char *const *words, char **text)
{
	int socket = channel_connect(directory->path), error;
	struct record reply;

	if (socket < 0)
		return explain(directory, socket);
	error = exchange(socket, words, &reply);
	close(socket);
	if (error)
		return explain(directory, error);
	error = take_text(directory, &reply, text);
	record_release(&reply);
	return error;
}

int client_number(const struct directory *directory, const char *const *words, unsigned *number)
{
	char *text, *end;
	int error = client_command(directory, words, &text);

	if (error)
		return error;
	*number = (unsigned)strtoul(text, &end, 10);
	if (end == text)
		error = explain(directory, -EBADMSG);
	free(text);
	return error;
}
