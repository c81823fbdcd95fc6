/* An agent's registration with the kernel. */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "umad/umad.h"

#define LONGEST_LINGER (3 * SECOND)

static const struct ref_type lingering_ref = { .label = "long message, left to the kernel" };

enum registration_kind { AS_WANTED, WITHOUT_METHODS, REASSEMBLING };

static int try_register(struct umad_agent *agent, enum registration_kind kind)
{
	const struct registration *wanted = &agent->agent->registration;
	struct ib_user_mad_reg_req2 request = {
		.qpn = wanted->qp,
		.mgmt_class = wanted->mgmt_class,
		.mgmt_class_version = wanted->class_version,
		.oui = class_has_oui(wanted->mgmt_class) ? wanted->oui : 0,
		.rmpp_version = wanted->does_rmpp ? RMPP_VERSION : 0,
		.flags = kind == REASSEMBLING ? IB_USER_MAD_USER_RMPP : 0,
	};

	if (kind == AS_WANTED)
		memcpy(request.method_mask, wanted->methods, sizeof(request.method_mask));
	/* As a descriptor's first registration, it also selects the header that has a P_Key. */
	if (ioctl(agent->channel.watch.fd, IB_USER_MAD_REGISTER_AGENT2, &request))
		return errno == EPIPE ? -ENODEV : -errno;
	*(kind == REASSEMBLING ? &agent->reassembling_id : &agent->id) = request.id;
	return 0;
}

static int register_agent(struct umad_agent *agent)
{
	int error = try_register(agent, AS_WANTED);

	/* The kernel has one error for a taken method and for an impossible class. */
	if (error == -EINVAL && !try_register(agent, WITHOUT_METHODS))
		return -EADDRINUSE;
	agent->reassembles = agent->agent->registration.does_rmpp;
	return !error && agent->reassembles ? try_register(agent, REASSEMBLING) : error;
}

static void unregister(struct umad_agent *agent)
{
	task_cancel(&agent->read_on);
	timer_stop(channel_loop(&agent->channel), &agent->resume);
	timer_stop(channel_loop(&agent->channel), &agent->linger);
	channel_close(&agent->channel);
	if (agent->lingering.object)
		ref_drop(&agent->lingering);
}

static void stop_lingering(struct timer *timer)
{
	unregister(container_of(timer, struct umad_agent, linger));
}

int umad_agent_open(struct mdl_agent *user)
{
	const struct umad_port *port = user->port->provided;
	struct umad_agent *agent = calloc(1, sizeof(*agent));
	int error;

	if (!agent)
		return -ENOMEM;
	agent->agent = user;
	task_init(&agent->read_on, umad_receive_more);
	timer_init(&agent->resume, umad_receive_resume);
	timer_init(&agent->linger, stop_lingering);
	error = channel_open(&agent->channel, port->channel.host,
			     port->devices.of_qp[user->registration.qp], umad_receive_ready);
	if (!error)
		error = register_agent(agent);
	if (error) {
		channel_close(&agent->channel);
		free(agent);
		return error == -ENOENT ? -ENODEV : error;
	}
	user->provided = agent;
	user->by_tid = &agent->waiting;
	return 0;
}

/*
 * Unregistering cuts off a long message that the kernel is still sending, and the kernel never
 * says that it has finished one. So the agent stays for as long as they should take.
 */
void umad_agent_close(struct mdl_agent *user)
{
	struct umad_agent *agent = user->provided;
	struct mdl_context *context = context_of(&user->object);
	uint64_t now = mdl_now(context), left;

	if (agent->busy_until <= now || !agent->channel.slot || context->silent ||
	    user->port->device->removed) {
		unregister(agent);
		return;
	}
	left = agent->busy_until - now;
	ref_take(&agent->lingering, &user->object, &lingering_ref, HERE);
	timer_start(&context->loop, &agent->linger, left < LONGEST_LINGER ? left : LONGEST_LINGER);
}

void umad_agent_closed(struct mdl_agent *user)
{
	struct umad_agent *agent = user->provided;

	table_release(&agent->waiting);
	free(agent);
}

void umad_agent_lose(struct umad_agent *agent)
{
	unregister(agent);
	monitor_lose(agent->channel.host, agent->agent->port->device);
}
