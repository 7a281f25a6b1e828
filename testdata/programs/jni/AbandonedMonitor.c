#include <jni.h>

JNIEXPORT void Java_AbandonedMonitor_enter(JNIEnv *env, jclass class, jobject monitor) { (*env)->MonitorEnter(env, monitor); }
