// Stands between polykern and the real loader. It notes some calls on stdout, and answers some
// queries from the environment, as a driver would that is not at hand.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define NOTE(...) (printf("\ndriver: " __VA_ARGS__), puts(""), fflush(stdout))

// Answers with the variable CL_<number of the query>, if that is set.
static int answer(unsigned which, size_t room, void* out, size_t* needed) {
    char name[16];
    sprintf(name, "CL_%04X", which);
    const char* text = getenv(name);
    if (text && needed) *needed = strlen(text) + 1;
    if (text && out) strncpy(out, text, room);
    return text != NULL;
}

int clGetPlatformInfo(void* it, unsigned which, size_t room, void* out, size_t* needed) {
    return answer(which, room, out, needed) ? 0 : REAL(clGetPlatformInfo)(it, which, room, out, needed);
}

int clGetDeviceInfo(void* it, unsigned which, size_t room, void* out, size_t* needed) {
    return answer(which, room, out, needed) ? 0 : REAL(clGetDeviceInfo)(it, which, room, out, needed);
}

int clGetKernelWorkGroupInfo(void* it, void* device, unsigned which, size_t room, void* out, size_t* needed) {
    const unsigned GLOBAL_WORK_SIZE = 0x11B5;
    if (which != GLOBAL_WORK_SIZE) return REAL(clGetKernelWorkGroupInfo)(it, device, which, room, out, needed);
    memcpy(out, (size_t[]){64, 1, 1}, room);
    return 0;
}

int clWaitForEvents(unsigned count, void* events) {
    NOTE("wait");
    return REAL(clWaitForEvents)(count, events);
}

int clBuildProgram(void* it, unsigned count, void* devices, const char* options, void* a, void* b) {
    NOTE("build %s", options ? options : "");
    return REAL(clBuildProgram)(it, count, devices, options, a, b);
}

void* clCreateSubBuffer(void* it, uint64_t flags, unsigned type, size_t* region, int* status) {
    NOTE("view %zu", region[0]);
    return REAL(clCreateSubBuffer)(it, flags, type, region, status);
}

void* clCreateProgramWithSource(void* it, unsigned count, const char** texts, size_t* sizes, int* status);

void* clCreateProgramWithBuiltInKernels(void* it, unsigned count, void* devices, const char* names, int* status) {
    const char* text = "kernel void count(global int* x) { atomic_inc(x); }";
    return clCreateProgramWithSource(it, 1, &text, NULL, status);
}

static void* refuse(const char* name, int* status) {
    NOTE("%s", name);
    *status = -30;
    return NULL;
}

void* clCreateProgramWithIL(void* a, void* b, size_t c, int* status) { return refuse("core", status); }
static void* of_extension(void* a, void* b, size_t c, int* status) { return refuse("extension", status); }

void* clGetExtensionFunctionAddressForPlatform(void* it, const char* name) {
    return strcmp(name, "clCreateProgramWithILKHR") ? NULL : of_extension;
}
