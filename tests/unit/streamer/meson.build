unit_tests += {
  'streamer_archive': files('test_archive.c'),
  'streamer_engine': files('test_engine.c'),
  'streamer_blueprint': files('test_blueprint.c'),
  'streamer_ports': files('test_ports.c'),
}
