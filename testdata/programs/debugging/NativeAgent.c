#include <jvmti.h>
#include <stdio.h>
#include <string.h>

static jvmtiEnv *tool;
static int prepared, freed, collections;

#define CALL(function, ...) (*tool)->function(tool, __VA_ARGS__)
#define SHOW(function, ...) show(#function, CALL(function, __VA_ARGS__))

static void show(const char *function, jvmtiError error) {
    char *name;
    CALL(GetErrorName, error, &name);
    printf("%s: %s\n", function, name);
    CALL(Deallocate, (unsigned char *) name);
}

static void on_init(jvmtiEnv *env, JNIEnv *jni, jthread thread) {
    jvmtiThreadInfo info;
    CALL(GetThreadInfo, thread, &info);
    printf("initialized on %s\n", info.name);
}

static void on_death(jvmtiEnv *env, JNIEnv *jni) {
    printf("dying; prepared %d, freed %d, has collected %d\n", prepared, freed, collections > 0);
}

static void on_class_file(jvmtiEnv *env, JNIEnv *jni, jclass old, jobject loader, const char *name, jobject domain,
                          jint length, const unsigned char *bytes, jint *new_length, unsigned char **new_bytes) {
    if (!name || strcmp(name, "NativeAgent$Word") != 0) return;
    CALL(Allocate, length, new_bytes);
    memcpy(*new_bytes, bytes, *new_length = length);
    for (int at = 0; at + 4 <= length; at++) {
        if (memcmp(bytes + at, "cold", 4) == 0) memcpy(*new_bytes + at, "warm", 4);
    }
}

static void on_prepare(jvmtiEnv *env, JNIEnv *jni, jthread thread, jclass class) {
    char *signature;
    CALL(GetClassSignature, class, &signature, NULL);
    prepared += strcmp(signature, "LNativeAgent$Word;") == 0;
    CALL(Deallocate, (unsigned char *) signature);
}

static void on_free(jvmtiEnv *env, jlong tag) { freed += tag; }

static void on_collection(jvmtiEnv *env) { collections++; }

static jint count(jlong class_tag, jlong size, jlong *tag, jint length, void *total) {
    *(jlong *) total += *tag;
    return 0;
}

JNIEXPORT jint Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    setbuf(stdout, NULL);
    printf("loaded with '%s'\n", options);
    (*vm)->GetEnv(vm, (void **) &tool, JVMTI_VERSION_11);
    jint threads;
    jthread *list;
    SHOW(GetAllThreads, &threads, &list);
    jvmtiCapabilities wanted = {
        .can_tag_objects = 1, .can_generate_object_free_events = 1, .can_generate_garbage_collection_events = 1};
    SHOW(AddCapabilities, &wanted);
    jvmtiEventCallbacks callbacks = {
        .VMInit = on_init, .VMDeath = on_death, .ClassFileLoadHook = on_class_file, .ClassPrepare = on_prepare,
        .ObjectFree = on_free, .GarbageCollectionFinish = on_collection};
    CALL(SetEventCallbacks, &callbacks, sizeof callbacks);
    jvmtiEvent events[] = {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK,
                           JVMTI_EVENT_CLASS_PREPARE, JVMTI_EVENT_OBJECT_FREE, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH};
    for (int index = 0; index < 6; index++) CALL(SetEventNotificationMode, JVMTI_ENABLE, events[index], NULL);
    SHOW(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, NULL);
    return 0;
}

JNIEXPORT jint Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    jvmtiEnv *late;
    (*vm)->GetEnv(vm, (void **) &late, JVMTI_VERSION_11);
    printf("attached with '%s'\n", options);
    show("a late debugger", (*late)->AddCapabilities(late, &(jvmtiCapabilities) {.can_generate_breakpoint_events = 1}));
    return 0;
}

JNIEXPORT void Agent_OnUnload(JavaVM *vm) { printf("unloaded\n"); }

JNIEXPORT void Java_NativeAgent_tag(JNIEnv *jni, jclass class, jobject object, jlong tag) { CALL(SetTag, object, tag); }

JNIEXPORT void Java_NativeAgent_inspect(JNIEnv *jni, jclass class) {
    (*tool)->ForceGarbageCollection(tool);
    jlong total = 0;
    CALL(IterateThroughHeap, JVMTI_HEAP_FILTER_UNTAGGED, NULL, &(jvmtiHeapCallbacks) {count}, &total);
    printf("live tags %d\n", (int) total);
    jvmtiFrameInfo frames[4];
    jint depth;
    CALL(GetStackTrace, NULL, 0, 4, frames, &depth);
    for (int index = 0; index < depth; index++) {
        char *name;
        CALL(GetMethodName, frames[index].method, &name, NULL, NULL);
        printf("in %s, native %d\n", name, frames[index].location < 0);
    }
    SHOW(SetBreakpoint, frames[1].method, 0);
    SHOW(GetClassStatus, NULL, &depth);
    SHOW(GetFrameCount, class, &depth);
}
