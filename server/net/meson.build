sources += files('events.c', 'http.c', 'request.c', 'router.c')
