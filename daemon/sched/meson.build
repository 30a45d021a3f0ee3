sched_sources = files('matrix.c', 'task.c')
sched_dep = declare_dependency(
  link_with: static_library('sched', sched_sources,
    include_directories: root_include, dependencies: [threads_dep, math_dep]),
  include_directories: root_include,
  dependencies: [threads_dep, math_dep])
