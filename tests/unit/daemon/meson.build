foreach name : ['config', 'faults', 'parse', 'text']
  test('daemon-' + name,
    executable('test-daemon-' + name, 'test_@0@.c'.format(name),
      dependencies: [server_dep, support_dep]),
    env: test_env,
    suite: 'unit')
endforeach
