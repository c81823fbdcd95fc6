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
	for (size_t i = size; i < given; i++)
		if (((const char *)theirs)[i])
			return -E2BIG;
	if (given < size)
		memset(ours, 0, size);
	if (theirs)
		memcpy(ours, theirs, given < size ? given : size);
	return 0;
}

int open_failed(struct object *parent, const char *what, int error)
{
	char text[64];

	return log_failure(&parent->tree->log, error, "cannot open %s: %s", what,
			   strerror_r(-error, text, sizeof(text)));
}

int open_begin(struct object *parent, const char *what, void *ours, size_t size, const void *theirs)
{
	struct log *log = &parent->tree->log;
	int error = options_read(ours, size, theirs);

	if (error)
		return log_failure(log, error, "cannot open %s: %s", what,
				   error == -E2BIG ? "its options need a newer libmadloom" :
						     "the size of its options is not set");
	if (!object_is_usable(parent))
		return log_failure(log, -ESHUTDOWN, "cannot open %s: the %s is closed", what,
				   parent->type->name);
	loop_touch(&context_of(parent)->loop);
	return 0;
}
