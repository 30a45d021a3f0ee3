! Runs every routine of the Fortran module in one type and one form, which installed.sh writes into
! the names. All sizes and leading dimensions differ, and small integers make every result exact.
#ifdef IS_submit
#define ENDING options, job
#else
#define ENDING options
#endif
program routines
    use, intrinsic :: iso_c_binding
    use dgemmclient
    implicit none

    integer(c_int64_t), parameter :: m = 7, n = 5, k = 3, lda = 9, ldb = 10, ldc = 11
    integer(c_int), parameter :: COL = DGEMMC_COL_MAJOR, NO = DGEMMC_NO_TRANS, LOW = DGEMMC_LOWER
    CLASS(KIND), pointer, contiguous :: a(:, :), b(:, :), c(:, :)
    CLASS(KIND) :: alpha, beta, old(ldc, m), lower(m, m), strict(m, m), term(n, n)
    type(dgemmc_options) :: options
    type(c_ptr) :: client, hold
#ifdef IS_submit
    type(c_ptr) :: job
#endif
    integer(c_int64_t) :: i, j

    call expect(dgemmc_connect(client) == DGEMMC_OK, 'connect')
    call expect(dgemmc_alloc_matrix(client, lda, m, a) == DGEMMC_OK, 'a')
    call expect(dgemmc_alloc_matrix(client, ldb, m, b) == DGEMMC_OK, 'b')
    call expect(dgemmc_alloc_matrix(client, ldc, m, c) == DGEMMC_OK, 'c')
    alpha = element(2_c_int64_t, 1_c_int64_t)
    beta = element(-3_c_int64_t, 2_c_int64_t)
    do j = 1, m
        a(:, j) = [(element(mod(i*i + j, 5_c_int64_t) - 2, mod(i - j, 2_c_int64_t)), i=1, lda)]
        b(:, j) = [(element(mod(i + j*j, 7_c_int64_t) - 3, mod(i*j, 3_c_int64_t)), i=1, ldb)]
        old(:, j) = [(element(i + 2*j, i - j), i=1, ldc)]
        a(j, j) = 1
        lower(:, j) = merge(a(:m, j), 0*alpha, [(i >= j, i=1, m)])
        strict(:, j) = merge(a(:m, j), 0*alpha, [(i > j, i=1, m)])
    end do
    c = old

    call expect(dgemmc_Xhold(client, COL, m, m, a, lda, hold) == DGEMMC_OK, 'hold')
    call expect(dgemmc_hold_release(hold) == DGEMMC_OK, 'release')
    call finish(dgemmc_Xgemm_FORM(client, COL, NO, DGEMMC_TRANS, m, n, k, alpha, a, lda, b, ldb, &
                                  beta, c, ldc, ENDING))
    call check('gemm', alpha*matmul(a(:m, :k), transpose(b(:n, :k))) + beta*old(:m, :n))
    call finish(dgemmc_Xgemmt_FORM(client, COL, LOW, NO, NO, n, k, alpha, a, lda, b, ldb, &
                                   beta, c, ldc, ENDING))
    call check('gemmt', updated(alpha*matmul(a(:n, :k), b(:k, :n)), beta))
    call finish(dgemmc_Xsymm_FORM(client, COL, DGEMMC_LEFT, LOW, m, n, alpha, a, lda, b, ldb, &
                                  beta, c, ldc, ENDING))
    call check('symm', alpha*matmul(lower + transpose(strict), b(:m, :n)) + beta*old(:m, :n))
    call finish(dgemmc_Xsyrk_FORM(client, COL, LOW, NO, n, k, alpha, a, lda, beta, c, ldc, ENDING))
    call check('syrk', updated(alpha*matmul(a(:n, :k), transpose(a(:n, :k))), beta))
    call finish(dgemmc_Xsyr2k_FORM(client, COL, LOW, NO, n, k, alpha, a, lda, b, ldb, &
                                   beta, c, ldc, ENDING))
    term = alpha*matmul(a(:n, :k), transpose(b(:n, :k)))
    call check('syr2k', updated(term + transpose(term), beta))
    call finish(dgemmc_Xtrmm_FORM(client, COL, DGEMMC_LEFT, LOW, NO, DGEMMC_NON_UNIT, m, n, &
                                  alpha, a, lda, c, ldc, ENDING))
    call check('trmm', alpha*matmul(lower, old(:m, :n)))
    c(:m, :n) = matmul(lower, old(:m, :n))
    call finish(dgemmc_Xtrsm_FORM(client, COL, DGEMMC_LEFT, LOW, NO, DGEMMC_UNIT, m, n, &
                                  alpha, a, lda, c, ldc, ENDING))
    call check('trsm', alpha*old(:m, :n))
#ifdef IS_complex
    call finish(dgemmc_Xhemm_FORM(client, COL, DGEMMC_LEFT, LOW, m, n, alpha, a, lda, b, ldb, &
                                  beta, c, ldc, ENDING))
    call check('hemm', alpha*matmul(lower + conjg(transpose(strict)), b(:m, :n)) + beta*old(:m, :n))
    beta = beta%re
    call finish(dgemmc_Xherk_FORM(client, COL, LOW, NO, n, k, alpha%re, a, lda, &
                                  beta%re, c, ldc, ENDING))
    call check('herk', updated(alpha%re*matmul(a(:n, :k), conjg(transpose(a(:n, :k)))), beta))
    call finish(dgemmc_Xher2k_FORM(client, COL, LOW, NO, n, k, alpha, a, lda, b, ldb, &
                                   beta%re, c, ldc, ENDING))
    term = alpha*matmul(a(:n, :k), conjg(transpose(b(:n, :k))))
    call check('her2k', updated(term + conjg(transpose(term)), beta))
#endif
    call dgemmc_disconnect(client)

contains

    subroutine expect(truth, what)
        logical, intent(in) :: truth
        character(*), intent(in) :: what

        if (.not. truth) error stop what//': '//dgemmc_message()
    end subroutine expect

    CLASS(KIND) function element(first, second)
        integer(c_int64_t), intent(in) :: first, second

#ifdef IS_complex
        element = cmplx(first, second, KIND)
#else
        element = real(first + 0*second, KIND)
#endif
    end function element

    subroutine finish(error)
        integer(c_int), intent(in) :: error

        call expect(error == DGEMMC_OK, 'call')
#ifdef IS_submit
        call expect(dgemmc_job_wait(job, -1.0_c_double) == DGEMMC_OK, 'wait')
        call dgemmc_job_free(job)
#endif
    end subroutine finish

    ! The old output, with its lower triangle updated.
    function updated(added, factor)
        CLASS(KIND), intent(in) :: added(n, n), factor
        CLASS(KIND) :: updated(n, n)
        integer(c_int64_t) :: column

        updated = old(:n, :n)
        do column = 1, n
            updated(column:, column) = added(column:, column) + factor*old(column:n, column)
        end do
    end function updated

    ! Nothing outside the output may change. Puts the old output back.
    subroutine check(what, wanted)
        character(*), intent(in) :: what
        CLASS(KIND), intent(in) :: wanted(:, :)
        CLASS(KIND) :: whole(ldc, m)

        whole = old
        whole(:size(wanted, 1), :n) = wanted
        call expect(all(c == whole), what)
        c = old
    end subroutine check
end program routines
