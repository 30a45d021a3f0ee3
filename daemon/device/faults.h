/* The record of device faults that outlives a restart, so that a dead card causes only a few.
 * It is a JSON array, and its times are seconds since the epoch. */
#ifndef DGEMMD_FAULTS_H
#define DGEMMD_FAULTS_H

#include "daemon/device/device.h"

#include <jansson.h>

/* One fault may be chance, and a restart often cures it. A few in a day are not. */
enum { FAULTS_ALLOWED = 3, FAULTS_KEPT_HOURS = 24 };

/* A new record. An unreadable file gives an empty one. */
json_t *faults_load(const char *path);
/* False if the file cannot be written. */
bool faults_save(json_t *faults, const char *path);

/* Adds a fault, and forgets the old ones. With no device, it is the driver's as a whole. */
void faults_add(json_t *faults, const struct device_info *device, int64_t now);
/* Those of the last FAULTS_KEPT_HOURS, of one device or, with NULL, in all. */
size_t faults_count(const json_t *faults, const struct device_info *device, int64_t now);

#endif
