/* Everything in the drop-in that depends on the processor, but for the types of relocations. */
#include "client/blas/stubs.h"

.macro function name
    .globl \name
    .type \name, %function
    .balign STUB_BYTES
\name:
.endm

.macro internal name
    .hidden \name
    function \name
.endm

#if defined(__x86_64__)
#include <cet.h>

/* %r11 carries the C function's first argument. */
.macro stub index
    endbr64
    mov $\index, %r11d
    jmp from_stub
.endm

.macro named_stub text
    endbr64
    lea \text(%rip), %r11
    jmp from_export
.endm

.macro trampoline name, decide
\name:
    .cfi_startproc
    lea 8(%rsp), %r10
    sub $136, %rsp
    .cfi_adjust_cfa_offset 136
    .set offset, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7, r10
    movq %\register, offset(%rsp)
    .set offset, offset + 8
    .endr
    mov 136(%rsp), %r10
    mov %r10, 120(%rsp)
    mov %r11, %rdi
    mov %rsp, %rsi
    call \decide
    .set offset, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
    movq offset(%rsp), %\register
    .set offset, offset + 8
    .endr
    add $136, %rsp
    .cfi_adjust_cfa_offset -136
    test %rax, %rax
    jz 1f
    jmp *%rax
1:  mov %rdi, %rax
    ret
    .cfi_endproc
.endm

    .text
internal arithmetic_is_default
    stmxcsr -4(%rsp)
    testl $0xe040, -4(%rsp) /* flush to zero, the rounding mode, and denormals are zero */
    setz %al
    ret

internal arithmetic_hold
    stmxcsr -4(%rsp)
    mov -4(%rsp), %eax
    orl $0x1f80, -4(%rsp) /* the masks of all traps */
    ldmxcsr -4(%rsp)
    ret

internal arithmetic_restore
    mov %edi, -4(%rsp)
    ldmxcsr -4(%rsp)
    ret

#elif defined(__aarch64__)

/* x17 carries the C function's first argument. */
.macro stub index
    mov x17, #\index
    b from_stub
.endm

.macro named_stub text
    adrp x17, \text
    add x17, x17, :lo12:\text
    b from_export
.endm

.macro pairs move
    \move x0, x1, [sp]
    \move x2, x3, [sp, #16]
    \move x4, x5, [sp, #32]
    \move x6, x7, [sp, #48]
    \move d0, d1, [sp, #64]
    \move d2, d3, [sp, #80]
    \move d4, d5, [sp, #96]
    \move d6, d7, [sp, #112]
    \move x9, x30, [sp, #128]
.endm

.macro trampoline name, decide
\name:
    .cfi_startproc
    mov x9, sp
    sub sp, sp, #144
    .cfi_adjust_cfa_offset 144
    pairs stp
    .cfi_offset x30, -8
    mov x0, x17
    mov x1, sp
    bl \decide
    mov x16, x0
    pairs ldp
    add sp, sp, #144
    .cfi_adjust_cfa_offset -144
    .cfi_restore x30
    cbz x16, 1f
    br x16
1:  ret
    .cfi_endproc
.endm

    .text
internal arithmetic_is_default
    mrs x0, fpcr
    mov x1, #0x1c00000 /* flush to zero, and the rounding mode */
    orr x1, x1, #1     /* flush inputs to zero */
    tst x0, x1
    cset w0, eq
    ret

internal arithmetic_hold
    mrs x0, fpcr
    mov x1, #0x9f00 /* the traps */
    bic x1, x0, x1
    msr fpcr, x1
    mrs x1, fpsr
    orr x0, x0, x1, lsl #32
    ret

internal arithmetic_restore
    mov w1, w0
    msr fpcr, x1
    lsr x1, x0, #32
    msr fpsr, x1
    ret

#else
#error "libdgemmblas needs an x86-64 or AArch64 processor"
#endif

    trampoline from_stub, stub_entered
    trampoline from_export, export_entered

internal stubs
    .set index, 0
    .rept STUB_COUNT
    .balign STUB_BYTES
    stub index
    .set index, index + 1
    .endr

/* Programs that are linked with the drop-in need these names. The list never grows: a name here
 * appears to every program, whether or not its BLAS has it. */
.macro export name
    .section .rodata
.L\name:
    .asciz "\name"
    .text
function \name
    named_stub .L\name
    .size \name, . - \name
.endm

    .irp name, dgemm_, dtrsm_, cblas_dgemm, cblas_dtrsm, dgemm_64_, dtrsm_64_, cblas_dgemm64_, cblas_dtrsm64_
    export \name
    export scipy_\name
    .endr

    .section .note.GNU-stack, "", %progbits
