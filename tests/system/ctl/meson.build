ctl_tests = {'commands': [], 'bench': [], 'doctor': doctor_node_sources}

spoiler_lib = shared_module('spoiler', 'spoiler.c',
  include_directories: '../../../client/lib',
  dependencies: dependency('dl'),
  override_options: 'b_sanitize=none')

foreach name, sources : ctl_tests
  test('ctl-' + name,
    executable('test-ctl-' + name, 'test_@0@.c'.format(name), 'ctl.c', sources,
      c_args: '-DSPOILER="@0@"'.format(spoiler_lib.full_path()),
      dependencies: [support_dep, dependency('dl')]),
    env: test_env,
    suite: 'ctl',
    timeout: 300,
    depends: [dgemmd_exe, dgemmctl_exe, spoiler_lib])
endforeach

test('ctl-completion', find_program('completion.sh'),
  args: [dgemmctl_exe, completion_file],
  suite: 'ctl')
