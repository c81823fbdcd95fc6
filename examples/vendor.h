/* The protocol of vendor_server and vendor_client: a Get is answered with a file, by RMPP. */
#ifndef EXAMPLES_VENDOR_H
#define EXAMPLES_VENDOR_H

#include <madloom/madloom.h>

enum {
	VENDOR_CLASS = MDL_CLASS_VENDOR_OUI_FIRST,
	VENDOR_OUI = 0x024d4c, /* locally administered; use your own */
	VENDOR_ATTR_FILE = 0x0010,
};

#endif
