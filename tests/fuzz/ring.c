/*
 * Clients that use the memory they share with the server, and scribble on it. The server's own
 * numbers must stay sound, and a client that has kept to the rules must find all in order, whatever
 * the others have done.
 */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/served.h"

enum { CLIENTS = 3 };

static struct user {
	int fd;
	struct file_page *page;
	uint32_t written, taken;
	size_t header_size;
	unsigned bells; /* that were read from the socket, and not yet paid for with the bit */
	bool is_honest;
} users[CLIENTS];

static struct server *server;
static uint8_t buffer[LONGEST_WRITE];

static void close_user(struct user *user)
{
	if (!user->page)
		return;
	munmap(user->page, sizeof(*user->page));
	close(user->fd);
	user->page = NULL;
}

/* Returns false while its device is removed. */
static bool open_user(struct user *user)
{
	static const char *const nodes[CLIENTS] = { "h1", "h2", "h1" };
	struct record reply;

	*user = (struct user){ .fd = served_open_umad(world_port(nodes[user - users], 1)),
			       .header_size = UMAD_OLD_HEADER_SIZE,
			       .is_honest = true };
	if (user->fd < 0)
		return false;
	require(served_call(user->fd, RECORD_MAP, 0, NULL, 0, &reply));
	/* The server would die of touching what was cut off. */
	require(ftruncate(reply.attached, 0) && errno == EPERM);
	user->page = mmap(NULL, sizeof(*user->page), PROT_READ | PROT_WRITE, MAP_SHARED,
			  reply.attached, 0);
	require(user->page != MAP_FAILED);
	record_release(&reply);
	return true;
}

static void control(struct user *user)
{
	served_take_ioctl(user->fd);
	if (user->is_honest)
		user->header_size = user->page->header_size;
}

static void kick(struct user *user)
{
	if (user->page->nap)
		channel_send(user->fd, RECORD_KICK, 0, NULL, 0, -1);
}

static bool has_room(const struct user *user)
{
	return numbers_between(user->page->consumed, user->written) < RING_SLOTS;
}

/* The copies differ in their TIDs. A size that does not fit the slot is the server's to refuse. */
static void push(struct user *user)
{
	size_t size = served_take_write(buffer, user->header_size);
	struct mad *mad = (struct mad *)(buffer + user->header_size);

	for (unsigned count = take_byte() + 1U; count && (has_room(user) || !user->is_honest);
	     count--) {
		struct slot *slot = &user->page->to_server[user->written % RING_SLOTS];

		slot->size = (uint32_t)size;
		memcpy(slot->bytes, buffer, size < SLOT_BYTES ? size : SLOT_BYTES);
		slot->stamp = stamp_of(user->written);
		user->written = number_after(user->written);
		mad->tid = htobe64(be64toh(mad->tid) + 1);
	}
	kick(user);
}

static void write_by_call(struct user *user)
{
	size_t size = served_take_write(buffer, user->header_size);
	struct record reply;

	served_call(user->fd, RECORD_WRITE, 0, buffer, size, &reply);
}

/* Returns how many bytes came. */
static size_t fetch(struct user *user, uint32_t number, uint32_t offset)
{
	struct record reply;

	if (!served_call(user->fd, RECORD_FETCH, (int64_t)((uint64_t)number << 32 | offset), NULL,
			 0, &reply))
		return 0;
	record_release(&reply);
	return reply.header.size;
}

static void fetch_anything(struct user *user)
{
	uint32_t number = user->taken + (uint32_t)take_number();

	fetch(user, number, (uint32_t)take_number());
}

static bool can_judge(const struct user *user)
{
	return user->is_honest && !user->page->removed;
}

/* Returns false if the server has hung up. */
static bool synchronize(struct user *user)
{
	struct record record;

	if (!served_call(user->fd, RECORD_SYNC, 0, NULL, 0, &record))
		return false;
	while (!channel_receive(user->fd, &record)) {
		require(record.header.type == RECORD_BELL);
		user->bells++;
	}
	if (can_judge(user)) {
		require(user->page->consumed == user->written);
		require(user->bells == !!(user->page->mail & MAIL_BELL));
	}
	return true;
}

static void check_message(struct user *user, const struct slot *slot)
{
	struct ib_user_mad_hdr header = { 0 };
	size_t size = slot->size - user->header_size;

	memcpy(&header, slot->bytes, user->header_size);
	require(header.id < UMAD_MAX_AGENTS && slot->size >= user->header_size + MAD_HEADER_SIZE);
	if (header.status)
		require(header.status == ETIMEDOUT && size == MAD_HEADER_SIZE);
	else
		require(header.length == slot->size);
	if (size > MDL_MAD_SIZE)
		require(fetch(user, user->taken, 0) == size);
}

static void take_message(struct user *user)
{
	const struct slot *slot = &user->page->to_client[user->taken % RING_SLOTS];
	uint64_t mail;

	if (can_judge(user)) {
		if (slot->stamp != stamp_of(user->taken))
			require(synchronize(user) && slot->stamp == stamp_of(user->taken));
		check_message(user, slot);
	}
	user->taken = number_after(user->taken);
	mail = (user->page->mail & ~(uint64_t)NUMBER_MASK) | user->taken;
	if (!mail_waiting(mail) && (mail & MAIL_BELL)) {
		mail &= ~MAIL_BELL;
		user->bells--;
	}
	user->page->mail = mail;
}

static void take_messages(struct user *user)
{
	for (unsigned count = take_byte() + 1U; count && mail_waiting(user->page->mail); count--)
		take_message(user);
}

static void check_user(struct user *user)
{
	require(synchronize(user) || !can_judge(user));
}

static void set_flags(struct user *user)
{
	user->page->wants_bell = take_byte();
	user->page->is_observed = take_byte();
}

static void scribble(struct user *user)
{
	struct file_page *page = user->page;
	unsigned place = take_below(6);

	user->is_honest = false;
	if (place == 0)
		page->mail += take_number();
	else if (place == 1)
		page->mail ^= take_number() << 31;
	else if (place == 2)
		user->written += (uint32_t)take_number();
	else if (place == 3)
		take_patches(page, offsetof(struct file_page, to_server));
	else if (place == 4)
		take_patches(&page->to_server[(user->written - 1 - take_byte()) % RING_SLOTS],
			     sizeof(struct slot));
	else
		take_patches(&page->to_client[(user->taken + take_byte()) % RING_SLOTS],
			     sizeof(struct slot));
}

static void check_server(void)
{
	list_for_each(client, &server->clients, struct client, link) {
		const struct inbox *inbox = &((struct umad_file *)client)->inbox;
		uint32_t in_ring = numbers_between(inbox->taken, inbox->filled);

		if (!object_is_open(&client->object))
			continue;
		require(in_ring <= RING_SLOTS);
		require(in_ring <= numbers_between(inbox->taken, inbox->delivered));
		require(list_is_empty(&inbox->queue) == (inbox->filled == inbox->delivered));
		require(!inbox->bytes ==
			(list_is_empty(&inbox->queue) && list_is_empty(&inbox->long_ones)));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const steps[])(struct user * user) = {
		control,   push,     write_by_call,  take_messages, check_user,
		set_flags, scribble, fetch_anything, kick,	    close_user,
	};

	server = served_open(data, size, WORLD_SHALLOW_QUEUES | WORLD_TIMING);
	while (input_has_step()) {
		unsigned number = take_below(CLIENTS + 1);

		if (number == CLIENTS)
			served_take_interlude();
		else if (users[number].page || open_user(&users[number]))
			TAKE_ONE_OF(steps)(&users[number]);
		check_server();
	}
	for (struct user *user = users; user < users + CLIENTS; user++)
		close_user(user);
	served_close();
	return 0;
}
