if not is_variable('dgemmclient_dep')
  subdir_done()
endif

numerics_exe = executable('test-numerics',
  'gemm.c', 'main.c', 'paths.c', 'rig.c', 'trsm.c',
  dependencies: support_dep)

foreach group : ['paths']
  test(group, numerics_exe, args: group, env: test_env, suite: 'numerics', timeout: 600)
endforeach
