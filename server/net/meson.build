sources += files('events.c', 'http.c', 'producer.c', 'request.c', 'router.c')
