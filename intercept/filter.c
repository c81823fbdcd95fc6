#include "intercept/filter.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/util.h"
#include "intercept/handlers.h"

/* Shared libraries lie above this many times 4 GiB, and Go's and static programs' code below. */
#if defined(__x86_64__)
enum { ARCHITECTURE = AUDIT_ARCH_X86_64, LIBRARIES = 0x7000 };
#elif defined(__aarch64__)
enum { ARCHITECTURE = AUDIT_ARCH_AARCH64, LIBRARIES = 0xf000 };
#else
enum { ARCHITECTURE = 0, LIBRARIES = 0 };
#endif

/* A process's table of descriptors is as long as its highest number. */
enum { DEVICE_NUMBERS = 128, HIGHEST_NUMBER = 65535, MOST_STEPS = 8 };

/* The last three spare the programs that have the shim, which does the same for them. */
enum condition { WITH_A_NAME, WITH_ANY, ON_A_DEVICE, OUTSIDE_LIBRARIES, WITH_0, WITH_1 };

static const struct rule {
	long number;
	long (*handle)(const struct call *call);
	enum condition condition;
	unsigned argument; /* that is the device, or must be 0 or 1 */
	bool only_watches; /* its handler asks no server, and always lets the call go on */
} rules[] = {
	{ SYS_read, handle_read, ON_A_DEVICE, 0, false },
	{ SYS_write, handle_write, ON_A_DEVICE, 0, false },
	{ SYS_readv, handle_vector, ON_A_DEVICE, 0, false },
	{ SYS_writev, handle_vector, ON_A_DEVICE, 0, false },
	{ SYS_ioctl, handle_ioctl, ON_A_DEVICE, 0, false },
	{ SYS_fstat, handle_fstat, ON_A_DEVICE, 0, false },
	{ SYS_dup, handle_dup, ON_A_DEVICE, 0, false },
	{ SYS_fcntl, handle_dup, ON_A_DEVICE, 0, false },
	{ SYS_close, handle_close, ON_A_DEVICE, 0, true },
	{ SYS_dup3, handle_close, ON_A_DEVICE, 1, true },
	{ SYS_close_range, handle_close, WITH_ANY, 0, true },
	{ SYS_openat, handle_open, WITH_A_NAME, 0, false },
	{ SYS_openat2, handle_open, WITH_A_NAME, 0, false },
	{ SYS_newfstatat, handle_stat, WITH_A_NAME, 0, false },
	{ SYS_statx, handle_stat, WITH_A_NAME, 0, false },
	{ SYS_faccessat, handle_access, WITH_A_NAME, 0, false },
	{ SYS_faccessat2, handle_access, WITH_A_NAME, 0, false },
	{ SYS_readlinkat, handle_readlink, WITH_A_NAME, 0, false },
#ifdef SYS_open
	{ SYS_dup2, handle_close, ON_A_DEVICE, 1, true },
	{ SYS_open, handle_open, WITH_A_NAME, 0, false },
	{ SYS_stat, handle_stat, WITH_A_NAME, 0, false },
	{ SYS_lstat, handle_stat, WITH_A_NAME, 0, false },
	{ SYS_access, handle_access, WITH_A_NAME, 0, false },
	{ SYS_readlink, handle_readlink, WITH_A_NAME, 0, false },
#endif
	{ SYS_getdents64, handle_listing, OUTSIDE_LIBRARIES, 0, false },
	{ SYS_rt_sigaction, handle_sigaction, WITH_ANY, 0, true },
	{ SYS_lseek, handle_rewind, WITH_0, 1, false },
	{ SYS_pread64, handle_rewind, WITH_0, 3, false },
	{ SYS_ppoll, handle_poll, WITH_1, 1, false },
#ifdef SYS_poll
	{ SYS_poll, handle_poll, WITH_1, 1, false },
#endif
};

static struct number_range range_below(uint64_t limit)
{
	return (struct number_range){ (int)(limit - least(DEVICE_NUMBERS, limit / 2)), (int)limit };
}

struct device_numbers device_numbers_choose(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	return (struct device_numbers){ range_below(least(limit.rlim_cur, FD_SETSIZE)),
					range_below(least(limit.rlim_max, HIGHEST_NUMBER + 1)) };
}

#define LOAD(member, half) \
	((struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)(member) + 4 * (half)))
#define ARGUMENT(number) (offsetof(struct seccomp_data, args) + sizeof(uint64_t) * (number))
#define TEST(relation, value, yes, no) \
	((struct sock_filter)BPF_JUMP(BPF_JMP | (relation) | BPF_K, (uint32_t)(value), yes, no))
#define RETURN(verdict) ((struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##verdict))

/* Each rule ends with the two verdicts. Returns the end of what it has written. */
static struct sock_filter *compile(struct sock_filter *at, const struct rule *rule,
				   struct device_numbers numbers)
{
	struct sock_filter *head = at++;

	if (rule->condition == ON_A_DEVICE) {
		*at++ = LOAD(ARGUMENT(rule->argument), 0);
		*at++ = TEST(BPF_JGE, numbers.usual.first, 0, 4);
		*at++ = TEST(BPF_JGE, numbers.usual.end, 0, 2);
		*at++ = TEST(BPF_JGE, numbers.spare.first, 0, 2);
		*at++ = TEST(BPF_JGE, numbers.spare.end, 1, 0);
	}
	if (rule->condition >= WITH_0) {
		*at++ = LOAD(ARGUMENT(rule->argument), 0);
		*at++ = TEST(BPF_JEQ, rule->condition == WITH_1, 0, 3);
	}
	if (rule->condition >= OUTSIDE_LIBRARIES) {
		*at++ = LOAD(offsetof(struct seccomp_data, instruction_pointer), 1);
		*at++ = TEST(BPF_JGE, LIBRARIES, 1, 0);
	}
	*at++ = RETURN(USER_NOTIF);
	*at++ = RETURN(ALLOW);
	*head = TEST(BPF_JEQ, rule->number, 0, (uint8_t)(at - head - 1));
	return at;
}

/* Once we have a call, no signal may restart it: a MAD would be sent twice, or lost. */
static int load(const struct sock_fprog *program)
{
	long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW |
					SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
				program);

	return listener < 0 ? -errno : (int)listener;
}

int filter_install(struct device_numbers numbers)
{
	struct sock_filter steps[MOST_STEPS * (ARRAY_SIZE(rules) + 1)], *at = steps;
	struct sock_fprog program = { .filter = steps };
	int listener;

	if (LIBRARIES == 0)
		return -ENOSYS;
	*at++ = LOAD(offsetof(struct seccomp_data, arch), 0);
	*at++ = TEST(BPF_JEQ, ARCHITECTURE, 1, 0);
	*at++ = RETURN(ALLOW);
	*at++ = LOAD(offsetof(struct seccomp_data, nr), 0);
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		at = compile(at, &rules[i], numbers);
	*at++ = RETURN(ALLOW);
	program.len = (unsigned short)(at - steps);
	listener = load(&program);
	/* That disarms setuid programs, so it is set only where the kernel insists. */
	if (listener == -EACCES && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		listener = load(&program);
	return listener;
}

static const struct rule *rule_for(long number)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].number == number)
			return &rules[i];
	return NULL;
}

long filter_handle(const struct call *call)
{
	return rule_for(call->notice.data.nr)->handle(call);
}

bool filter_only_watches(const struct call *call)
{
	return rule_for(call->notice.data.nr)->only_watches;
}

bool filter_concerns_us(const struct call *call)
{
	const struct rule *rule = rule_for(call->notice.data.nr);

	if (rule->condition == WITH_A_NAME && names_the_host(call))
		return true;
	return rule->condition > ON_A_DEVICE || device_behind(call, call_int(call, 0)) >= 0;
}

bool filter_is_from_a_library(const struct call *call)
{
	return call->notice.data.instruction_pointer >> 32 >= LIBRARIES;
}

bool filter_may_stop(long number)
{
	return rule_for(number);
}
