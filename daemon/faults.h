/* The record of device faults that outlives a restart, so that a dead card causes only a few.
 * Devices go by their numbers for --devices, and times are seconds since the epoch. */
#ifndef DGEMMD_FAULTS_H
#define DGEMMD_FAULTS_H

#include <stdbool.h>
#include <stdint.h>

enum { FAULTS_ALLOWED = 3, FAULTS_KEPT_HOURS = 24 };

/* A bit for each device with FAULTS_ALLOWED faults on record. An unreadable file records none. */
uint64_t faults_dead_devices(const char *path, int64_t now);
/* Adds a fault, and forgets the old ones. False if the file cannot be written. */
bool faults_record(const char *path, unsigned device, int64_t now);

#endif
