test('sched-rooms', find_program('rooms.sh'),
  args: [meson.project_source_root(), sched_lib, meson.get_compiler('c').cmd_array()],
  suite: ['sched', 'plain'])
