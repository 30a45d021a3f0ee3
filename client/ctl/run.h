/* dgemmctl run: a command with the drop-in BLAS, and a daemon for it. */
#ifndef DGEMMCTL_RUN_H
#define DGEMMCTL_RUN_H

/* argv[0] is "run". Returns the command's exit status, unless it has become the command or ended by
 * the command's signal. */
int run_main(int argc, char **argv);

#endif
