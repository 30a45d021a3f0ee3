/* A client of protocol version 1, from docs/protocol.md alone. It shares no code with the project,
 * and is frozen: if it fails, the daemon has broken its promise. Usage: first-protocol SOCKET */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), exit(1)))

static int daemon_socket;
static char answer[4096];
static size_t answer_size;
static int answer_fd;

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static void send_bytes(const char *bytes, size_t size, int fd) {
    union control control = {{CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct msghdr header = {.msg_iov = &(struct iovec){(void *)bytes, size},
                            .msg_iovlen = 1,
                            .msg_control = fd < 0 ? NULL : &control,
                            .msg_controllen = fd < 0 ? 0 : sizeof control};
    EXPECT(sendmsg(daemon_socket, &header, 0) == (ssize_t)size);
}

#define SEND(literal, fd) send_bytes(literal, sizeof(literal) - 1, fd)

/* Whether the answer holds these bytes: a key, and perhaps its value. */
static int has(const char *bytes) {
    return memmem(answer, answer_size, bytes, strlen(bytes)) != NULL;
}

static void receive(const char *type, char id) {
    union control control = {{0}};
    struct msghdr header = {.msg_iov = &(struct iovec){answer, sizeof answer},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    ssize_t size = recvmsg(daemon_socket, &header, 0);
    EXPECT(size > 0);
    answer_size = (size_t)size;
    answer_fd = -1;
    if (header.msg_controllen > 0)
        memcpy(&answer_fd, CMSG_DATA(&control.header), sizeof answer_fd);
    EXPECT(has(type) && has((char[]){'\242', 'i', 'd', id, 0}));
}

static void expect_success(char id) {
    receive("\244type\246result", id);
    EXPECT(!has("\245error"));
}

static void expect_error(char id, char error) {
    receive("\244type\246result", id);
    EXPECT(has((char[]){'\245', 'e', 'r', 'r', 'o', 'r', error, 0}) && has("\247message"));
}

static void expect_matrix(const double *got, double a, double b, double c, double d) {
    EXPECT(got[0] == a && got[1] == b && got[2] == c && got[3] == d);
}

/* In octal: \20n is a map of n, \22n an array of n, and \240 + n a string of n. The matrices are
 * 2 x 2 and column-major (\146), with no transposes (\157), at bytes 0, 32 and 64 of region 2. */
#define SIZES "\246layout\146\246transa\157\241m\2\241n\2"
#define GEMM_KEYS                                                                                  \
    SIZES "\246transb\157\241k\2\245alpha\313\100\0\0\0\0\0\0\0\244beta\1"                         \
          "\241a\223\2\0\2\241b\223\2\40\2\241c\223\2\100\2"

static double *greet_and_register(void) {
    SEND("\206\244type\245hello\242id\1\253version_min\1\253version_max\1\244rank\3"
         "\245later\222\200\300",
         -1);
    receive("\244type\247welcome", 1);
    EXPECT(has("\247version\1"));

    int fd = memfd_create("first", MFD_ALLOW_SEALING);
    EXPECT(ftruncate(fd, 4096) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
    double *x = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    EXPECT(x != MAP_FAILED);
    memcpy(x, (double[]){1, 2, 3, 4, 5, 6, 7, 8, 1, 1, 1, 1}, 12 * sizeof(double));
    SEND("\203\244type\250register\242id\2\245bytes\315\20\0", fd);
    expect_success(2);
    return x;
}

static void run_jobs(const double *x) {
    SEND("\215\244type\244gemm\242id\3" GEMM_KEYS, -1);
    expect_success(3);
    EXPECT(has("\244done\2") && has("\247touched\2"));
    expect_matrix(x + 8, 47, 69, 63, 93);

    /* Left, lower, unit; gated, with progress. */
    SEND("\215\244type\244trsm\242id\4" SIZES "\244side\314\215\244uplo\172\244diag\314\204"
         "\245alpha\1\241a\223\2\0\2\241b\223\2\40\2\245flags\14",
         -1);
    SEND("\203\244type\245ready\246target\4\247columns\1", -1);
    receive("\244type\250progress", 4);
    EXPECT(has("\244done\1"));
    SEND("\202\244type\246cancel\246target\4", -1);
    expect_error(4, 9);
    expect_matrix(x + 4, 5, -4, 7, 8);

    SEND("\216\244type\244gemm\242id\5" GEMM_KEYS "\245after\221\4", -1);
    expect_error(5, 10);
    SEND("\217\244type\244gemm\242id\6" GEMM_KEYS "\245after\221\3\255failures_seen\2", -1);
    expect_success(6);
    expect_matrix(x + 8, 33, 57, 125, 185);
}

static void run_the_rest(void) {
    SEND("\206\244type\244hold\242id\7\246layout\146\241m\2\241n\2\241a\223\2\0\2", -1);
    expect_success(7);
    SEND("\203\244type\245fetch\242id\10\246target\7", -1);
    expect_success(8);
    SEND("\203\244type\247release\242id\11\246target\7", -1);
    expect_success(9);
    SEND("\217\244type\245offer\242id\12" GEMM_KEYS "\247routine\1\247seconds\177", -1);
    expect_success(10);
    SEND("\202\244type\244ping\242id\13", -1);
    expect_success(11);
    SEND("\202\244type\245dance\242id\14", -1);
    expect_error(12, 1);

    SEND("\203\244type\247command\242id\15\245words\221\246status", -1);
    expect_success(13);
    char first = 0;
    EXPECT(pread(answer_fd, &first, 1, 0) == 1 && first == '{');
    SEND("\203\244type\252unregister\242id\16\246target\2", -1);
    expect_success(14);
}

int main(int argc, char **argv) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    EXPECT(argc == 2);
    snprintf(address.sun_path, sizeof address.sun_path, "%s", argv[1]);
    daemon_socket = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    EXPECT(connect(daemon_socket, (struct sockaddr *)&address, sizeof address) == 0);
    run_jobs(greet_and_register());
    run_the_rest();
    return 0;
}
