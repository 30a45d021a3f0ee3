foreach name : ['check', 'compute', 'load', 'placement']
  test('cpu-' + name,
    executable('test-cpu-' + name, 'test_@0@.c'.format(name), 'views.c',
      dependencies: [cpu_dep, cmocka_dep]),
    suite: 'unit')
endforeach
