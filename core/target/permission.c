/* Finds the likeliest cause of a refusal: sysctls, capabilities, seccomp or SELinux. */
#include "target/permission.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/system.h"

int permission_paranoid(void)
{
	return (int)file_read_integer("/proc/sys/kernel/perf_event_paranoid", PARANOID_UNKNOWN);
}

bool permission_has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2] = { 0 };
	return syscall(SYS_capget, &header, sets) == 0 &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

bool permission_may_load_bpf(void)
{
	return permission_has_capability(CAP_SYS_ADMIN) ||
	       (permission_has_capability(CAP_BPF) && permission_has_capability(CAP_PERFMON));
}

void permission_explain(enum permission wanted, int reason, struct error *error)
{
	int paranoid = permission_paranoid();
	int needed = wanted == PERMIT_EVENTS ? 2 : 1;
	bool privileged =
		permission_has_capability(CAP_SYS_ADMIN) || permission_has_capability(CAP_PERFMON);
	/* perf_event_paranoid refuses with EACCES, so another errno points to seccomp. */
	bool filtered =
		prctl(PR_GET_SECCOMP) > 0 && (reason != EACCES || privileged || paranoid <= needed);

	if (wanted == PERMIT_TRACEPOINTS && geteuid() != 0 && privileged && !filtered)
		error_format(error,
			     "tracepoints also need a readable /sys/kernel/tracing; add "
			     "CAP_DAC_READ_SEARCH, or run `sudo mount -o remount,gid=%u,mode=750 "
			     "/sys/kernel/tracing`",
			     getegid());
	else if (wanted == PERMIT_TRACEPOINTS && geteuid() != 0)
		error_format(error, "tracepoints need root; %s", system_root_remedy());
	else if (paranoid == PARANOID_UNKNOWN)
		error_format(
			error,
			"this kernel has no perf events; use one built with CONFIG_PERF_EVENTS");
	else if (filtered)
		error_format(error, "a seccomp filter refuses perf_event_open; in Docker, add "
				    "--cap-add PERFMON");
	else if (wanted == PERMIT_TRACEPOINTS)
		error_format(error,
			     "tracepoints are out of reach (%s); mount tracefs on "
			     "/sys/kernel/tracing, or in Docker add --cap-add SYS_ADMIN",
			     strerror(reason));
	/* The level 3 of Debian and Android yields to CAP_SYS_ADMIN, but not always to CAP_PERFMON.
	 */
	else if (paranoid > 2 ? !permission_has_capability(CAP_SYS_ADMIN)
			      : !privileged && paranoid > needed)
		error_format(error, "kernel.perf_event_paranoid is %d; run `%s`", paranoid,
			     system_is_android() ? "adb shell setprop security.perf_harden 0"
						 : "sudo sysctl kernel.perf_event_paranoid=1");
	else if (system_is_android())
		error_format(error,
			     "the kernel or SELinux refuses (%s); profile a debuggable app with "
			     "--app, or %s",
			     strerror(reason), system_root_remedy());
	else
		error_format(error,
			     "the kernel refuses (%s); run lanetop as the program's owner or with "
			     "sudo, and check SELinux or AppArmor",
			     strerror(reason));
}

void permission_raise_limits(void)
{
	static const int resources[] = { RLIMIT_NOFILE, RLIMIT_MEMLOCK };
	for (size_t i = 0; i < COUNT_OF(resources); i++) {
		struct rlimit limit;
		if (getrlimit(resources[i], &limit) == 0) {
			limit.rlim_cur = limit.rlim_max;
			setrlimit(resources[i], &limit);
		}
	}
}
