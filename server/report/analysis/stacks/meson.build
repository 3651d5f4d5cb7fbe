sources += files('call_tree.c', 'frame_source.c', 'stack_map.c', 'timed_stacks.c', )
