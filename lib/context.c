/* Where the layers meet: a context, and the provider that it starts with. */
#include "core/context.h"

int mdl_context_new_at(const struct mdl_context_opts *opts, struct mdl_context **context,
		       const char *site)
{
	return context_new(opts, context, site);
}
