#include <jni.h>

JNIEXPORT jint JNICALL Java_NativePrefixes_once(JNIEnv *env, jclass type) { return 1; }
JNIEXPORT jint JNICALL Java_NativePrefixes_twice(JNIEnv *env, jclass type) { return 2; }
JNIEXPORT jint JNICALL Java_NativePrefixes_unwrapped(JNIEnv *env, jclass type) { return 3; }

static jint JNICALL four(JNIEnv *env, jclass type) { return 4; }

JNIEXPORT jint JNICALL Java_NativePrefixes_register(JNIEnv *env, jclass type) {
    JNINativeMethod method = {"registered", "()I", (void *) four};
    return (*env)->RegisterNatives(env, type, &method, 1);
}
