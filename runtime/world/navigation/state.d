runtime/world/navigation/state.o: runtime/world/navigation/state.c \
 runtime/world/navigation/state.h runtime/world/internal.h \
 runtime/world/grid.h runtime/base/array.h runtime/world/effort.h \
 runtime/world/shape.h runtime/wire/schema.h runtime/base/error.h \
 runtime/base/buffer.h runtime/wire/value.h runtime/world/vec.h \
 runtime/base/maths.h runtime/world/query.h runtime/world/world.h \
 runtime/include/moontick_limits.h runtime/world/mover.h \
 runtime/world/map.h runtime/world/navigation/atlas.h \
 runtime/base/table.h runtime/world/navigation/flow.h \
 runtime/world/navigation/chart.h runtime/world/navigation/obstacle.h \
 runtime/world/navigation/crowd.h runtime/world/navigation/navigation.h
