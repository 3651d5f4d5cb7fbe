project(
  'cellsight',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.1',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DG_LOG_DOMAIN="cellsight"',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68',
  '-DCELLSIGHT_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wformat=2',
    '-Wvla',
    '-Wwrite-strings',
  ),
  language: 'c',
)

libraries = [
  dependency('glib-2.0', version: '>=2.68', include_type: 'system'),
  dependency('jansson', version: '>=2.13', include_type: 'system'),
  dependency('libmicrohttpd', version: '>=0.9.71', include_type: 'system'),
  dependency('libwebsockets', version: '>=4.0', include_type: 'system'),
  dependency('libzmq', version: '>=4.3', include_type: 'system'),
  dependency('sqlite3', version: '>=3.26', include_type: 'system'),
  dependency('threads'),
  cc.find_library('m', required: false),
]
includes = include_directories('.', 'server')

# Each folder adds its files to `sources`, and may add to `libraries`.
sources = []
subdir('schema')
subdir('server/base')
subdir('server/tools')
subdir('server/report')
subdir('server/store')
subdir('server/library')
subdir('server/capture')
subdir('server/program')
subdir('server/streamer')
subdir('server/net')
subdir('server/operations')
subdir('handlers')
if get_option('b_sanitize') == 'thread'
  subdir('tests/tsan')
endif

core = declare_dependency(
  link_with: static_library('core', sources, include_directories: includes, dependencies: libraries),
  include_directories: includes,
  dependencies: libraries,
)

subdir('server/app')
if get_option('jupyter')
  subdir('server/jupyter')
  subdir('static')
endif
subdir('tests')
