scdoc = find_program('scdoc', required: get_option('man'), native: true)
if scdoc.found()
  foreach page : ['dgemmctl.1', 'dgemmclient.3', 'dgemmd.conf.5', 'dgemmblas.7', 'dgemmd.8']
    custom_target(page,
      input: page + '.scd',
      output: page,
      command: scdoc,
      feed: true,
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man' + page.split('.')[-1])
  endforeach
endif
