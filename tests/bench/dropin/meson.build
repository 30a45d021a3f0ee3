overhead_exe = executable('overhead', 'overhead.c',
  dependencies: [openblas_dep, math_dep, dependency('dl')])

# Beside the programs that they run.
dropin_bench = configure_file(input: 'dropin.py', output: 'dropin.py', copy: true)
configure_file(input: 'matmul.py', output: 'matmul.py', copy: true)
