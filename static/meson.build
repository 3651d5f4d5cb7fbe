if not get_option('labextension')
  subdir_done()
endif

labextensions = get_option('datadir') / 'share/jupyter/labextensions'

# A source distribution carries the extension ready built, so that installing it needs no Node.js.
if import('fs').is_dir('prebuilt')
  install_subdir('prebuilt', install_dir: labextensions / 'cellsight', strip_directory: true)
  subdir_done()
endif

if not (find_program('node', required: false).found() and find_program('npm', required: false).found())
  error('Building the JupyterLab extension needs Node.js 20.19 or later, with npm. Install them, or leave the extension out with -Dlabextension=false.')
endif

# The script knows what it reads, and does nothing when none of that has changed.
script = find_program('labextension.sh')
custom_target(
  'labextension',
  command: [script, '@OUTPUT@', '@PRIVATE_DIR@'],
  output: 'cellsight',
  build_always_stale: true,
  install: true,
  install_dir: labextensions,
)

meson.add_dist_script(
  'sh',
  '-c', '"$0" "$MESON_PROJECT_DIST_ROOT/static/prebuilt" "$1"',
  script.full_path(),
  meson.current_build_dir() / 'cellsight.p',
)
