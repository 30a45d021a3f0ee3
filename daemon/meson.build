config_directory = get_option('prefix') / get_option('sysconfdir') / 'dgemmd'
config_file = config_directory / 'dgemmd.conf'

config_dep = declare_dependency(
  include_directories: root_include,
  dependencies: inih_dep,
  link_with: static_library('config',
    'arguments.c', 'config.c', 'config_file.c', 'config_types.c', 'log.c', 'text.c', 'value.c',
    c_args: '-DDGEMMD_CONFIG_FILE="@0@"'.format(config_file),
    implicit_include_directories: false,
    include_directories: root_include,
    dependencies: inih_dep))
