#include "fixture.h"

#include <sys/eventfd.h>
#include <unistd.h>

struct loop loop;
struct actor actors[ACTORS];
char story[64];

static void act(struct actor *actor)
{
	size_t used = strlen(story);

	assert_true(used + 1 < sizeof(story));
	story[used] = actor->letter;
	story[used + 1] = 0;
	actor->called_at = loop.now;
	if (actor->then)
		actor->then(actor);
}

static void on_task(struct task *task)
{
	act(container_of(task, struct actor, task));
}

static void on_timer(struct timer *timer)
{
	act(container_of(timer, struct actor, timer));
}

static void on_ready(struct watch *watch, uint32_t events)
{
	eventfd_t count;

	eventfd_read(watch->fd, &count);
	act(container_of(watch, struct actor, watch));
}

int fixture_set_up(void **state)
{
	for (int i = 0; i < ACTORS; i++) {
		actors[i] = (struct actor){
			.watch = { eventfd(0, EFD_NONBLOCK), on_ready },
			.letter = 'a' + i,
		};
		task_init(&actors[i].task, on_task);
		timer_init(&actors[i].timer, on_timer);
	}
	*story = 0;
	return loop_init(&loop);
}

int fixture_tear_down(void **state)
{
	for (int i = 0; i < ACTORS; i++)
		close(actors[i].watch.fd);
	loop_release(&loop);
	return 0;
}

void queue(int actor)
{
	task_queue(&loop.tasks, &actors[actor].task);
}

void arm(int actor, uint64_t delay)
{
	timer_start(&loop, &actors[actor].timer, delay);
}

void make_ready(int actor)
{
	assert_int_equal(watch_start(&loop, &actors[actor].watch, EPOLLIN), 0);
	assert_int_equal(eventfd_write(actors[actor].watch.fd, 1), 0);
}

void assert_turn(uint64_t timeout, const char *expected)
{
	int done;

	*story = 0;
	done = loop_turn(&loop, timeout);
	assert_string_equal(story, expected);
	assert_int_equal(done, strlen(expected));
}
