runtime/world/navigation/crowd.o: runtime/world/navigation/crowd.c \
 runtime/world/navigation/crowd.h runtime/world/navigation/chart.h \
 runtime/base/array.h runtime/world/navigation/obstacle.h \
 runtime/world/map.h runtime/world/effort.h runtime/world/shape.h \
 runtime/wire/schema.h runtime/base/error.h runtime/base/buffer.h \
 runtime/wire/value.h runtime/world/vec.h runtime/base/maths.h
