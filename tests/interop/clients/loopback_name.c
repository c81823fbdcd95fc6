/* A preload for Slurm, which listens at the address of the machine's name, whatever that is. */
#include <stdio.h>
#include <unistd.h>

int gethostname(char *name, size_t size)
{
	snprintf(name, size, "127.0.0.1");
	return 0;
}
