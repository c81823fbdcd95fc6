/* The public ways to send: they fill in what the user left out. */
#include <errno.h>
#include <string.h>

#include "core/agent.h"

enum { SL_MAX = 15 };

/* Picks the SMP's class by the kind of address, and writes the route into it. */
static int address_smp(struct mdl_agent *agent, struct mad *smp, struct mdl_address *to)
{
	bool by_lid = to->lid && to->lid != MDL_LID_PERMISSIVE;

	if (to->hop_count > MDL_HOPS_MAX)
		return -EINVAL;
	smp->hop_pointer = 0;
	smp->hop_count = to->hop_count;
	memset(smp->initial_path, 0, sizeof(smp->initial_path));
	memset(smp->return_path, 0, sizeof(smp->return_path));
	if (by_lid && !to->hop_count) {
		smp->mgmt_class = MDL_CLASS_SMP;
		smp->dr_slid = smp->dr_dlid = 0;
		return 0;
	}
	if (by_lid) {
		struct mdl_port_info own;
		int error = agent->port->ops->query(agent->port, &own);

		if (error)
			return error;
		smp->dr_slid = htobe16(own.lid);
	} else {
		to->lid = MDL_LID_PERMISSIVE;
		smp->dr_slid = htobe16(MDL_LID_PERMISSIVE);
	}
	smp->mgmt_class = MDL_CLASS_SMP_DIRECTED;
	smp->dr_dlid = htobe16(MDL_LID_PERMISSIVE);
	memcpy(smp->initial_path + 1, to->path, to->hop_count);
	return 0;
}

static int prepare(struct mdl_agent *agent, struct mdl_mad *mad, const struct mdl_send_opts *opts)
{
	struct mad *wire = mad->wire;

	if (!is_all_zero(opts->to.reserved, sizeof(opts->to.reserved)))
		return -E2BIG;
	/* A responder need not give the key back. */
	if (mad->received && mad_is_response(wire) && class_is_smp(wire->mgmt_class) &&
	    !wire->m_key)
		wire->m_key = htobe64(agent->m_key);
	wire->method = opts->method ? opts->method : MDL_METHOD_GET;
	wire->attribute = htobe16(opts->attribute);
	wire->modifier = htobe32(opts->modifier);
	mad->peer = opts->to;
	if (opts->to.sl > SL_MAX || class_is_smp(wire->mgmt_class) == agent->registration.qp)
		return -EINVAL;
	if (!mad->peer.qp)
		mad->peer.qp = agent->registration.qp;
	if (mad_is_response(wire))
		return 0;

	/* Ids never repeat, so no late response can be taken for a newer request's. */
	wire->tid = htobe64((uint32_t)request_next_id(agent));
	wire->status = 0;
	if (class_is_smp(wire->mgmt_class))
		return address_smp(agent, wire, &mad->peer);
	return (opts->to.lid || opts->to.has_grh) && !opts->to.hop_count ? 0 : -EINVAL;
}

/*
 * Takes @mad from the user, and on failure puts it back in its pool. Options of another size than
 * ours are replaced by a @copy.
 */
static int begin(struct mdl_agent *agent, struct mdl_mad *mad, const struct mdl_send_opts **opts,
		 struct mdl_send_opts *copy, const char *site)
{
	int error = mad_take_from_user(mad, site);

	if (error)
		return error;
	loop_touch(&context_of(&agent->object)->loop);
	if (!object_is_usable(&agent->object))
		error = -ESHUTDOWN;
	else if (mad->pool->object.tree != agent->object.tree)
		error = -EINVAL;
	if (!error && (!*opts || (*opts)->size != sizeof(*copy))) {
		error = options_read(copy, sizeof(*copy), *opts);
		*opts = copy;
	}
	if (!error && !(is_amount((*opts)->timeout_ms) && is_amount((*opts)->retries)))
		error = -EINVAL;
	if (error)
		pool_return(mad);
	return error;
}

static int64_t start(struct mdl_agent *agent, struct mdl_mad *mad, const struct mdl_send_opts *opts,
		     const char *site)
{
	bool expects_response = !mad_is_response(mad->wire) && mad->wire->method != MDL_METHOD_SEND;
	struct request request = {
		.timeout = expects_response ? timeout_or(opts->timeout_ms, agent->timeout) : 0,
		.retries = retries_or(opts->retries, agent->retries),
		.done = opts->done,
		.arg = opts->arg,
	};

	memcpy(mad->taker, agent->object.name, sizeof(mad->taker));
	return request_start(agent, mad, &request, site);
}

int64_t mdl_send_at(struct mdl_agent *agent, struct mdl_mad *mad, const struct mdl_send_opts *opts,
		    const char *site)
{
	struct mdl_send_opts copy;
	int error = begin(agent, mad, &opts, &copy, site);

	if (error)
		return error;
	error = prepare(agent, mad, opts);
	if (!error)
		return start(agent, mad, opts, site);
	pool_return(mad);
	return error;
}

int64_t mdl_reply_at(struct mdl_agent *agent, struct mdl_mad *mad, uint16_t status,
		     const struct mdl_send_opts *opts, const char *site)
{
	struct mdl_send_opts copy;
	int error = begin(agent, mad, &opts, &copy, site);

	if (error)
		return error;
	if (!mad->received || mad_is_response(mad->wire)) {
		pool_return(mad);
		return -EINVAL;
	}
	mad_turn_round(mad->wire, status);
	return start(agent, mad, opts, site);
}
