python = import('python').find_installation(pure: true)

python.install_sources(
  '__init__.py',
  'asking.py',
  'contents.py',
  'daemon.py',
  'duties.py',
  'executable.py',
  'extension.py',
  'inherited.py',
  'inherited_json.py',
  'kernel_env.py',
  'launcher.py',
  'link.py',
  'mount.py',
  'provisioner.py',
  'py.typed',
  'records.py',
  'reports.py',
  'tracked.py',
  'view.py',
  'view_server.py',
  subdir: 'cellsight',
)
install_subdir(
  'kernel',
  install_dir: python.get_install_dir() / 'cellsight',
  exclude_directories: '__pycache__',
)
install_subdir(
  'agent',
  install_dir: python.get_install_dir() / 'cellsight',
  exclude_directories: '__pycache__',
)
install_subdir(
  'own',
  install_dir: python.get_install_dir() / 'cellsight',
  exclude_directories: '__pycache__',
)
install_data(
  'enable.json',
  rename: 'cellsight.json',
  install_dir: get_option('datadir') / 'etc' / 'jupyter' / 'jupyter_server_config.d',
)
