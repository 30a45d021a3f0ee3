# Without -Dfuzz the targets are only compiled, so that warnings and the linter still see them.
fuzz_move = files('move.c')

executable('fuzz-seeds', 'seeds.c', fuzz_move, dependencies: proto_dep)

foreach name, sources : {'decoder': ['decoder.c'], 'sequence': ['sequence.c', fuzz_move]}
  build_target('fuzz-' + name, sources,
    target_type: get_option('fuzz') ? 'executable' : 'static_library',
    link_args: get_option('fuzz') ? '-fsanitize=fuzzer' : [],
    dependencies: server_dep)
endforeach
