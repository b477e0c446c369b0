/* The mock, as options and clients hold it. */
#ifndef SY_MOCK_MOCK_H
#define SY_MOCK_MOCK_H

#include "transport/loop.h"

#include <steady/mock.h>

steady_mock *sy_mock_retain(steady_mock *mock);

/* A new reference to the mock, as its loop; the driver's release gives it up. */
struct sy_loop *sy_mock_loop(steady_mock *mock);

#endif
