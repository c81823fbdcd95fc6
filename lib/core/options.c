/* Option structs that can grow, and the start of every open. */
#include <errno.h>
#include <string.h>

#include "core/context.h"

/* A size beyond this is a struct whose size was never set. */
enum { OPTIONS_MAX = 4096 };

int options_read(void *ours, size_t size, const void *theirs)
{
	size_t given = theirs ? *(const size_t *)theirs : 0;

	if (theirs && (given < sizeof(size_t) || given > OPTIONS_MAX))
		return -EINVAL;
	if (given > size && !is_all_zero((const char *)theirs + size, given - size))
		return -E2BIG;
	if (given < size)
		memset(ours, 0, size);
	if (theirs)
		memcpy(ours, theirs, given < size ? given : size);
	return 0;
}

int open_failed(struct object *parent, const char *what, int error)
{
	return log_failure(&parent->tree->log, error, "cannot open %s: %s", what,
			   mdl_result_text(error));
}

int open_begin(struct object *parent, const char *what, void *ours, size_t size, const void *theirs)
{
	struct log *log = &parent->tree->log;
	int error = options_read(ours, size, theirs);

	if (error)
		return log_failure(log, error, "cannot open %s: %s", what,
				   error == -E2BIG ? mdl_result_text(error) :
						     "the size of its options is not set");
	if (!object_is_usable(parent))
		return log_failure(log, -ESHUTDOWN, "cannot open %s: the %s is closed", what,
				   parent->type->name);
	loop_touch(&context_of(parent)->loop);
	return 0;
}
