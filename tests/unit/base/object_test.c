#include <stdio.h>
#include <stdlib.h>

#include "base/object.h"
#include "support/test.h"

static const struct ref_type work_ref = { .label = "send, posted" };
static const struct ref_type hold_ref = { .label = "hold", .is_hold = true };

static struct task_queue queue;
static uint64_t now;
static struct tree tree = { .tasks = &queue, .now = &now };
static struct object *root;
static char story[8192];

static void tell(const char *first, const char *second)
{
	size_t used = strlen(story);

	snprintf(story + used, sizeof(story) - used, "%s%s", first, second);
}

static void on_close(struct object *object)
{
	tell(object->name, ":close ");
}

static void on_closed(struct object *object)
{
	tell(object->name, ":closed ");
}

static void on_free(struct object *object)
{
	tell(object->name, ":free ");
	free(object);
}

static void on_done(void *name)
{
	tell(name, ":done ");
}

static void on_line(const char *line, void *arg)
{
	tell(line, "\n");
}

static const struct object_type thing = { "thing", on_close, on_closed, on_free };

static struct object *add(struct object *parent, const char *name)
{
	struct object *object = malloc(sizeof(*object));

	assert_non_null(object);
	if (parent)
		object_init(object, &thing, parent);
	else
		object_init_root(object, &thing, &tree);
	snprintf(object->name, sizeof(object->name), "%s", name);
	return object;
}

static void run_tasks(void)
{
	struct task *task;

	while ((task = list_pop(&queue.tasks, struct task, link)))
		task->run(task);
}

/* What has happened since the last call. */
static void assert_story(const char *expected)
{
	assert_string_equal(story, expected);
	*story = 0;
}

static void assert_settles_as(const char *expected)
{
	run_tasks();
	assert_story(expected);
}

static void report(void)
{
	*story = 0;
	object_report(root, &(struct log){ .write = on_line });
}

static void close_root(void)
{
	object_close(root);
	run_tasks();
}

static int set_up(void **state)
{
	list_init(&queue.tasks);
	now = 0;
	*story = 0;
	root = add(NULL, "root");
	return 0;
}

static void children_close_newest_first_and_before_their_parent(void **state)
{
	struct object *a = add(root, "a");

	add(root, "b");
	add(a, "a1");
	object_close(root);
	object_close(root);
	assert_story("b:close a1:close a:close root:close ");
	assert_settles_as(
		"b:closed b:free a1:closed a1:free a:closed a:free root:closed root:free ");
}

static void child_closes_without_its_parent(void **state)
{
	object_close(add(root, "a"));
	assert_settles_as("a:close a:closed a:free ");
	assert_true(object_is_open(root));
	assert_int_equal(object_count(root, &thing), 1);
	close_root();
}

static void child_that_closes_last_stays_open_until_its_siblings_are_closed(void **state)
{
	struct object *user = add(root, "user"), *server = add(root, "server");
	struct ref work;

	server->closes_last = true;
	ref_take(&work, user, &work_ref, HERE);
	object_close(root);
	assert_settles_as("user:close root:close ");
	assert_true(object_is_open(server));
	ref_drop(&work);
	assert_settles_as(
		"user:closed user:free server:close server:closed server:free root:closed root:free ");
}

static void child_that_closes_last_may_join_a_closing_parent(void **state)
{
	object_close(root);
	add(root, "late")->closes_last = true;
	assert_settles_as("root:close late:close late:closed late:free root:closed root:free ");
}

static void work_delays_closed_for_the_object_and_its_ancestors(void **state)
{
	struct object *a = add(root, "a");
	struct ref first, second;

	ref_take(&first, a, &work_ref, HERE);
	object_close(root);
	assert_settles_as("a:close root:close ");
	ref_drop(&first);
	ref_take(&second, a, &work_ref, HERE);
	assert_settles_as("");
	ref_drop(&second);
	assert_story("");
	assert_settles_as("a:closed a:free root:closed root:free ");
}

static void hold_delays_only_freeing_for_the_object_and_its_ancestors(void **state)
{
	struct object *a = add(root, "a");
	struct ref first, second;

	ref_take(&first, a, &hold_ref, HERE);
	object_close(root);
	assert_settles_as("a:close root:close a:closed root:closed ");
	ref_take(&second, a, &hold_ref, HERE);
	ref_drop(&first);
	assert_settles_as("");
	ref_drop(&second);
	assert_story("a:free root:free ");
}

static void done_is_called_from_the_queue_between_closed_and_free(void **state)
{
	object_give_handle(root, HERE);
	object_take_handle(root, HERE, on_done, "root");
	assert_story("root:close ");
	assert_settles_as("root:closed root:done root:free ");
}

static void done_is_called_even_if_the_parent_closed_the_object_before(void **state)
{
	struct object *a = add(root, "a");

	object_give_handle(a, HERE);
	object_close(root);
	assert_settles_as("a:close root:close a:closed root:closed ");
	object_take_handle(a, HERE, on_done, "a");
	assert_story("");
	assert_settles_as("a:done a:free root:free ");
}

static void abandoned_object_gets_no_hook(void **state)
{
	struct object unseen;

	object_init(&unseen, &thing, root);
	object_abandon(&unseen);
	object_close(root);
	assert_settles_as("root:close root:closed root:free ");
}

static void describe_mad(const struct ref *ref, char *text, size_t size)
{
	snprintf(text, size, "MAD of %s, kept", ref->object->name);
}

static void report_says_who_holds_what_and_since_when(void **state)
{
	static const struct ref_type mad_ref = { "MAD", true, describe_mad };
	struct object *pool = add(root, "pool"), *agent = add(root, "");
	struct ref mad, work;

	object_give_handle(agent, "main.c:7");
	now = 18600 * MILLISECOND;
	ref_take(&mad, pool, &mad_ref, "sweep.c:88");
	now = 31 * SECOND;
	ref_take(&work, agent, &work_ref, "send.c:3");
	close_root();
	report();
	assert_story("thing root: closing, 2 holds left\n"
		     "  thing: closing\n"
		     "    send, posted at send.c:3, 0.0 s ago\n"
		     "    handle, opened at main.c:7, 31.0 s ago\n"
		     "  thing pool: closed\n"
		     "    MAD of pool, kept at sweep.c:88, 12.4 s ago\n");
	assert_int_equal(object_count(root, &thing), 3);
	assert_int_equal(object_count_refs(root, &mad_ref), 1);
	assert_int_equal(object_count_refs(root, &work_ref), 1);
	ref_drop(&mad);
	ref_drop(&work);
	object_take_handle(agent, HERE, NULL, NULL);
	run_tasks();
}

static void reference_from_before_the_clock_was_reset_has_no_age(void **state)
{
	struct ref hold;

	now = 500 * SECOND;
	ref_take(&hold, root, &hold_ref, "main.c:7");
	now = 0;
	report();
	assert_story("thing root: open, 1 hold\n  hold at main.c:7, 0.0 s ago\n");
	ref_drop(&hold);
	close_root();
}

static void report_counts_the_references_beyond_a_hundred(void **state)
{
	struct ref holds[103];

	for (size_t i = 0; i < ARRAY_SIZE(holds); i++)
		ref_take(&holds[i], root, &hold_ref, "main.c:7");
	report();
	assert_contains(story, "open, 103 holds\n");
	assert_contains(story, " s ago\n  and 3 more\n");
	for (size_t i = 0; i < ARRAY_SIZE(holds); i++)
		ref_drop(&holds[i]);
	close_root();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(children_close_newest_first_and_before_their_parent, set_up),
		cmocka_unit_test_setup(child_closes_without_its_parent, set_up),
		cmocka_unit_test_setup(
			child_that_closes_last_stays_open_until_its_siblings_are_closed, set_up),
		cmocka_unit_test_setup(child_that_closes_last_may_join_a_closing_parent, set_up),
		cmocka_unit_test_setup(work_delays_closed_for_the_object_and_its_ancestors, set_up),
		cmocka_unit_test_setup(hold_delays_only_freeing_for_the_object_and_its_ancestors,
				       set_up),
		cmocka_unit_test_setup(done_is_called_from_the_queue_between_closed_and_free,
				       set_up),
		cmocka_unit_test_setup(done_is_called_even_if_the_parent_closed_the_object_before,
				       set_up),
		cmocka_unit_test_setup(abandoned_object_gets_no_hook, set_up),
		cmocka_unit_test_setup(report_says_who_holds_what_and_since_when, set_up),
		cmocka_unit_test_setup(reference_from_before_the_clock_was_reset_has_no_age,
				       set_up),
		cmocka_unit_test_setup(report_counts_the_references_beyond_a_hundred, set_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
