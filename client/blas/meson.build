# Whatever a preloaded library depends on displaces a plugin's own copy. So the client library and
# msgpack are linked in and hidden, and nothing here may use libm.
#
# Its interface is BLAS's, so it has no version. It is never unloaded, since other objects point at
# its stubs. Binding its own imports at once keeps the loader's resolver off small stacks.
dgemmblas_lib = shared_library('dgemmblas',
  'arguments.c', 'batch.c', 'binding.c', 'dispatch.c', 'entry.c', 'policy.c', 'remote.c',
  'report.c', 'say.c', 'settings.c', 'spelling.c', 'stubs.S', 'width.c',
  'loader/fallback.c', 'loader/imports.c', 'loader/linked.c', 'loader/lookup.c', 'loader/object.c',
  'loader/scope.c', 'loader/unload.c',
  include_directories: root_include,
  dependencies: [
    dependency('msgpack-c', 'msgpack', static: true, include_type: 'system'),
    dgemmclient_objects_dep, dependency('dl'),
  ],
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,-z,nodelete', '-Wl,-z,now'],
  install: true)
