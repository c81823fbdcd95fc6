#include "shim/libc.h"

#include <dlfcn.h>
#include <unistd.h>

extern struct next_symbol first_symbol[] __asm__("__start_next_symbols");
extern struct next_symbol end_of_symbols[] __asm__("__stop_next_symbols");

void *next_address(struct next_symbol *symbol)
{
	void *address = atomic_load_explicit(&symbol->address, memory_order_relaxed);

	if (!address) {
		int saved = errno;

		address = dlsym(RTLD_NEXT, symbol->name);
		atomic_store_explicit(&symbol->address, address, memory_order_relaxed);
		errno = saved;
	}
	return address;
}

/* Wrappers run in signal handlers and after vfork(), where dlsym() must not. */
__attribute__((constructor)) static void find_all_symbols(void)
{
	for (struct next_symbol *symbol = first_symbol; symbol < end_of_symbols; symbol++)
		next_address(symbol);
}

void close_private(int fd)
{
	WITHOUT_CANCEL(NEXT(close)(fd));
}
