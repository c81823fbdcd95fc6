madloom_layer(base heap.c log.c object.c report.c table.c)
