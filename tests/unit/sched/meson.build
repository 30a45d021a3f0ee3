foreach name, helpers : {
  'queues': 'simulation.c', 'simulated': 'simulation.c', 'threads': 'stand_in.c'}
  test('sched-' + name,
    executable('test-sched-' + name, 'test_@0@.c'.format(name), helpers,
      dependencies: [sched_dep, support_dep]),
    env: test_env, suite: name == 'threads' ? ['sched', 'threads'] : 'sched', timeout: 300)
endforeach
executable('record', 'record.c', 'simulation.c', dependencies: [sched_dep, support_dep])
