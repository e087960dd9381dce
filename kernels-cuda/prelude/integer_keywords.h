// This comes last, as the prelude itself needs the word that it takes away.

// Plain `char` is signed in OpenCL C, and unsigned in CUDA on Arm.
#if '\377' > 0 || defined(__CHAR_UNSIGNED__)
#define char signed char
#endif
