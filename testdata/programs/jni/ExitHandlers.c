#include <jni.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

static JavaVM *vm;
static pthread_t worker;
static sem_t attached, stop;

static void *work(void *unused) {
    void *env;
    (*vm)->AttachCurrentThreadAsDaemon(vm, &env, NULL);
    sem_post(&attached);
    while (sem_wait(&stop) != 0) { }
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

/* As the destructor of a static thread pool does. */
__attribute__((destructor)) static void stop_worker(void) {
    JavaVM *found;
    jsize count;
    sem_post(&stop);
    pthread_join(worker, NULL);
    JNI_GetCreatedJavaVMs(&found, 1, &count);
    printf("the worker has ended, and %d VMs are left\n", count);
}

JNIEXPORT jint JNI_OnLoad(JavaVM *loader, void *unused) {
    vm = loader;
    sem_init(&attached, 0, 0);
    sem_init(&stop, 0, 0);
    pthread_create(&worker, NULL, work, NULL);
    while (sem_wait(&attached) != 0) { }
    return JNI_VERSION_1_8;
}
