/* What sysfs says about the host's adapters. Only the walks allocate. */
#ifndef UMAD_SYSFS_H
#define UMAD_SYSFS_H

#include <stdbool.h>

#include "madloom/madloom.h"

#define SYSFS_DEVICES "/sys/class/infiniband"
#define SYSFS_UMADS "/sys/class/infiniband_mad"

enum { DEVICE_NAME_SIZE = sizeof(((struct mdl_port_info *)0)->device) };

/* These two go in natural order, in which mlx5_2 comes before mlx5_10. */
int sysfs_walk_devices(void (*found)(const char *device, void *arg), void *arg);
int sysfs_walk_ports(void (*found)(const struct mdl_port_info *info, void *arg), void *arg);

/* -ENODEV if the port is not there, or is of a kind that has no MADs. */
int sysfs_describe(const char *device, unsigned number, struct mdl_port_info *info);

/* The P_Key at @index; -ENODEV past the end of the table. */
int sysfs_pkey(const char *device, unsigned number, unsigned index);

/* The N of a port's /dev/infiniband/umadN, or -ENODEV. */
int sysfs_find_umad(const char *device, unsigned number);

bool sysfs_has_ib_umad(void);

#endif
