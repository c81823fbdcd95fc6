#include "harness/administrator.h"

#include "harness/compose.h"

enum { KEPT = 8, MOST_RECORDS = 120, LARGEST_ANSWER = 1 << 15 };

static struct {
	struct mdl_agent *agent;
	struct mdl_mad *kept[KEPT]; /* the newest first */
	size_t largest;
	bool is_willing;
} sa;

static void received(struct mdl_agent *agent, struct mdl_mad *mad, void *arg)
{
	(void)arg;
	if (sa.is_willing) {
		mdl_reply(agent, mad, 0, NULL);
		return;
	}
	mdl_mad_put(sa.kept[KEPT - 1]);
	for (size_t i = KEPT - 1; i; i--)
		sa.kept[i] = sa.kept[i - 1];
	sa.kept[0] = mdl_mad_keep(mad);
}

void administrator_open(void)
{
	require(!mdl_agent_open(world_open_port(world.fabric->sm_port),
				MDL_OPTS(mdl_agent_opts, .mgmt_class = MDL_CLASS_SA,
					 .methods = { MDL_METHOD_GET, MDL_METHOD_SET,
						      MDL_METHOD_GET_TABLE, MDL_METHOD_DELETE },
					 .receive = received),
				&sa.agent));
	sa.largest = MDL_MAD_SIZE - class_header_size(MDL_CLASS_SA);
}

void administrator_close(void)
{
	for (size_t i = 0; i < KEPT; i++)
		require(!mdl_mad_put(sa.kept[i]));
	require(!mdl_close(sa.agent, NULL, NULL));
	memset(&sa, 0, sizeof(sa));
}

void administrator_set_willing(bool is_willing)
{
	sa.is_willing = is_willing;
}

size_t administrator_largest_answer(void)
{
	return sa.largest;
}

/* Its stride and its size are right unless the input adds to them. */
static void make_table(struct mdl_mad *mad, uint16_t attribute)
{
	const struct mdl_attribute *known = mdl_attribute_find(MDL_CLASS_SA, attribute);
	size_t words = known ? (known->size + 7U) / 8 : 1, count = take_below(MOST_RECORDS);
	size_t size = (count * words * 8 + take_number()) % LARGEST_ANSWER;

	require(!mdl_mad_resize(mad, size));
	mdl_field_set(mad->wire, MDL_SA_ATTRIBUTE_OFFSET, words + take_number());
	if (size > sa.largest)
		sa.largest = size;
}

void administrator_take_answer(void)
{
	unsigned options = take_byte();
	struct mdl_mad *mad = sa.kept[options % KEPT];
	uint16_t attribute, status = 0;

	if (!mad)
		return;
	sa.kept[options % KEPT] = NULL;
	attribute = be16toh(mad->wire->attribute);
	if (options & 0x08)
		status = (uint16_t)TAKE_AMONG(MDL_STATUS_BUSY, MDL_STATUS_UNSUPPORTED,
					      MDL_STATUS_BAD_METHOD, MDL_STATUS_SA_INVALID,
					      MDL_STATUS_SA_NO_RECORDS);
	if (options & 0x10)
		take_fields(mdl_mad_data(mad), MDL_CLASS_SA, attribute);
	if (options & 0x20)
		make_table(mad, attribute);
	if (options & 0x40)
		take_patches(mad->wire, mad->size);
	mdl_reply(sa.agent, mad, status, NULL);
	if (!(options & 0x80))
		world_settle();
}

void administrator_take_report(uint16_t lid)
{
	struct mdl_mad *mad;

	if (mdl_mad_get(sa.agent, &mad))
		return;
	mdl_field_set(mdl_mad_data(mad), MDL_NOTICE_IS_GENERIC, 1);
	mdl_field_set(mdl_mad_data(mad), MDL_NOTICE_TRAP_NUMBER, take_number());
	take_patches(mad->wire, MDL_MAD_SIZE);
	mdl_send(sa.agent, mad,
		 MDL_OPTS(mdl_send_opts, .to.lid = lid, .method = MDL_METHOD_REPORT,
			  .attribute = MDL_ATTR_NOTICE));
	world_settle();
}
