unit_tests += {
  'nsys_cell_text': files('test_cell_text.c'),
  'nsys_cells': files('test_cells.c', 'sample_index.c'),
  'nsys_damage': files('test_damage.c', 'sample_index.c', 'every_query.c'),
  'nsys_facts': files('test_facts.c', 'sample_index.c'),
  'nsys_packing': files('test_packing.c', 'sample_index.c'),
}
