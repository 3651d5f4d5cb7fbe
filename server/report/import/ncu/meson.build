sources += files(
  'details_page.c',
  'flop_rates.c',
  'job_ncu.c',
  'page_text.c',
  'raw_page.c',
  'rows.c',
  'source_page.c',
)
