// An agent that looks for the running VM through the libjvm.so that its option names, as some native libraries do.
// It also tries to attach before the boot, and to detach the VM's own main thread.
#include <dlfcn.h>
#include <jvmti.h>
#include <stdio.h>

static void on_init(jvmtiEnv *tools, JNIEnv *env, jthread thread) {
    JavaVM *vm;
    (*env)->GetJavaVM(env, &vm);
    printf("detached %d\n", (*vm)->DetachCurrentThread(vm));
    fflush(stdout);
}

JNIEXPORT jint Agent_OnLoad(JavaVM *running, char *path, void *reserved) {
    void *library = dlopen(path, RTLD_NOW);
    jint (*create)(JavaVM **, JNIEnv **, JavaVMInitArgs *) = dlsym(library, "JNI_CreateJavaVM");
    jint (*list)(JavaVM **, jsize, jsize *) = dlsym(library, "JNI_GetCreatedJavaVMs");
    JavaVM *vm = NULL;
    jsize found;
    list(&vm, 1, &found);
    jint again = create(&(JavaVM *) {0}, &(JNIEnv *) {0}, &(JavaVMInitArgs) {JNI_VERSION_10});
    printf("found %d, the running one %d, again %d\n", found, vm == running, again);
    printf("attached %d\n", (*running)->AttachCurrentThread(running, &(void *) {0}, NULL));
    jvmtiEnv *tools;
    (*running)->GetEnv(running, (void **) &tools, JVMTI_VERSION_1_2);
    (*tools)->SetEventCallbacks(tools, &(jvmtiEventCallbacks) {.VMInit = on_init}, sizeof(jvmtiEventCallbacks));
    return (*tools)->SetEventNotificationMode(tools, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
}
