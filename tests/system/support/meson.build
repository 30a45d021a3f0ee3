support_uses = [cmocka_dep, dgemmclient_dep, jansson_dep, math_dep, threads_dep]

# The reference is the slowest part of most tests, so sanitizers stay out of it.
reference_lib = static_library('reference',
  'array.c', 'definition.c', 'grid.c', 'judgement.c', 'operation.c', 'operation_call.c',
  'reference.c', 'rng.c',
  include_directories: root_include,
  dependencies: support_uses,
  override_options: ['b_sanitize=none', 'optimization=2'])

support_lib = static_library('support',
  'dgemmd.c', 'injection.c', 'process.c', 'product.c', 'solve.c', 'status.c', 'testing.c',
  c_args: '-DBUILD_FOLDER="@0@"'.format(meson.project_build_root()),
  include_directories: root_include,
  dependencies: support_uses,
  link_whole: reference_lib)

support_dep = declare_dependency(
  link_with: support_lib,
  include_directories: root_include,
  dependencies: support_uses)

injector_lib = shared_module('injector', 'injector.c',
  include_directories: root_include,
  dependencies: [opencl_dep, threads_dep],
  override_options: ['b_sanitize=none'])

test_env = environment({
  'DGEMMD_TEST_DAEMON': meson.project_build_root() / 'daemon/dgemmd',
  'DGEMMD_TEST_CTL': meson.project_build_root() / 'client/ctl/dgemmctl',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'leaks.supp',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
  # Some tests preload a library ahead of the sanitizer's, and some ask for too much memory.
  'ASAN_OPTIONS': 'verify_asan_link_order=0:allocator_may_return_null=1',
})
