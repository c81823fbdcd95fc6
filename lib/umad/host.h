/* The provider that Linux implements: the host's adapters, through ib_umad and sysfs. */
#ifndef UMAD_HOST_H
#define UMAD_HOST_H

#include "core/context.h"

/* Makes it the provider of a new @context. Opens nothing and arms no timer. 0 or -ENOMEM. */
int umad_attach(struct mdl_context *context);

#endif
