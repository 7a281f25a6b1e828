#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Preloaded, this shows a process files in its working folder in place of those of its control group. */
static const char *redirect(const char *path) {
    const char *volatile given = path;
    const char *shown[] = {"/sys/fs/cgroup", "/proc/self/cgroup", "/proc/self/mountinfo", "/proc/cgroups"};
    for (int i = 0; given && i < 4; i++)
        if (!strncmp(path, shown[i], strlen(shown[i]))) return path + 1;
    return path;
}

#define REAL(function) ((__typeof__(function) *) dlsym(RTLD_NEXT, #function))

FILE *fopen(const char *path, const char *mode) { return REAL(fopen)(redirect(path), mode); }
FILE *fopen64(const char *path, const char *mode) { return REAL(fopen64)(redirect(path), mode); }
int open64(const char *path, int flags, int mode) { return REAL(open64)(redirect(path), flags, mode); }
int statx(int folder, const char *path, int flags, unsigned mask, struct statx *result) {
    return REAL(statx)(folder, redirect(path), flags, mask, result);
}
int statfs(const char *path, struct statfs *result) {
    int status = REAL(statfs)(redirect(path), result);
    if (!strcmp(path, "/sys/fs/cgroup")) result->f_type = 0x63677270;
    return status;
}
int statfs64(const char *path, struct statfs64 *result) { return statfs(path, (struct statfs *) result); }

/* It also gives the process as many processors as the file "affinity" has bytes. */
int sched_getaffinity(pid_t process, size_t size, cpu_set_t *set) {
    struct stat file;
    if (stat("affinity", &file) != 0) return REAL(sched_getaffinity)(process, size, set);
    CPU_ZERO_S(size, set);
    for (int i = 0; i < file.st_size; i++) CPU_SET_S(i, size, set);
    return 0;
}
