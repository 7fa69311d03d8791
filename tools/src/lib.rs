//! Internal. What the three command lines share: arguments, files and exit status.
