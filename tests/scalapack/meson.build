test('scalapack',
  executable('test_scalapack', 'test_scalapack.c',
    link_with: clients_common,
    dependencies: support_dep),
  args: meson.current_source_dir() / 'tester.sh',
  depends: [dgemmd_exe, dgemmctl_exe, dgemmblas_lib],
  env: test_env, suite: ['outside', 'plain'], timeout: 600)
