foreach name : ['call', 'message', 'transport']
  test('proto-' + name,
    executable('test-proto-' + name, 'test_@0@.c'.format(name),
      dependencies: [proto_dep, cmocka_dep]),
    suite: 'unit')
endforeach

test('client-cut',
  executable('test-client-cut', 'test_cut.c',
    objects: dgemmclient_lib.extract_objects('cut.c'),
    include_directories: root_include,
    dependencies: [msgpack_dep, cmocka_dep]),
  suite: 'unit')
