/* Registration. */
#include "probe.h"

static void register_ids(void)
{
	int fd = open_port();

	for (int i = 0; i < 3; i++)
		say("%d ", register1(fd, PLAIN, 1, 0, 0));
	umad_unregister(fd, 1);
	say("after freeing 1: %d, ", register1(fd, PLAIN, 1, 0, 0));
	say("on another fd: %d", register1(open_port(), PLAIN, 1, 0, 0));
}

static void register_limit(void)
{
	int fd = open_port(), count = 0, result = 0;

	while (count < 100 && (result = register1(fd, PLAIN, 1, 0, 0)) >= 0)
		count++;
	say("%d agents, then errno=%s, umad_register returns %d", count, outcome(result), result);
}

static void register_overlap(void)
{
	int a = open_port(), b = open_port();
	int id = register1(a, PLAIN, 1, 0, BIT(GET));

	say("same-fd=%s", outcome(register1(a, PLAIN, 1, 0, BIT(GET))));
	say(" other-fd=%s", outcome(register1(b, PLAIN, 1, 0, BIT(GET) | BIT(SET))));
	say(" other-method=%s", outcome(register1(b, PLAIN, 1, 0, BIT(SET))));
	say(" other-version=%s", outcome(register1(b, PLAIN, 2, 0, BIT(GET))));
	umad_unregister(a, id);
	say(" after-unregister=%s", outcome(register1(b, PLAIN, 1, 0, BIT(GET))));
}

static void register_class_and_version(void)
{
	static const int classes[] = { 0, 0x02, 0x4f, 0x50, 0x80, 0x82, 0xff };
	static const int versions[] = { 0, 0x82, 0x83, 0xff };
	int fd = open_port();

	say("class");
	for (size_t i = 0; i < COUNT(classes); i++)
		say(" 0x%02x=%s", classes[i], outcome(register1(fd, classes[i], 1, 0, 0)));
	say("; version");
	for (size_t i = 0; i < COUNT(versions); i++)
		say(" 0x%02x=%s", versions[i], outcome(register1(fd, PLAIN, versions[i], 0, 0)));
}

static void register_rmpp(void)
{
	int fd = open_port(), range2 = 0;

	say("accepted for");
	for (int class = 2; class < 0x50; class ++) {
		int id = register1(fd, class, 1, 1, 0);

		if (id < 0)
			continue;
		umad_unregister(fd, id);
		if (class < 0x30)
			say(" 0x%02x", class);
		else
			range2++;
	}
	say(" and %d range-2 classes; other class=%s", range2,
	    outcome(register1(fd, PLAIN, 1, 1, 0)));
	say(" version-2=%s", outcome(register1(fd, SA, 2, 2, 0)));
}

static void register_qp(void)
{
	int fd = open_port();

	say("qp2=%s", outcome(register_raw(fd, 2, PLAIN)));
	say(" class-0x01-on-qp1=%s", outcome(register_raw(fd, 1, 0x01)));
	say(" class-0x81-on-qp1=%s", outcome(register_raw(fd, 1, 0x81)));
}

static void register_ouis(void)
{
	int fd = open_port(), count = 1, result = 0;

	say("zero=%s", outcome(register_oui(fd, 0, BIT(GET))));
	register_oui(fd, OUI, BIT(GET));
	say(" same-oui-and-method=%s", outcome(register_oui(fd, OUI, BIT(GET))));
	while (count < 20 && (result = register_oui(fd, OUI + count, BIT(GET))) >= 0)
		count++;
	say("; %d OUIs in one class, then %s", count, outcome(result));
}

static void register2_arguments(void)
{
	struct umad_reg_attr flags = { .mgmt_class = SA, .flags = 0x80 };
	struct umad_reg_attr no_class = { .flags = UMAD_USER_RMPP };
	struct umad_reg_attr no_rmpp = { .mgmt_class = PLAIN, .flags = UMAD_USER_RMPP };
	int fd = open_port();
	uint32_t id;

	say("unknown-flag=%s", error_name(umad_register2(fd, &flags, &id)));
	say(" user-rmpp-class-0=%s", error_name(umad_register2(fd, &no_class, &id)));
	say(" user-rmpp-plain-class=%s", error_name(umad_register2(fd, &no_rmpp, &id)));
}

static void unregister_unknown(void)
{
	struct agent agent = new_client(PLAIN, NO_RMPP);

	say("unused=%s", outcome(umad_unregister(agent.fd, 5)));
	say(" 32=%s", outcome(umad_unregister(agent.fd, 32)));
	say(" once=%s", outcome(umad_unregister(agent.fd, agent.id)));
	say(" twice=%s", outcome(umad_unregister(agent.fd, agent.id)));
}

const struct probe_case registration_cases[] = {
	{ "register.ids", register_ids },
	{ "register.limit", register_limit },
	{ "register.overlap", register_overlap },
	{ "register.class-and-version", register_class_and_version },
	{ "register.rmpp", register_rmpp },
	{ "register.qp", register_qp },
	{ "register.oui", register_ouis },
	{ "register2.arguments", register2_arguments },
	{ "unregister.unknown", unregister_unknown },
	{ NULL, NULL },
};
