/* What other threads may do: post to a mailbox, and shut the context down. */
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>

#include "madloom/fabric.h"
#include "support/test.h"

enum { THREADS = 4, LETTERS = 5000, ROUNDS = 100 };

/* cmocka's checks are for the main thread alone, so a poster only takes notes. */
static struct poster {
	pthread_t thread;
	struct mdl_mailbox *mailbox;
	bool releases;
	unsigned accepted, delivered;
	int error;
	struct letter {
		struct poster *poster;
	} letters[LETTERS];
} posters[THREADS];

static struct mdl_context *context;
static unsigned delivered;

static void deliver(void *arg)
{
	struct letter *letter = arg;

	assert_int_equal(letter - letter->poster->letters, letter->poster->delivered++);
	delivered++;
}

static void *post(void *arg)
{
	struct poster *poster = arg;

	while (poster->accepted < LETTERS && !poster->error) {
		struct letter *letter = &poster->letters[poster->accepted];

		letter->poster = poster;
		poster->error = mdl_mailbox_post(poster->mailbox, deliver, letter);
		poster->accepted += !poster->error;
	}
	if (poster->releases)
		mdl_mailbox_release(poster->mailbox);
	return NULL;
}

/* Without @shared each has a mailbox of its own, and releases it. */
static void start_posters(struct mdl_mailbox *shared)
{
	delivered = 0;
	for (struct poster *poster = posters; poster < posters + THREADS; poster++) {
		*poster = (struct poster){ .mailbox = shared, .releases = !shared };
		if (!shared)
			assert_int_equal(mdl_mailbox_new(context, &poster->mailbox), 0);
		assert_int_equal(pthread_create(&poster->thread, NULL, post, poster), 0);
	}
}

static void join_posters(void)
{
	for (struct poster *poster = posters; poster < posters + THREADS; poster++) {
		assert_int_equal(pthread_join(poster->thread, NULL), 0);
		assert_int_equal(poster->error, poster->accepted == LETTERS ? 0 : -ESHUTDOWN);
		assert_int_equal(poster->delivered, poster->accepted);
	}
}

static void dispatch_until(unsigned count)
{
	while (delivered < count)
		assert_true(mdl_dispatch(context, -1) >= 0);
}

static void letters_of_several_threads_each_run_once_and_in_order(void **state)
{
	struct mdl_mailbox *mailbox;

	assert_int_equal(mdl_context_new(NULL, &context), 0);
	assert_int_equal(mdl_mailbox_new(context, &mailbox), 0);
	start_posters(mailbox);
	dispatch_until(THREADS * LETTERS);
	join_posters();
	mdl_mailbox_release(mailbox);
	assert_int_equal(mdl_context_free(context), 0);
}

static void freeing_the_context_under_posters_loses_no_accepted_letter(void **state)
{
	for (unsigned round = 0; round < ROUNDS; round++) {
		assert_int_equal(mdl_context_new(NULL, &context), 0);
		start_posters(NULL);
		dispatch_until(round);
		assert_int_equal(mdl_context_free(context), 0);
		join_posters();
	}
}

static void mailbox_outlives_its_context_and_refuses_letters(void **state)
{
	struct mdl_mailbox *mailbox, *late;

	assert_int_equal(mdl_context_new(NULL, &context), 0);
	assert_int_equal(mdl_mailbox_new(context, &mailbox), 0);
	assert_int_equal(mdl_close_wait(context), 0);
	assert_int_equal(mdl_mailbox_new(context, &late), -ESHUTDOWN);
	assert_int_equal(mdl_context_free(context), 0);
	start_posters(mailbox);
	join_posters();
	assert_int_equal(posters[0].accepted, 0);
	mdl_mailbox_release(mailbox);
}

static void closed(void *arg)
{
	delivered++;
}

static void close_handle(void *handle)
{
	assert_int_equal(mdl_close(handle, closed, NULL), 0);
}

static void *post_close(void *handle)
{
	posters[0].error = mdl_mailbox_post(posters[0].mailbox, close_handle, handle);
	mdl_mailbox_release(posters[0].mailbox);
	return NULL;
}

static void another_thread_closes_an_object_by_mail(void **state)
{
	struct mdl_fabric *fabric;
	pthread_t thread;

	delivered = 0;
	assert_int_equal(mdl_context_new(NULL, &context), 0);
	assert_int_equal(mdl_fabric_open(context, NULL, &fabric), 0);
	assert_int_equal(mdl_mailbox_new(context, &posters[0].mailbox), 0);
	assert_int_equal(pthread_create(&thread, NULL, post_close, fabric), 0);
	dispatch_until(1);
	assert_int_equal(pthread_join(thread, NULL), 0);
	assert_int_equal(posters[0].error, 0);
	assert_int_equal(mdl_context_free(context), 0);
}

static void *shut_down(void *arg)
{
	mdl_context_shutdown(context);
	return NULL;
}

static void shutdown_from_another_thread_ends_an_endless_dispatch(void **state)
{
	for (unsigned round = 0; round < ROUNDS; round++) {
		pthread_t thread;

		assert_int_equal(mdl_context_new(NULL, &context), 0);
		assert_int_equal(pthread_create(&thread, NULL, shut_down, NULL), 0);
		assert_int_equal(mdl_dispatch(context, -1), -ESHUTDOWN);
		assert_int_equal(pthread_join(thread, NULL), 0);
		assert_int_equal(mdl_context_free(context), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(letters_of_several_threads_each_run_once_and_in_order),
		cmocka_unit_test(freeing_the_context_under_posters_loses_no_accepted_letter),
		cmocka_unit_test(mailbox_outlives_its_context_and_refuses_letters),
		cmocka_unit_test(another_thread_closes_an_object_by_mail),
		cmocka_unit_test(shutdown_from_another_thread_ends_an_endless_dispatch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
