bad_candidates = shared_module('bad-candidates', 'bad_candidates.c',
  dependencies: opencl_dep.partial_dependency(compile_args: true),
  override_options: ['b_sanitize=none'])

test('tune',
  executable('test-tune', 'test_tune.c',
    c_args: '-DBAD_CANDIDATES="@0@"'.format(bad_candidates.full_path()),
    dependencies: support_dep),
  env: test_env, suite: ['tune', 'plain'], timeout: 300,
  depends: [dgemmd_exe, dgemmctl_exe, bad_candidates])
