# Without MPI, the test of SUMMA is skipped.
summa = is_disabler(summa_exe) ? [] : [summa_exe]

test('examples',
  executable('test_examples', 'test_examples.c',
    c_args: [
      '-DBUILT_LU="@0@"'.format(lu_exe.full_path()),
      '-DBUILT_SUMMA="@0@"'.format(is_disabler(summa_exe) ? '' : summa_exe.full_path()),
    ],
    dependencies: support_dep),
  env: test_env, suite: 'examples', timeout: 300, depends: [dgemmd_exe, lu_exe, summa])
