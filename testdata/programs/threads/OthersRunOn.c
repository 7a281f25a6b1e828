#include <jni.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int is_critical, is_released;

JNIEXPORT void JNICALL Java_OthersRunOn_stayCritical(JNIEnv *env, jclass class, jintArray array) {
    void *elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    is_critical = 1;
    while (!is_released) usleep(1000);
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

JNIEXPORT jboolean JNICALL Java_OthersRunOn_isCritical(JNIEnv *env, jclass class) {
    return is_critical;
}

JNIEXPORT void JNICALL Java_OthersRunOn_release(JNIEnv *env, jclass class) {
    is_released = 1;
}
