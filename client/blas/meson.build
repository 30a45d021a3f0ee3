# Its interface is BLAS's, so it has no version. Never unloaded: it has fork handlers, and reports
# at exit.
dgemmblas_lib = shared_library('dgemmblas',
  'call.c', 'dispatch.c', 'entry.c', 'local.c', 'policy.c', 'remote.c', 'report.c', 'say.c',
  'settings.c',
  include_directories: [root_include, include_directories('../lib')],
  dependencies: [dgemmclient_objects_dep, threads_dep, math_dep, dependency('dl')],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,-z,nodelete',
  install: true,
  install_rpath: get_option('prefix') == '/usr' ? '' : '$ORIGIN')
