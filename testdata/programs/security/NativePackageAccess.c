#include <jni.h>

static jboolean found;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
    JNIEnv *env;
    (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
    found = (*env)->FindClass(env, "sun/misc/Signal") != NULL;
    (*env)->ExceptionClear(env);
    return JNI_VERSION_1_8;
}

JNIEXPORT jboolean JNICALL Java_NativePackageAccess_foundOnLoad(JNIEnv *env, jclass type) { return found; }

JNIEXPORT jclass JNICALL Java_NativePackageAccess_find(JNIEnv *env, jclass type) {
    return (*env)->FindClass(env, "sun/misc/Signal");
}
