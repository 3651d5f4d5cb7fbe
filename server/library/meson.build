sources += files('delivery.c', 'indexing.c', 'library.c', 'root.c', 'view.c')
