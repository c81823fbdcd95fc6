/* Each scenario again and again, with one blow at each possible moment. The ledger is the judge. */
#include "scenarios.h"

/* A blow closes the handle of that index, or is one of these. */
enum { SHUT_DOWN = -1, FREE_CONTEXT = -2 };

static struct blow {
	long target;
	unsigned long moment;
	bool struck;
} blow;

struct extent {
	unsigned long pauses, callbacks;
	long handles, allocations;
};

static void begin(void)
{
	sim_begin(MDL_OPTS(mdl_fabric_opts, .send_depth = 1));
}

static struct extent measure(const struct scenario *scenario)
{
	struct extent extent;

	sim_describe("%s, undisturbed", scenario->name);
	begin();
	undisturbed = true;
	scenario->run();
	undisturbed = false;
	extent = (struct extent){ sim.pauses, sim.callbacks, (long)sim.handle_count,
				  allocations.count };
	sim_end();
	return extent;
}

static void strike(void)
{
	blow.struck = blow.target < 0 || sim.handles[blow.target].any;
	sim.in_pause = sim.in_callback = NULL;
	if (blow.target == SHUT_DOWN)
		sim_shutdown();
	else if (blow.target == FREE_CONTEXT)
		sim_free();
	else
		sim_close(&sim.handles[blow.target]);
}

static void strike_in_pause(void)
{
	if (sim.pauses == blow.moment)
		strike();
}

static void strike_in_callback(void)
{
	if (sim.callbacks == blow.moment)
		strike();
}

/* Returns whether the target existed at that moment. */
static bool run_with_blow(const struct scenario *scenario, long target, unsigned long moment,
			  bool in_callback)
{
	sim_describe("%s, blow %ld %s %lu", scenario->name, target,
		     in_callback ? "in callback" : "in pause", moment);
	blow = (struct blow){ .target = target, .moment = moment };
	begin();
	if (in_callback)
		sim.in_callback = strike_in_callback;
	else
		sim.in_pause = strike_in_pause;
	scenario->run();
	sim_end();
	return blow.struck;
}

static void strike_everywhere(bool in_callback)
{
	unsigned long total = 0;

	for (size_t i = 0; i < scenario_count; i++) {
		struct extent extent = measure(&scenarios[i]);
		unsigned long moments = in_callback ? extent.callbacks : extent.pauses, runs = 0;

		/* Freeing the context blocks, so a callback cannot do it. */
		for (long target = in_callback ? SHUT_DOWN : FREE_CONTEXT; target < extent.handles;
		     target++)
			for (unsigned long moment = 1; moment <= moments; moment++)
				runs += run_with_blow(&scenarios[i], target, moment, in_callback);
		assert_true(runs > moments);
		total += runs;
	}
	print_message("%lu runs of %zu scenarios\n", total, scenario_count);
}

static void anything_may_be_closed_before_or_after_any_event(void **state)
{
	strike_everywhere(false);
}

static void anything_may_be_closed_from_any_callback(void **state)
{
	strike_everywhere(true);
}

static void run_short_of_memory(const struct scenario *scenario, long failing, bool for_good)
{
	sim_describe("%s, failing allocation %ld%s", scenario->name, failing,
		     for_good ? " and all after it" : "");
	begin();
	allocations.failing = failing;
	allocations.for_good = for_good;
	scenario->run();
	assert_true(allocations.count >= failing);
	sim_end();
}

static void any_allocation_may_fail(void **state)
{
	long runs = 0;

	for (size_t i = 0; i < scenario_count; i++) {
		for (long failing = measure(&scenarios[i]).allocations; failing; failing--) {
			run_short_of_memory(&scenarios[i], failing, false);
			run_short_of_memory(&scenarios[i], failing, true);
			runs += 2;
		}
	}
	print_message("%ld runs of %zu scenarios\n", runs, scenario_count);
}

static void any_allocation_of_a_context_or_a_fabric_may_fail(void **state)
{
	long live = allocations.live, failing = 0;
	int error;

	do {
		struct mdl_context *context;
		struct mdl_fabric *fabric = NULL;

		allocations = (struct allocations){ .live = live, .failing = ++failing };
		error = mdl_context_new(NULL, &context);
		if (!error)
			error = mdl_fabric_open(context, NULL, &fabric);
		assert_int_equal(error, allocations.count < failing ? 0 : -ENOMEM);
		if (fabric)
			assert_int_equal(mdl_close(fabric, NULL, NULL), 0);
		assert_int_equal(mdl_context_free(context), 0);
		assert_int_equal(allocations.live, live);
	} while (error);
	print_message("%ld runs\n", failing);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		sim_runs(anything_may_be_closed_before_or_after_any_event),
		sim_runs(anything_may_be_closed_from_any_callback),
		sim_runs(any_allocation_may_fail),
		sim_runs(any_allocation_of_a_context_or_a_fabric_may_fail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
