// A header.
#ifndef GUARDED
#define GUARDED
guarded __FILE_NAME__ __LINE__ __INCLUDE_LEVEL__
#endif
