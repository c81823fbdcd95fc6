/* A uverbs file's life, its doorbells, and the order of its commands. */
#include "server/uverbs/file.h"

#include <stdlib.h>
#include <sys/mman.h>

/* A program that never stops posting must still get its commands through. */
enum { MAX_TURNS_WAITED = 64 };

struct waiting {
	struct list link;
	unsigned turns;
	struct record record;
};

static uint64_t take_bits(_Atomic uint64_t *word)
{
	return *word ? atomic_exchange(word, 0) : 0;
}

static void ring_word(struct uverbs_file *file, uint32_t word)
{
	for (uint64_t bits = take_bits(&file->page->rung[word]); bits; bits &= bits - 1) {
		struct qp *qp = handle_find(file, HANDLE_QP,
					    word * RUNG_BITS + (uint32_t)__builtin_ctzll(bits));

		if (qp)
			qp_ring(qp);
	}
}

/* Returns whether any had been rung. */
static bool answer_doorbells(struct uverbs_file *file)
{
	bool was_rung = false;

	for (uint32_t i = 0; i < ARRAY_SIZE(file->page->rung_words); i++) {
		for (uint64_t bits = take_bits(&file->page->rung_words[i]); bits;
		     bits &= bits - 1) {
			ring_word(file, i * RUNG_BITS + (uint32_t)__builtin_ctzll(bits));
			was_rung = true;
		}
	}
	return was_rung;
}

static bool attend(struct listener *listener, uint64_t now)
{
	struct uverbs_file *file = container_of(listener, struct uverbs_file, listener);

	(void)now;
	return answer_doorbells(file) || file->verbs.busy_qps;
}

static bool nap(struct listener *listener)
{
	struct uverbs_file *file = container_of(listener, struct uverbs_file, listener);

	file->page->naps = true;
	/* A doorbell that was rung just before the nap began has kicked nobody. */
	if (!answer_doorbells(file))
		return true;
	file->page->naps = false;
	return false;
}

static void stop_waiting(struct waiting *waiting)
{
	list_remove(&waiting->link);
	record_release(&waiting->record);
	free(waiting);
}

static void resume(struct task *task)
{
	struct uverbs_file *file = container_of(task, struct uverbs_file, resume);

	list_for_each_safe(waiting, &file->waiting, struct waiting, link) {
		if (file->verbs.busy_qps && ++waiting->turns < MAX_TURNS_WAITED)
			continue;
		command_obey(file, &waiting->record);
		stop_waiting(waiting);
	}
	if (!list_is_empty(&file->waiting))
		loop_defer_to_next_turn(file->client.server->loop, task);
}

/*
 * An adapter has sent what was posted long before a system call can follow. Programs rely on that
 * when they destroy an address handle, or disconnect, straight after posting.
 */
static bool let_work_go_first(struct uverbs_file *file, struct record *record)
{
	struct waiting *waiting;

	/*
	 * It keeps its descriptors meanwhile, and with none to spare nobody's call could be read.
	 */
	if (!file->verbs.busy_qps || !command_disturbs_work(record) ||
	    !descriptor_fits(record->attached, DEVICE_HEADROOM))
		return false;
	waiting = malloc(sizeof(*waiting));
	if (!waiting)
		return false;
	waiting->turns = 0;
	waiting->record = *record;
	record->attached = record->bulk = -1;
	list_append(&file->waiting, &waiting->link);
	loop_defer_to_next_turn(file->client.server->loop, &file->resume);
	return true;
}

static bool obey(struct client *client, struct record *record)
{
	struct uverbs_file *file = (struct uverbs_file *)client;

	if (record->header.type == RECORD_KICK) {
		listener_wake(client->server, &file->listener);
		return true;
	}
	if (record->header.type != RECORD_DEVICE_COMMAND || record->attached < 0)
		return false;
	if (!let_work_go_first(file, record))
		command_obey(file, record);
	return true;
}

static unsigned drain(struct client *client)
{
	return answer_doorbells((struct uverbs_file *)client);
}

static void tell(struct verbs *verbs, enum verbs_event event, struct object *about, uint8_t port)
{
	struct uverbs_file *file = container_of(verbs, struct uverbs_file, verbs);
	struct event_source *source = NULL;

	if (about && about->type == &cq_type)
		source = &((struct user_cq *)about)->events;
	else if (about && about->type == &srq_type)
		source = &((struct user_srq *)about)->events;
	else if (about)
		source = &((struct user_qp *)about)->events;
	if (file->events)
		events_tell(file->events, source, port, event);
}

/* When the whole file closes, the program may still be reading its rings. */
static void release(struct verbs *verbs, struct object *object)
{
	struct arena *arena = &container_of(verbs, struct uverbs_file, verbs)->arena;
	bool is_unused = object_is_open(&verbs->object);

	if (object->type == &region_type) {
		space_release_region((struct region *)object);
	} else if (object->type == &cq_type) {
		ring_close(&((struct user_cq *)object)->ring, arena, is_unused);
	} else if (object->type == &srq_type) {
		ring_close(&((struct user_srq *)object)->receives.ring, arena, is_unused);
	} else if (object->type == &qp_type) {
		ring_close(&((struct user_qp *)object)->sends.ring, arena, is_unused);
		ring_close(&((struct user_qp *)object)->receives.ring, arena, is_unused);
	}
	if (object != &verbs->object)
		free(object);
}

static const struct verbs_ops ops = { user_cq_complete, tell, user_qp_moved, release };

/* Its verbs have begun to close by now, and have told their last events. */
static void uverbs_close(struct object *object)
{
	struct uverbs_file *file = (struct uverbs_file *)object;

	file->page->removed = true;
	list_remove(&file->listener.link);
	task_cancel(&file->resume);
	timer_stop(file->client.server->loop, &file->flush);
	list_for_each_safe(waiting, &file->waiting, struct waiting, link)
		stop_waiting(waiting);
	list_for_each_safe(channel, &file->channels, struct event_pipe, link)
		events_free(channel);
	file->events = NULL;
	client_close(object);
}

static void release_memory(struct uverbs_file *file)
{
	munmap(file->page, sizeof(*file->page));
	arena_release(&file->arena);
}

static void uverbs_free(struct object *object)
{
	struct uverbs_file *file = (struct uverbs_file *)object;

	for (size_t i = 0; i < HANDLE_KINDS; i++)
		free(file->handles[i].slots);
	spaces_release(file);
	release_memory(file);
	client_free(object);
}

static const struct client_kind uverbs_kind = {
	.type = { .name = "uverbs", .close = uverbs_close, .free = uverbs_free },
	.obey = obey,
	.drain = drain,
};

static int file_init(struct uverbs_file *file)
{
	void *page;
	int fd = shared_create("madloom-verbs", sizeof(*file->page), 0, &page);

	if (fd < 0)
		return fd;
	file->page = page;
	file->page->naps = true;
	arena_init(&file->arena, fd, sizeof(*file->page));
	file->listener = (struct listener){ .attend = attend, .nap = nap };
	list_init(&file->listener.link);
	list_init(&file->spaces);
	list_init(&file->channels);
	list_init(&file->waiting);
	list_init(&file->failed_qps);
	task_init(&file->resume, resume);
	timer_init(&file->flush, user_qps_flush);
	return 0;
}

int uverbs_open(struct connection *connection, struct node *adapter)
{
	struct uverbs_file *file = calloc(1, sizeof(*file));
	int error = file ? file_init(file) : -ENOMEM;

	if (!error) {
		error = client_init(&file->client, &uverbs_kind, connection, &adapter->ports[1]);
		if (error)
			release_memory(file);
	}
	if (error) {
		free(file);
		return error;
	}
	error = verbs_open(&file->verbs, &ops, &file->client.object, adapter);
	channel_send(file->client.watch.fd, RECORD_REPLY, error, NULL, 0,
		     error ? -1 : file->arena.fd);
	if (error)
		client_hang_up(&file->client);
	return 0;
}
