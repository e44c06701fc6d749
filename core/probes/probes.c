/* Checks the permission, lists the files, and chooses by the form of the name. */
#include "probes/probes.h"

#include "base/system.h"
#include "base/text.h"
#include "probes/function_probes.h"
#include "probes/usdt_probes.h"

int probes_define(struct probe_request *request, const struct target *target, const char *name)
{
	if (target->scope != SCOPE_TREE)
		return error_set(request->error, -EUSAGE,
				 "a probe on a whole machine would slow every program; choose a "
				 "process with -p");
	int err = uprobes_open(request->uprobes);
	if (err == -ENOENT)
		return error_set(
			request->error, -EACCES,
			"this kernel has no uprobes; use one built with CONFIG_UPROBE_EVENTS");
	if (err)
		return error_set(request->error, -EACCES,
				 "probes need root and a writable tracefs (%s); %s", strerror(-err),
				 geteuid() ? system_root_remedy()
					   : "in Docker, add --cap-add SYS_ADMIN");
	probe_files_add_target(&request->files, target);
	err = text_starts_with(name, USDT_PREFIX)
		      ? usdt_probes_define(request, name + strlen(USDT_PREFIX))
		      : function_probes_define(request, name);
	probe_files_free(&request->files);
	return err;
}
