sources += files('delivery.c', 'indexing.c', 'library.c', 'root.c', 'settle.c', 'view.c')
