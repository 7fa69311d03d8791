#include "guarded.h"
#include "guarded.h"
#define NAME <once.h>
#include NAME
#include <once.h>
#include "./once.h"
#if __has_include("once.h") && __has_include(NAME) && !__has_include(<absent/file.h>)
found __INCLUDE_LEVEL__
#endif
#undef GUARDED
#include "guarded.h"
