foreach name : ['matrix']
  test('proto-' + name,
    executable('test-proto-' + name, 'test_@0@.c'.format(name),
      dependencies: [proto_dep, support_dep]),
    env: test_env, suite: 'proto')
endforeach
