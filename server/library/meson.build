sources += files('delivery.c', 'indexing.c', 'library.c', 'retry.c', 'root.c', 'settle.c', 'view.c')
