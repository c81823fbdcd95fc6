/* Stands in for libFuzzer: runs a target once over each file that is named. */
#include <sys/stat.h>

#include "fuzz.h"

static void replay(const char *path)
{
	FILE *file = fopen(path, "rbe");
	struct stat status;
	uint8_t *data;

	puts(path);
	fflush(stdout);
	require(file && !fstat(fileno(file), &status));
	data = malloc(status.st_size ? status.st_size : 1);
	require(data && fread(data, 1, status.st_size, file) == (size_t)status.st_size);
	LLVMFuzzerTestOneInput(data, status.st_size);
	free(data);
	fclose(file);
}

int main(int argc, char **argv)
{
	require(argc > 1);
	for (int i = 1; i < argc; i++)
		replay(argv[i]);
	return 0;
}
