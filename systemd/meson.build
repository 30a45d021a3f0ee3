sample_config = files('dgemmd.conf')
meson.add_install_script('install-config.sh', sample_config, config_file)

# Under the prefix, so that any prefix works; systemd looks in /usr and /usr/local.
if systemd_dep.found()
  unit_directory = 'lib/systemd/system'
  service_template = files('dgemmd.service.in')
  configure_file(input: service_template, output: 'dgemmd.service',
    configuration: {
      'BINDIR': get_option('prefix') / get_option('bindir'),
      'CONFIG_FILE': config_file,
    },
    install_dir: unit_directory)
  install_data('dgemmd.socket', install_dir: unit_directory)
  install_data('dgemmd.sysusers', rename: 'dgemmd.conf', install_dir: 'lib/sysusers.d')
endif
