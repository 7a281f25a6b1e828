#include <jni.h>

/* Makes good calls of each form, and then the mistake of this number. */
JNIEXPORT jdouble Java_CheckedCalls_misuse(JNIEnv *env, jobject self, jint mistake) {
    jclass class = (*env)->GetObjectClass(env, self);
    jfieldID field = (*env)->GetFieldID(env, class, "factor", "F");
    jmethodID scale = (*env)->GetMethodID(env, class, "scale", "(ID)D");
    jstring text = (*env)->NewStringUTF(env, "text");
    jint element;
    (*env)->SetFloatField(env, self, field, (*env)->GetFloatField(env, self, field) + 0.5f);
    jdouble sum = (*env)->CallDoubleMethod(env, self, scale, 1, 2.0);
    if ((*env)->ExceptionCheck(env)) return 0;
    sum += (*env)->CallNonvirtualDoubleMethod(env, self, class, scale, 3, 4.0);
    if ((*env)->ExceptionCheck(env)) return 0;
    switch (mistake) {
    case 1:
        (*env)->FindClass(env, "Absent");
        (*env)->GetStringLength(env, text);
        (*env)->ExceptionClear(env);
        break;
    case 2: (*env)->GetLongField(env, self, field); break;
    case 3: (*env)->CallDoubleMethod(env, text, scale, 1, 2.0); break;
    case 4: (*env)->GetIntArrayRegion(env, (*env)->NewByteArray(env, 1), 0, 1, &element); break;
    case 5:
        (*env)->DeleteLocalRef(env, text);
        (*env)->GetObjectClass(env, text);
    }
    return sum;
}
