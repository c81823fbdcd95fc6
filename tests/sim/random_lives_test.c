/*
 * Seeded sequences of calls and faults. The ledger is the judge.
 *
 * usage: sim_random_lives_test [COUNT [FIRST_SEED]]
 */
#include <inttypes.h>
#include <stdlib.h>

#include "actions.h"
#include "harness/users.h"

enum { MOST_ACTIONS = 120, REPLAYS = 200, RECOVERY_MS = 15000 };

static uint64_t life_count = 4000, first_seed = 1;

/*
 * Neither too little nor too much: what the port's open members want, and no more than they keep.
 */
static void check_membership(const struct handle *member)
{
	unsigned kept = 0, has = sa_join_state(member->lid, member->key);

	for (const struct handle *other = sim.handles; other < sim.handles + sim.handle_count;
	     other++)
		if (other->kind == MEMBER && other->lid == member->lid &&
		    other->key == member->key && sim_is_open(other))
			kept |= other->join_state;
	assert_int_equal(has & ~kept, 0);
	if (sim_is_open(member) && member->established)
		assert_int_equal(member->join_state & ~has, 0);
}

/* Where no packet is lost, every record that was once set up is back once the SA is. */
static void check_recovery(void)
{
	if (life.is_rough || !sim_is_open(sim.fabric) || sim.silent)
		return;
	if (!sa_is_running())
		sa_restart(SA_LID);
	sim_run(RECOVERY_MS);
	for (const struct handle *handle = sim.handles; handle < sim.handles + sim.handle_count;
	     handle++) {
		if (handle->kind == MEMBER)
			check_membership(handle);
		if (handle->kind < MEMBER || !sim_is_open(handle))
			continue;
		assert_true(handle->changes);
		if (handle->established)
			assert_int_equal(handle->error, 0);
	}
}

/* Whatever has failed, each request ends, well or not. Only a drained QP keeps some back. */
static void check_that_no_request_hangs(void)
{
	for (size_t i = 0; i < users.count; i++) {
		const struct user *user = users.all[i];

		if (!user_qp(user) || qp_state(user_qp(user)) == QP_SQD)
			continue;
		if (user->sends.popped != user->sends.posted)
			sim_run(RECOVERY_MS);
		assert_int_equal(user->sends.popped, user->sends.posted);
	}
}

static uint64_t live(uint64_t seed)
{
	sim_describe("seed %" PRIu64, seed);
	life.random = seed;
	life.is_rough = draw(4);
	sim_begin(MDL_OPTS(mdl_fabric_opts, .send_depth = 1 + draw(3), .seed = seed));
	sim.context->loop.budget = draw(2) ? 1 : 1 + draw(8);
	sim.sa_may_keep = life.is_rough;
	act_first();
	sim.in_callback = act_in_callback;
	for (unsigned left = 1 + draw(MOST_ACTIONS); left; left--)
		act();
	sim.in_callback = NULL;
	check_recovery();
	check_that_no_request_hangs();
	sim_end();
	return sim.trace;
}

static void random_lives_keep_every_rule(void **state)
{
	uint64_t hash = 0, events = 0, callbacks = 0;

	for (uint64_t seed = first_seed; seed - first_seed < life_count; seed++) {
		hash = hash * 31 + live(seed);
		events += sim.events;
		callbacks += sim.callbacks;
	}
	print_message("%" PRIu64 " lives from seed %" PRIu64 ": %" PRIu64 " events, %" PRIu64
		      " callbacks, trace %016" PRIx64 "\n",
		      life_count, first_seed, events, callbacks, hash);
}

static void a_seed_replays_exactly_and_no_other_does(void **state)
{
	uint64_t traces[REPLAYS];

	for (unsigned i = 0; i < REPLAYS; i++) {
		traces[i] = live(first_seed + i);
		for (unsigned other = 0; other < i; other++)
			assert_int_not_equal(traces[other], traces[i]);
	}
	/* Backwards, so that each finds the heap in another state. */
	for (unsigned i = REPLAYS; i--;)
		assert_int_equal(live(first_seed + i), traces[i]);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		sim_runs(random_lives_keep_every_rule),
		sim_runs(a_seed_replays_exactly_and_no_other_does),
	};

	if (argc > 1)
		life_count = strtoull(argv[1], NULL, 0);
	if (argc > 2)
		first_seed = strtoull(argv[2], NULL, 0);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
