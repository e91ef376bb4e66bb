# Only the include paths: the package's feature macros would narrow _GNU_SOURCE.
ATTRIB_CFLAGS += $(filter-out -D%,$(call package_cflags,ncursesw))
ATTRIB_LIBS += $(call package_libs,ncursesw)
