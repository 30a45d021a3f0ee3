device_dep = declare_dependency(dependencies: sched_dep)
