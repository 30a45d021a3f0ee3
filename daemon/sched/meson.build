sched_sources = files(
  'assign.c', 'bid.c', 'board.c', 'claim.c', 'cost.c', 'device_steps.c', 'dispatch.c', 'estimate.c',
  'hold.c', 'job.c', 'memory.c', 'merge.c', 'offer.c', 'opening.c', 'order.c',
  'plan.c', 'pool_steps.c', 'resident.c', 'sched.c', 'share.c', 'trace.c', 'use.c',
  'verify.c', 'worker.c')
sched_dep = declare_dependency(
  link_with: static_library('sched', sched_sources,
    include_directories: root_include, dependencies: [proto_dep, threads_dep, math_dep],
    implicit_include_directories: false), # or sched.h would hide libc's
  include_directories: root_include,
  dependencies: [proto_dep, threads_dep, math_dep])
