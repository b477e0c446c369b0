/* The library's version, at compile time and at run time. */
#ifndef STEADY_VERSION_H
#define STEADY_VERSION_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* The version of these headers, as text and as 0xMMmmpp. */
#define STEADY_VERSION "0.2.0"
#define STEADY_VERSION_NUMBER 0x000200

/* The version of the library in use, such as "0.2.0". */
const char *steady_version(void);

/* The version of the library in use, as 0xMMmmpp. */
unsigned steady_version_number(void);

/* The libcurl in use and the libraries under it, for bug reports. */
const char *steady_transport_version(void);

STEADY_END_DECLS

#endif
