! Calls everything in the Fortran module, with arguments that differ so that a swap would show.
program module
    use, intrinsic :: iso_c_binding
    use dgemmclient
    implicit none

    integer(c_int64_t), parameter :: m = 40, n = 50, k = 30
    real(c_double), parameter :: forever = -1
    real(c_double), pointer, contiguous :: a(:, :), b(:, :), c(:, :)
    type(c_ptr) :: client

    call check_errors()
    call expect(dgemmc_connect_within(client, 60.0_c_double) == DGEMMC_OK, 'connect')
    call expect(dgemmc_alloc_matrix(client, huge(m), n, a) /= DGEMMC_OK, 'overflow')
    call expect(.not. associated(a), 'null on failure')
    call expect(dgemmc_alloc_matrix(client, m + 1, m, a) == DGEMMC_OK, 'a')
    call expect(dgemmc_alloc_matrix(client, k + 2, n, b, DGEMMC_ALLOC_HUGE) == DGEMMC_OK, 'b')
    call expect(dgemmc_alloc_matrix(client, m + 3, n, c) == DGEMMC_OK, 'c')
    call check_blocking()
    call check_chain()
    call check_cancel()
    call check_command()
    call expect(dgemmc_free(client, c_loc(a)) == DGEMMC_OK, 'free')
    call dgemmc_disconnect(client)
    print '(a)', 'PASSED'

contains

    subroutine expect(truth, what)
        logical, intent(in) :: truth
        character(*), intent(in) :: what

        if (.not. truth) error stop what//': '//dgemmc_message()
    end subroutine expect

    subroutine check_errors()
        type(dgemmc_options) :: options
        type(dgemmc_outcome) :: outcome
        character(40) :: padded = 'absent.sock'

        call expect(options%size == c_sizeof(options), 'size of options')
        call expect(outcome%size == c_sizeof(outcome), 'size of outcome')
        call expect(dgemmc_connect(client, padded) == DGEMMC_NO_DAEMON, 'no daemon')
        call expect(index(dgemmc_message(), 'absent.sock') > 0, 'message')
        call expect(index(dgemmc_message(), 'absent.sock  ') == 0, 'trailing blanks')
        call expect(dgemmc_strerror(DGEMMC_LIMIT) /= dgemmc_strerror(DGEMMC_OK), 'strerror')
    end subroutine check_errors

    subroutine check_blocking()
        real(c_double) :: own(m, n)
        type(dgemmc_outcome), target, volatile :: outcome
        type(dgemmc_options) :: options

        a = 1
        b = 2
        own = 5
        options%outcome = c_loc(outcome)
        options%flags = DGEMMC_VERIFIED
        call expect(dgemmc_dgemm(client, DGEMMC_COL_MAJOR, DGEMMC_NO_TRANS, DGEMMC_NO_TRANS, &
                                 m, n, k, 3.0_c_double, a, m + 1, b, k + 2, 7.0_c_double, own, m, &
                                 options) == DGEMMC_OK, 'dgemm')
        call expect(all(own == 215), 'product')
        call expect(outcome%done == n .and. outcome%verdict == DGEMMC_PASSED, 'outcome')
    end subroutine check_blocking

    integer(c_int) function submit_product(options, job)
        type(dgemmc_options), intent(in) :: options
        type(c_ptr), intent(out) :: job

        submit_product = dgemmc_dgemm_submit(client, DGEMMC_COL_MAJOR, DGEMMC_NO_TRANS, &
                                             DGEMMC_NO_TRANS, m, n, k, 1.0_c_double, a, m + 1, &
                                             b, k + 2, 0.0_c_double, c, m + 3, options, job)
    end function submit_product

    ! C = A B behind a gate, then a solve with the lower triangle of ones, which leaves one row.
    subroutine check_chain()
        type(c_ptr), target :: first(1)
        type(c_ptr) :: second, hold
        type(dgemmc_outcome) :: outcome
        integer(c_int) :: fd

        call expect(dgemmc_hold(client, DGEMMC_COL_MAJOR, m, k, a, m + 1, hold) == DGEMMC_OK, 'hold')
        call expect(submit_product(dgemmc_options(flags=ior(DGEMMC_GATED, DGEMMC_PROGRESS)), &
                                   first(1)) == DGEMMC_OK, 'dgemm_submit')
        call expect(dgemmc_job_test(first(1)) == 0, 'gated')
        call expect(dgemmc_job_fd(first(1), fd) == DGEMMC_OK, 'job_fd')
        call expect(fd > 2, 'descriptor')
        call expect(dgemmc_job_wait(first(1), 0.0_c_double) == DGEMMC_TIMEOUT, 'timeout')
        call expect(dgemmc_job_ready(first(1), n) == DGEMMC_OK, 'ready')
        call expect(dgemmc_job_wait_columns(first(1), n, forever) == DGEMMC_OK, 'wait_columns')
        call expect(all(c(:m, :) == 60), 'gated product')
        call expect(dgemmc_hold_fetch(hold) == DGEMMC_OK, 'fetch')
        call expect(dgemmc_hold_release(hold) == DGEMMC_OK, 'release')
        call expect(dgemmc_dtrsm_submit(client, DGEMMC_COL_MAJOR, DGEMMC_LEFT, DGEMMC_LOWER, &
                                        DGEMMC_NO_TRANS, DGEMMC_UNIT, m, n, 2.0_c_double, a, m + 1, &
                                        c, m + 3, dgemmc_options(after=c_loc(first), after_count=1), &
                                        second) == DGEMMC_OK, 'dtrsm_submit')
        call expect(dgemmc_job_wait(second, forever) == DGEMMC_OK, 'wait')
        call expect(all(c(1, :) == 120) .and. all(c(2:, :) == 0), 'solution')
        call dgemmc_job_outcome(second, outcome)
        call expect(outcome%done == n, 'job_outcome')
        call dgemmc_job_free(first(1))
        call dgemmc_job_free(second)
    end subroutine check_chain

    subroutine check_cancel()
        type(c_ptr) :: job

        call expect(submit_product(dgemmc_options(flags=DGEMMC_GATED), job) == DGEMMC_OK, 'submit')
        call expect(dgemmc_job_cancel(job) == DGEMMC_OK, 'cancel')
        call expect(dgemmc_job_wait(job, forever) == DGEMMC_CANCELLED, 'cancelled')
        call dgemmc_job_free(job)
    end subroutine check_cancel

    subroutine check_command()
        character(:), allocatable :: answer

        call expect(dgemmc_command(client, [character(9) :: 'device', '0', 'enable'], answer) &
                    == DGEMMC_OK, 'command')
        call expect(index(answer, '"enabled"') > 0, 'answer')
        call expect(dgemmc_command(client, ['dance'], answer) == DGEMMC_INVALID, 'bad command')
    end subroutine check_command
end program module
