#include <jni.h>
#include <pthread.h>
#include <stdio.h>

#define J (*env)
#define NATIVE(type, name, ...) JNIEXPORT type Java_JniThreads_##name(JNIEnv *env, jclass self, ##__VA_ARGS__)

static JavaVM *vm;

JNIEXPORT jint JNI_OnLoad(JavaVM *loading, void *reserved) {
    JNIEnv *env;
    vm = loading;
    (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
    jclass plugin = J->FindClass(env, "JniThreads$Plugin");
    J->SetStaticBooleanField(env, plugin, J->GetStaticFieldID(env, plugin, "greeted", "Z"), JNI_TRUE);
    return JNI_VERSION_10;
}

JNIEXPORT void JNI_OnUnload(JavaVM *unloading, void *reserved) {
    JNIEnv *env;
    (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
    jclass system = J->FindClass(env, "java/lang/System");
    jmethodID set = J->GetStaticMethodID(env, system, "setProperty", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;");
    J->CallStaticObjectMethod(env, system, set, J->NewStringUTF(env, "unloaded"), J->NewStringUTF(env, "yes"));
}

NATIVE(jstring, inThisThread) {
    JavaVM *own, *created;
    void *same, *unused;
    jsize count;
    J->GetJavaVM(env, &own);
    JNI_GetCreatedJavaVMs(&created, 1, &count);
    jint attached = (*vm)->AttachCurrentThread(vm, &same, NULL);
    char out[64];
    sprintf(out, "%d %d %d %d %d %d %d %d", own == vm, created == vm, count, attached, same == env,
            (*vm)->GetEnv(vm, &unused, 0x10003), (*vm)->DetachCurrentThread(vm), J->GetVersion(env) >= JNI_VERSION_10);
    return J->NewStringUTF(env, out);
}

struct job {
    JavaVMAttachArgs args;
    jboolean daemon, detach_late;
    jint before, attached, detached, after;
};

static void detach(void *pointer) {
    struct job *job = pointer;
    void *env;
    job->detached = (*vm)->DetachCurrentThread(vm);
    job->after = (*vm)->GetEnv(vm, &env, JNI_VERSION_1_8);
}

static void *work(void *pointer) {
    struct job *job = pointer;
    JNIEnv *env;
    job->before = (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
    job->attached = (job->daemon ? (*vm)->AttachCurrentThreadAsDaemon : (*vm)->AttachCurrentThread)(vm, (void **) &env, &job->args);
    jclass type = J->FindClass(env, "JniThreads");
    J->MonitorEnter(env, J->GetStaticObjectField(env, type, J->GetStaticFieldID(env, type, "LOCK", "Ljava/lang/Object;")));
    J->CallStaticVoidMethod(env, type, J->GetStaticMethodID(env, type, "visit", "(Z)V"), job->daemon || job->detach_late);
    if (job->detach_late) {
        pthread_key_t key;
        pthread_key_create(&key, detach);
        pthread_setspecific(key, job);
    } else {
        detach(job);
    }
    return NULL;
}

NATIVE(jstring, inNewThread, jstring name, jobject group, jboolean daemon, jboolean detach_late) {
    char *text = name ? (char *) J->GetStringUTFChars(env, name, NULL) : NULL;
    struct job job = {{JNI_VERSION_1_8, text, J->NewGlobalRef(env, group)}, daemon, detach_late};
    pthread_t thread;
    pthread_create(&thread, NULL, work, &job);
    pthread_join(thread, NULL);
    char out[64];
    sprintf(out, "%d %d %d %d", job.before, job.attached, job.detached, job.after);
    return J->NewStringUTF(env, out);
}
