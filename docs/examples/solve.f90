! Forms B = L X on the node's dgemmd, then solves L Y = B there and compares Y with X.
!
!   gfortran "$(pkg-config --variable=includedir dgemmclient)/dgemmclient.f90" solve.f90 \
!       $(pkg-config --libs dgemmclient) -o solve
!   dgemmctl run -- ./solve
program solve
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: error_unit
    use dgemmclient
    implicit none

    integer(c_int64_t), parameter :: n = 500
    real(c_double), pointer, contiguous :: l(:, :), x(:, :), b(:, :)
    type(c_ptr) :: client
    integer(c_int64_t) :: j

    call check(dgemmc_connect(client))
    ! Any array would do, but the GPU reads shared memory with no copy.
    call check(dgemmc_alloc_matrix(client, n, n, l))
    call check(dgemmc_alloc_matrix(client, n, n, x))
    call check(dgemmc_alloc_matrix(client, n, n, b))

    call random_number(x)
    call random_number(l)
    do j = 1, n
        l(:j - 1, j) = 0
        l(j, j) = real(n, c_double)
    end do

    call check(dgemmc_dgemm(client, DGEMMC_COL_MAJOR, DGEMMC_NO_TRANS, DGEMMC_NO_TRANS, n, n, n, &
                            1.0_c_double, l, n, x, n, 0.0_c_double, b, n))
    call check(dgemmc_dtrsm(client, DGEMMC_COL_MAJOR, DGEMMC_LEFT, DGEMMC_LOWER, DGEMMC_NO_TRANS, &
                            DGEMMC_NON_UNIT, n, n, 1.0_c_double, l, n, b, n))

    if (.not. all(abs(b - x) < n*epsilon(x))) error stop 'FAILED'
    print '(a)', 'PASSED'
    call dgemmc_disconnect(client)

contains

    subroutine check(error)
        integer(c_int), intent(in) :: error

        if (error == DGEMMC_OK) return
        write (error_unit, '(2a)') 'solve: ', dgemmc_message()
        stop 1, quiet=.true.
    end subroutine check
end program solve
