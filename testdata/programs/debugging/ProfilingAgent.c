#include <jvmti.h>
#include <stdio.h>
#include <string.h>

#define CALL(function, ...) (*tool)->function(tool, __VA_ARGS__)

enum { SAMPLES, COPIES, COMPILED, LISTED, MOUNTS, UNMOUNTS };

static jvmtiEnv *tool;
static _Atomic int counters[6];
static _Thread_local int is_listing;
static int has_seen_object, has_seen_modules_load;
static jniNativeInterface *usual;

static int is_class(jclass class, const char *wanted) {
    char *signature;
    if (CALL(GetClassSignature, class, &signature, NULL)) return 0;
    int is_equal = strcmp(signature, wanted) == 0;
    CALL(Deallocate, (unsigned char *) signature);
    return is_equal;
}

static int is_method(jmethodID method, const char *wanted) {
    char *name;
    if (CALL(GetMethodName, method, &name, NULL, NULL)) return 0;
    int is_equal = strcmp(name, wanted) == 0;
    CALL(Deallocate, (unsigned char *) name);
    return is_equal;
}

static void on_class_file(jvmtiEnv *env, JNIEnv *jni, jclass old, jobject loader, const char *name, jobject domain,
                          jint length, const unsigned char *bytes, jint *new_length, unsigned char **new_bytes) {
    has_seen_object |= name && strcmp(name, "java/lang/Object") == 0;
    has_seen_modules_load |= name && strcmp(name, "jdk/internal/module/ModuleBootstrap") == 0;
}

static void on_start(jvmtiEnv *env, JNIEnv *jni) {
    printf("started; has seen Object %d, the modules %d\n", has_seen_object, has_seen_modules_load);
}

static jint other_function(JNIEnv *jni, jclass class) { return 2; }

static void on_bind(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method, void *address, void **new_address) {
    if (is_method(method, "rebound")) *new_address = other_function;
}

static void on_sample(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object, jclass class, jlong size) {
    jmethodID method;
    jlocation location;
    if (!is_class(class, "LProfilingAgent$Sampled;")) return;
    CALL(GetFrameLocation, thread, 0, &method, &location);
    counters[SAMPLES] += is_method(method, "allocateOne") || is_method(method, "allocate");
    // Under stress this collects.
    for (int index = 0; index < 100; index++) (*jni)->DeleteLocalRef(jni, (*jni)->NewIntArray(jni, 1));
}

static void on_made(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object, jclass class, jlong size) {
    counters[COPIES] += is_class(class, "LProfilingAgent$Copied;");
}

static void on_code(jvmtiEnv *env, jmethodID method, jint size, const void *address, jint map_length,
                    const jvmtiAddrLocationMap *map, const void *info) {
    if (size > 0 && address && (is_method(method, "hot") || is_method(method, "child"))) counters[is_listing ? LISTED : COMPILED]++;
}

static void on_exhausted(jvmtiEnv *env, JNIEnv *jni, jint flags, const void *reserved, const char *description) {
    printf("exhausted %d: %s\n", flags, description);
}

static void on_write(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method, jlocation location, jclass class,
                     jobject object, jfieldID field, char type, jvalue value) {
    printf("the native method writes %c %d: %d\n", type, value.i, is_method(method, "interceptAndWatch"));
}

static void on_mount(jvmtiEnv *env, ...) { counters[MOUNTS]++; }

static void on_unmount(jvmtiEnv *env, ...) { counters[UNMOUNTS]++; }

static jint other_version(JNIEnv *jni) { return -usual->GetVersion(jni); }

JNIEXPORT jint Java_ProfilingAgent_rebound(JNIEnv *jni, jclass class) { return 1; }

JNIEXPORT jint Java_ProfilingAgent_answer(JNIEnv *jni, jclass class) { return 42; }

JNIEXPORT jint Java_ProfilingAgent_count(JNIEnv *jni, jclass class, jint counter) { return counters[counter]; }

JNIEXPORT void Java_ProfilingAgent_sample(JNIEnv *jni, jclass class, jint interval) {
    CALL(SetHeapSamplingInterval, interval);
    CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, NULL);
}

JNIEXPORT void Java_ProfilingAgent_listCode(JNIEnv *jni, jclass class) {
    is_listing = 1;
    CALL(GenerateEvents, JVMTI_EVENT_COMPILED_METHOD_LOAD);
    is_listing = 0;
}

JNIEXPORT void Java_ProfilingAgent_interceptAndWatch(JNIEnv *jni, jclass class) {
    jniNativeInterface *changed;
    CALL(GetJNIFunctionTable, &usual);
    CALL(GetJNIFunctionTable, &changed);
    changed->GetVersion = other_version;
    CALL(SetJNIFunctionTable, changed);
    printf("intercepted: %d\n", (*jni)->GetVersion(jni) < 0);
    CALL(SetJNIFunctionTable, usual);

    jfieldID field = (*jni)->GetStaticFieldID(jni, class, "watched", "I");
    CALL(SetFieldModificationWatch, class, field);
    (*jni)->SetStaticIntField(jni, class, field, 7);
    CALL(ClearFieldModificationWatch, class, field);
}

JNIEXPORT jint Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    setbuf(stdout, NULL);
    (*vm)->GetEnv(vm, (void **) &tool, JVMTI_VERSION_11);
    jvmtiCapabilities all;
    CALL(GetPotentialCapabilities, &all);
    printf("capabilities: %d\n", CALL(AddCapabilities, &all));
    CALL(SetNativeMethodPrefix, "wrapped_");
    jvmtiEventCallbacks callbacks = {
        .VMStart = on_start, .ClassFileLoadHook = on_class_file, .NativeMethodBind = on_bind, .SampledObjectAlloc = on_sample,
        .VMObjectAlloc = on_made, .CompiledMethodLoad = on_code, .ResourceExhausted = on_exhausted, .FieldModification = on_write};
    CALL(SetEventCallbacks, &callbacks, sizeof callbacks);
    jvmtiEvent events[] = {JVMTI_EVENT_VM_START, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, JVMTI_EVENT_NATIVE_METHOD_BIND,
                           JVMTI_EVENT_VM_OBJECT_ALLOC, JVMTI_EVENT_COMPILED_METHOD_LOAD, JVMTI_EVENT_RESOURCE_EXHAUSTED,
                           JVMTI_EVENT_FIELD_MODIFICATION};
    for (int index = 0; index < 7; index++) CALL(SetEventNotificationMode, JVMTI_ENABLE, events[index], NULL);

    jint count;
    jvmtiExtensionEventInfo *extensions;
    CALL(GetExtensionEvents, &count, &extensions);
    for (jvmtiExtensionEventInfo *it = extensions; it < extensions + count; it++) {
        if (!strstr(it->id, "VirtualThread")) continue;
        CALL(SetExtensionEventCallback, it->extension_event_index, strstr(it->id, "Unmount") ? on_unmount : on_mount);
        CALL(SetEventNotificationMode, JVMTI_ENABLE, it->extension_event_index, NULL);
    }
    return 0;
}
