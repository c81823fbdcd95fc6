/* The life of a fabric. */
#include "fabric/fabric.h"

#include <errno.h>
#include <stdlib.h>

#include "core/pool.h"

enum { DEFAULT_SEND_DEPTH = 128 };

static void changed(struct node_port *port, unsigned changes)
{
	struct fabric_observer *observer = fabric_of(port)->observer;

	if (port->attachment)
		fabric_link_changed(port, changes);
	if (observer)
		observer->port_changed(observer, port, changes);
}

static void fabric_close(struct object *object)
{
	context_of(object)->provider = NULL;
}

/* Until now a closing port could still send its last words. */
static void fabric_closed(struct object *object)
{
	traps_forget((struct mdl_fabric *)object);
}

static void fabric_free(struct object *object)
{
	struct mdl_fabric *fabric = (struct mdl_fabric *)object;

	fabric_unbuild(fabric);
	topology_free(fabric->topology);
	free(fabric);
}

static const struct object_type fabric_type = { "fabric", fabric_close, fabric_closed,
						fabric_free };

/* The port that the file was discovered by, else the first that has a link. */
static struct node_port *managing_port(struct mdl_fabric *fabric, struct topology_node *planned)
{
	struct node *node = fabric_node(fabric, planned);
	uint8_t origin = fabric->topology->origin == planned ? fabric->topology->origin_port : 0;

	if (origin && is_end_port(&node->ports[origin]) && port_is_linked(&node->ports[origin]))
		return &node->ports[origin];
	for_each_end_port(port, node)
		if (port_is_linked(port))
			return port;
	return &node->ports[first_end_port(node)];
}

static int load(struct mdl_fabric *fabric, const struct mdl_fabric_opts *opts)
{
	struct log *log = fabric_log(fabric);
	struct topology_host sm_host;
	int error = topology_load(opts->topology, log, &fabric->topology);

	if (!error)
		error = topology_find_host(fabric->topology, opts->host, log, &fabric->host);
	if (!error)
		error = topology_find_host(fabric->topology, opts->sm_host, log, &sm_host);
	if (error)
		return error;
	error = fabric_build(fabric);
	if (error)
		return open_failed(&fabric->object, "a fabric", error);
	fabric->sm_port = managing_port(fabric, sm_host.devices[0].node);
	return fabric->is_managed ? fabric_manage(fabric) : 0;
}

/* Ports of two providers cannot be mixed, and no timer may be armed when the clock changes. */
static bool is_fresh(const struct mdl_context *context)
{
	return context->provider == context->host && !context->loop.timers.least &&
	       !object_count(&context->object, &device_type);
}

int mdl_fabric_open_at(struct mdl_context *context, const struct mdl_fabric_opts *theirs,
		       struct mdl_fabric **result, const char *site)
{
	struct mdl_fabric_opts opts;
	struct mdl_fabric *fabric;
	int error = open_begin(&context->object, "a fabric", &opts, sizeof(opts), theirs);

	*result = NULL;
	if (error)
		return error;
	if (opts.flags & ~(unsigned)(MDL_FABRIC_UNMANAGED | MDL_FABRIC_REAL_TIME))
		return log_failure(&context->tree.log, -EINVAL,
				   "cannot open a fabric: unknown flags");
	if (!is_fresh(context))
		return log_failure(&context->tree.log, -EBUSY,
				   "cannot open a fabric: the context has had ports or a fabric");
	fabric = calloc(1, sizeof(*fabric));
	if (!fabric)
		return open_failed(&context->object, "a fabric", -ENOMEM);
	object_init(&fabric->object, &fabric_type, &context->object);
	fabric->provider = fabric_provider;
	fabric->loop = &context->loop;
	fabric->world = (struct node_world){
		.now = &context->loop.now,
		.changed = changed,
		.trap = trap_raise,
		.repress = trap_repress,
	};
	fabric->is_managed = !(opts.flags & MDL_FABRIC_UNMANAGED);
	fabric->send_depth = opts.send_depth ? opts.send_depth : DEFAULT_SEND_DEPTH;
	list_init(&fabric->traps);

	error = load(fabric, &opts);
	if (error) {
		object_abandon(&fabric->object);
		fabric_free(&fabric->object);
		return error;
	}
	if (!(opts.flags & MDL_FABRIC_REAL_TIME))
		loop_go_virtual(fabric->loop);
	fabric->world.started = fabric->loop->now;
	context->provider = &fabric->provider;
	object_give_handle(&fabric->object, site);
	*result = fabric;
	return 0;
}
