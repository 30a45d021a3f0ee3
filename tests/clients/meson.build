# The drop-in comes first, so that it is the one that the loader finds.
caller_exe = executable('caller', 'caller.c',
  link_with: dgemmblas_lib,
  link_args: '-Wl,--no-as-needed',
  dependencies: [support_dep, openblas_dep])

clients_programs = [
  dgemmd_exe, dgemmctl_exe, dgemmblas_lib, caller_exe,
  executable('plain-caller', objects: caller_exe.extract_objects('caller.c'),
    dependencies: [support_dep, openblas_dep]),
  executable('unruly', 'unruly.c',
    link_with: dgemmblas_lib,
    link_args: '-Wl,--no-as-needed',
    dependencies: [support_dep, openblas_dep]),
  executable('host', 'host.c', link_with: dgemmblas_lib, dependencies: dependency('dl')),
]

foreach bits : ['32', '64']
  integer = '-DINTEGER=int@0@_t'.format(bits)
  clients_programs += shared_module('plugin' + bits, 'plugin.c',
    name_prefix: '',
    c_args: integer,
    link_with: shared_library('toyblas' + bits, 'toy_blas.c', c_args: integer))
endforeach

clients_common = static_library('clients-common', 'common.c',
  c_args: [
    '-DCLIENTS_BUILD="@0@"'.format(meson.current_build_dir()),
    '-DCLIENTS_SOURCE="@0@"'.format(meson.current_source_dir()),
  ],
  dependencies: support_dep)

foreach name, suites : {
  'dropin': ['dropin'],
  'faults': ['dropin'],
  'process': ['dropin'],
  'run': ['dropin'],
  'outside': ['outside', 'plain'],
}
  test(name,
    executable('test_' + name, 'test_@0@.c'.format(name),
      link_with: clients_common,
      dependencies: support_dep),
    depends: clients_programs, env: test_env, suite: suites, timeout: 600,
    priority: name == 'outside' ? 1 : 0) # the longest starts first
endforeach

test('policy',
  executable('test_policy', 'test_policy.c',
    objects: dgemmblas_lib.extract_objects('call.c', 'policy.c'),
    dependencies: support_dep),
  env: test_env, suite: 'dropin')
