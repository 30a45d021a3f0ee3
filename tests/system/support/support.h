/* Everything that a system test needs, in one include. Helpers fail the running cmocka test
 * instead of returning errors, so call them from the test's own thread unless they say otherwise.
 *
 *     struct dgemmd *dgemmd = dgemmd_start(WORDS("--cpu-threads", "0", "--tile", "32"), NULL);
 *     struct dgemmc_client *client = dgemmd_connect(dgemmd);
 *     struct rng rng = rng_seeded(1);
 *     struct product product = product_random(client, 70, 50, 90, &rng);
 *     assert_ok(product_run(client, &product, NULL));
 *     assert_true(product_is_right(&product));
 *     assert_true(status_number(dgemmd, "devices.0.tiles") > 0);
 *     product_free(&product);
 *     dgemmc_disconnect(client);
 *     dgemmd_stop(dgemmd);
 */
#ifndef DGEMMD_TESTS_SUPPORT_H
#define DGEMMD_TESTS_SUPPORT_H

#include "tests/system/support/dgemmd.h"
#include "tests/system/support/injection.h"
#include "tests/system/support/process.h"
#include "tests/system/support/product.h"
#include "tests/system/support/solve.h"
#include "tests/system/support/status.h"
#include "tests/system/support/testing.h"

#endif
