/* The one thing that two threads share, and so the one lock in the library. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/context.h"

struct letter {
	struct list link;
	void (*call)(void *arg);
	void *arg;
};

struct mdl_mailbox {
	/* The context's side. */
	struct object object;
	struct watch bell;
	struct list collected;
	struct task deliver;
	struct ref delivering;

	pthread_mutex_t lock; /* over the rest, and over ringing the bell */
	struct list posted;
	bool refusing;
	bool user_gone, context_gone;
};

static const struct ref_type delivering_ref = { .label = "mail to deliver, collected" };

static void deliver(struct task *task)
{
	struct mdl_mailbox *mailbox = container_of(task, struct mdl_mailbox, deliver);
	struct letter *letter = container_of(list_take(&mailbox->collected), struct letter, link);

	if (list_is_empty(&mailbox->collected))
		ref_drop(&mailbox->delivering);
	else
		context_defer(context_of(&mailbox->object), task);
	letter->call(letter->arg);
	free(letter);
}

/* Returns whether the user has released the mailbox. */
static bool collect(struct mdl_mailbox *mailbox)
{
	bool user_gone;

	pthread_mutex_lock(&mailbox->lock);
	list_splice(&mailbox->collected, &mailbox->posted);
	mailbox->refusing = !object_is_open(&mailbox->object);
	user_gone = mailbox->user_gone;
	pthread_mutex_unlock(&mailbox->lock);
	if (!list_is_empty(&mailbox->collected) && !mailbox->delivering.object) {
		ref_take(&mailbox->delivering, &mailbox->object, &delivering_ref, HERE);
		context_defer(context_of(&mailbox->object), &mailbox->deliver);
	}
	return user_gone;
}

static void bell_rang(struct watch *watch, uint32_t events)
{
	struct mdl_mailbox *mailbox = container_of(watch, struct mdl_mailbox, bell);
	eventfd_t count;

	(void)events;
	eventfd_read(watch->fd, &count);
	if (collect(mailbox))
		object_close(&mailbox->object);
}

static void mailbox_close(struct object *object)
{
	struct mdl_mailbox *mailbox = (struct mdl_mailbox *)object;

	collect(mailbox);
	watch_stop(&context_of(object)->loop, &mailbox->bell);
	close(mailbox->bell.fd);
}

/* Whichever side leaves second frees it. */
static void leave(struct mdl_mailbox *mailbox, bool *side)
{
	bool last;

	pthread_mutex_lock(&mailbox->lock);
	*side = true;
	last = mailbox->user_gone && mailbox->context_gone;
	if (!mailbox->refusing)
		eventfd_write(mailbox->bell.fd, 1);
	pthread_mutex_unlock(&mailbox->lock);
	if (last) {
		pthread_mutex_destroy(&mailbox->lock);
		free(mailbox);
	}
}

static void mailbox_free(struct object *object)
{
	struct mdl_mailbox *mailbox = (struct mdl_mailbox *)object;

	leave(mailbox, &mailbox->context_gone);
}

static const struct object_type mailbox_type = {
	.name = "mailbox",
	.close = mailbox_close,
	.free = mailbox_free,
};

int mdl_mailbox_new(struct mdl_context *context, struct mdl_mailbox **result)
{
	struct mdl_mailbox *mailbox;
	int error;

	*result = NULL;
	if (!object_is_usable(&context->object))
		return open_failed(&context->object, "a mailbox", -ESHUTDOWN);
	mailbox = calloc(1, sizeof(*mailbox));
	if (!mailbox)
		return open_failed(&context->object, "a mailbox", -ENOMEM);
	mailbox->bell = (struct watch){ eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), bell_rang };
	error = mailbox->bell.fd < 0 ? -errno :
				       watch_start(&context->loop, &mailbox->bell, EPOLLIN);
	if (error) {
		if (mailbox->bell.fd >= 0)
			close(mailbox->bell.fd);
		free(mailbox);
		return open_failed(&context->object, "a mailbox", error);
	}
	pthread_mutex_init(&mailbox->lock, NULL);
	list_init(&mailbox->posted);
	list_init(&mailbox->collected);
	task_init(&mailbox->deliver, deliver);
	object_init(&mailbox->object, &mailbox_type, &context->object);
	*result = mailbox;
	return 0;
}

int mdl_mailbox_post(struct mdl_mailbox *mailbox, void (*call)(void *arg), void *arg)
{
	struct letter *letter = malloc(sizeof(*letter));
	bool refused;

	if (!letter)
		return -ENOMEM;
	*letter = (struct letter){ .call = call, .arg = arg };
	pthread_mutex_lock(&mailbox->lock);
	refused = mailbox->refusing;
	if (!refused) {
		if (list_is_empty(&mailbox->posted))
			eventfd_write(mailbox->bell.fd, 1);
		list_append(&mailbox->posted, &letter->link);
	}
	pthread_mutex_unlock(&mailbox->lock);
	if (refused)
		free(letter);
	return refused ? -ESHUTDOWN : 0;
}

void mdl_mailbox_release(struct mdl_mailbox *mailbox)
{
	if (mailbox)
		leave(mailbox, &mailbox->user_gone);
}
