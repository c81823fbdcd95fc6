/* ib_umad has no events, so changes of adapters and ports are found by polling sysfs. */
#include <stdio.h>
#include <stdlib.h>

#include "umad/umad.h"

#define POLL_PERIOD SECOND

struct adapter *monitor_adapter(struct umad_host *host, const char *name)
{
	struct adapter *adapter;

	list_for_each(known, &host->adapters, struct adapter, link)
		if (!strcmp(known->name, name))
			return known;
	adapter = calloc(1, sizeof(*adapter));
	if (!adapter)
		return NULL;
	snprintf(adapter->name, sizeof(adapter->name), "%s", name);
	list_append(&host->adapters, &adapter->link);
	if (host->has_census)
		context_announce(host->context, MDL_EVENT_DEVICE_ADDED);
	return adapter;
}

static void remove_adapter(struct umad_host *host, struct adapter *adapter)
{
	if (adapter->device)
		device_remove(adapter->device);
	list_remove(&adapter->link);
	free(adapter);
	context_announce(host->context, MDL_EVENT_DEVICE_REMOVED);
}

void monitor_lose(struct umad_host *host, struct device *device)
{
	list_for_each_safe(adapter, &host->adapters, struct adapter, link)
		if (adapter->device == device)
			remove_adapter(host, adapter);
}

static void see(const char *name, void *host)
{
	struct adapter *adapter = monitor_adapter(host, name);

	if (adapter)
		adapter->seen = true;
}

void monitor_take_census(struct umad_host *host)
{
	list_for_each(adapter, &host->adapters, struct adapter, link)
		adapter->seen = false;
	if (sysfs_walk_devices(see, host))
		return;
	host->has_census = true;
	list_for_each_safe(adapter, &host->adapters, struct adapter, link)
		if (!adapter->seen)
			remove_adapter(host, adapter);
}

static bool has_audience(const struct umad_host *host)
{
	const struct mdl_context *context = host->context;

	return object_is_usable(&host->object) && context->provider == &host->provider &&
	       (context->event || !list_is_empty(&host->ports));
}

void monitor_reconsider(struct umad_host *host)
{
	if (!has_audience(host))
		timer_stop(&host->context->loop, &host->poll);
	else if (!host->poll.armed)
		timer_start(&host->context->loop, &host->poll, POLL_PERIOD);
}

static void poll_all(struct umad_host *host)
{
	if (!has_audience(host))
		return;
	monitor_take_census(host);
	list_for_each(port, &host->ports, struct umad_port, link)
		umad_port_poll(port);
	monitor_reconsider(host);
}

static void poll_first(struct task *task)
{
	poll_all(container_of(task, struct umad_host, first_poll));
}

static void poll_again(struct timer *timer)
{
	poll_all(container_of(timer, struct umad_host, poll));
}

void monitor_init(struct umad_host *host)
{
	list_init(&host->adapters);
	list_init(&host->ports);
	timer_init(&host->poll, poll_again);
	task_init(&host->first_poll, poll_first);
	/* Not before the first dispatch: until then the context may yet be given a fabric. */
	if (host->context->event)
		context_defer(host->context, &host->first_poll);
}

void monitor_release(struct umad_host *host)
{
	list_for_each_safe(adapter, &host->adapters, struct adapter, link)
		free(adapter);
}
