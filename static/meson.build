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
  error('Building the JupyterLab extension needs Node.js 18 or later, with npm. Install them, or leave the extension out with -Dlabextension=false.')
endif

bundle = find_program('bundle.sh')
custom_target(
  'labextension',
  command: [bundle, '@OUTPUT@', '@PRIVATE_DIR@', '@DEPFILE@'],
  output: 'cellsight',
  depfile: 'cellsight.d',
  depend_files: ['bundle.cjs', 'install.json', 'package.json', 'package-lock.json'],
  install: true,
  install_dir: labextensions,
)

meson.add_dist_script(
  'sh',
  '-c', '"$0" "$MESON_PROJECT_DIST_ROOT/static/prebuilt" "$1"',
  bundle.full_path(),
  meson.current_build_dir() / 'cellsight.p',
)
