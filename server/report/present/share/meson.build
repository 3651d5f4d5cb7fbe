style = configuration_data()
style.set_quoted('SHARED_PAGE_STYLE', import('fs').read('style.css').split('*/')[1].replace('\n', ''))
configure_file(output: 'style.h', configuration: style)

sources += files(
  'censor.c',
  'drawn_flame.c',
  'drawn_timeline.c',
  'markup.c',
  'protobuf.c',
  'shared_job.c',
  'shared_page.c',
  'shown_launch.c',
  'shown_report.c',
  'shown_source.c',
  'shown_tables.c',
  'trace.c',
  'trace_packets.c',
)
