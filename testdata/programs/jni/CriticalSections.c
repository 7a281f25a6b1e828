#include <jni.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int holders, released;

/* Writes one element before, and one after, waiting for `release`. */
JNIEXPORT void JNICALL Java_CriticalSections_hold(JNIEnv *env, jclass class, jbyteArray array, jint index) {
    volatile jbyte *bytes = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    bytes[index] = 1;
    holders++;
    while (!released) usleep(1000);
    bytes[index + 1] = 2;
    (*env)->ReleasePrimitiveArrayCritical(env, array, (void *) bytes, 0);
    holders--;
}

JNIEXPORT jint JNICALL Java_CriticalSections_holders(JNIEnv *env, jclass class) { return holders; }

JNIEXPORT void JNICALL Java_CriticalSections_release(JNIEnv *env, jclass class, jboolean value) { released = value; }

/* Two sections on one array show the same elements. */
JNIEXPORT void JNICALL Java_CriticalSections_accumulate(JNIEnv *env, jclass class, jintArray from, jintArray to) {
    jsize length = (*env)->GetArrayLength(env, from);
    jint *source = (*env)->GetPrimitiveArrayCritical(env, from, NULL);
    jint *target = (*env)->GetPrimitiveArrayCritical(env, to, NULL);
    for (int i = 1; i < length; i++) target[i] += source[i - 1];
    (*env)->ReleasePrimitiveArrayCritical(env, to, target, 0);
    (*env)->ReleasePrimitiveArrayCritical(env, from, source, JNI_ABORT);
}
