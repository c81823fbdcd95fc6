#include "wire/route.h"

static const struct route_step discard = { .verdict = ROUTE_DISCARD };
static const struct route_step here = { .verdict = ROUTE_HERE };

static bool is_returning(const struct mad *smp)
{
	return be16toh(smp->status) & SMP_DIRECTION;
}

/* An adapter can only use the port that the SMP was given to. */
static struct route_step leave(uint8_t wanted, bool is_switch, uint8_t port)
{
	if (!is_switch && wanted != port)
		return discard;
	return (struct route_step){ .verdict = ROUTE_PORT, .port = wanted };
}

/* The directed part is over; only a switch can carry on to @lid. */
static struct route_step end(uint16_t lid, bool is_switch)
{
	if (lid == MDL_LID_PERMISSIVE)
		return here;
	if (!is_switch || !lid)
		return discard;
	return (struct route_step){ .verdict = ROUTE_BY_LID, .lid = lid };
}

static struct route_step step_out(struct mad *smp, bool is_switch, uint8_t port)
{
	unsigned pointer = smp->hop_pointer, count = smp->hop_count;

	if (pointer > count)
		return pointer == count + 1 ? here : discard;
	if (pointer && pointer < count && !is_switch)
		return discard;
	smp->hop_pointer++;
	if (pointer == count)
		return end(be16toh(smp->dr_dlid), is_switch);
	return leave(smp->initial_path[pointer + 1], is_switch, port);
}

static struct route_step step_back(struct mad *smp, bool is_switch, uint8_t port)
{
	unsigned pointer = smp->hop_pointer, count = smp->hop_count;

	if (!pointer)
		return here;
	if (pointer > count + 1 || (pointer >= 2 && pointer <= count && !is_switch))
		return discard;
	smp->hop_pointer--;
	if (pointer == 1)
		return end(be16toh(smp->dr_slid), is_switch);
	return leave(smp->return_path[pointer - 1], is_switch, port);
}

struct route_step route_depart(struct mad *smp, bool is_switch, uint8_t port)
{
	bool returning = is_returning(smp);

	if (smp->hop_count > MDL_HOPS_MAX)
		return discard;
	if (be16toh(returning ? smp->dr_dlid : smp->dr_slid) != MDL_LID_PERMISSIVE)
		return (struct route_step){ .verdict = ROUTE_BY_LID };
	return returning ? step_back(smp, is_switch, port) : step_out(smp, is_switch, port);
}

struct route_step route_arrive(struct mad *smp, bool is_switch, uint8_t port)
{
	struct route_step step;

	if (smp->hop_count > MDL_HOPS_MAX)
		return discard;
	if (is_returning(smp)) {
		step = step_back(smp, is_switch, port);
	} else {
		if (smp->hop_pointer && smp->hop_pointer <= smp->hop_count)
			smp->return_path[smp->hop_pointer] = port;
		step = step_out(smp, is_switch, port);
	}
	if (step.verdict != ROUTE_PORT || is_switch)
		return step;
	/* An adapter passes nothing on, but Linux keeps a response that names the arrival port. */
	return is_returning(smp) ? here : discard;
}
