/* Pictures, by way of Graphviz's dot. */
#ifndef CLI_SHOW_GRAPHVIZ_H
#define CLI_SHOW_GRAPHVIZ_H

#include <stdio.h>

#include "topology/topology.h"

/* As the writers of formats.h, but returns -ECHILD when it has said why dot failed. */
int graphviz_write_svg(const struct topology *topology, FILE *file);

#endif
