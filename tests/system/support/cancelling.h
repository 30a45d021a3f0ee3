/* For the one file of a test program that cancels threads. AddressSanitizer leaves the frames of a
 * cancelled thread poisoned, and then trips over them itself as it removes its signal stack. */
#ifndef DGEMMD_TESTS_CANCELLING_H
#define DGEMMD_TESTS_CANCELLING_H

const char *__asan_default_options(void) {
    return "use_sigaltstack=0";
}

#endif
