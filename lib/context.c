/* Where the layers meet: a context, and the provider that it starts with. */
#include "core/context.h"

#include "umad/host.h"

int mdl_context_new_at(const struct mdl_context_opts *opts, struct mdl_context **context,
		       const char *site)
{
	int error = context_new(opts, context, site);

	if (error)
		return error;
	error = umad_attach(*context);
	if (error) {
		mdl_context_free(*context);
		*context = NULL;
	}
	return error;
}
