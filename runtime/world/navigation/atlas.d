runtime/world/navigation/atlas.o: runtime/world/navigation/atlas.c \
 runtime/world/navigation/atlas.h runtime/base/table.h \
 runtime/world/navigation/flow.h runtime/world/navigation/chart.h \
 runtime/base/array.h runtime/world/navigation/obstacle.h \
 runtime/world/map.h runtime/world/effort.h runtime/world/shape.h \
 runtime/wire/schema.h runtime/base/error.h runtime/base/buffer.h \
 runtime/wire/value.h runtime/world/vec.h runtime/base/maths.h \
 runtime/world/world.h runtime/include/moontick_limits.h \
 runtime/world/mover.h runtime/world/internal.h runtime/world/grid.h \
 runtime/world/query.h
