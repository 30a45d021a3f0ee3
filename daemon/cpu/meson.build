cpu_libraries = [proto_dep, openblas_dep, hwloc_dep, threads_dep, math_dep, dependency('dl')]
cpu_lib = static_library('cpu',
  'check.c', 'compute.c', 'load.c', 'openblas.c', 'placement.c', 'pool.c', 'projection.c',
  include_directories: root_include,
  dependencies: cpu_libraries)
cpu_dep = declare_dependency(link_with: cpu_lib, dependencies: [sched_dep, cpu_libraries])
