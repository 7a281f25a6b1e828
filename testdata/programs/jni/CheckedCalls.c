#include <jni.h>
#include <signal.h>

static void ignore(int signal) {}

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
    jintArray array = (*env)->NewIntArray(env, 3);
    jint *elements = (*env)->GetIntArrayElements(env, array, NULL);
    elements[0] = 100;
    (*env)->ReleaseIntArrayElements(env, array, elements, JNI_COMMIT);
    elements[1] = 1000;
    (*env)->ReleaseIntArrayElements(env, array, elements, JNI_ABORT);
    elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    const jchar *units = (*env)->GetStringCritical(env, text, NULL);
    elements[2] = elements[0] + elements[1] + units[3];
    (*env)->ReleaseStringCritical(env, text, units);
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
    (*env)->GetIntArrayRegion(env, array, 2, 1, &element);
    sum += element;
    jobject global = (*env)->NewGlobalRef(env, self);
    jmethodID equals = (*env)->GetMethodID(env, class, "equals", "(Ljava/lang/Object;)Z");
    sum += (*env)->CallBooleanMethodA(env, global, equals, &(jvalue) {.l = global});
    if ((*env)->ExceptionCheck(env)) return 0;
    (*env)->DeleteGlobalRef(env, global);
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
        break;
    case 6:
        (*env)->CallDoubleMethod(env, self, scale, 1, 2.0);
        (*env)->CallNonvirtualBooleanMethodA(env, self, class, equals, &(jvalue) {.l = NULL});
        (*env)->DeleteLocalRef(env, array);
        (*env)->IsSameObject(env, self, text);
        (*env)->GetStringLength(env, text);
        (*env)->CallDoubleMethod(env, self, scale, 1, 2.0);
        break;
    case 7:
        elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
        (*env)->GetStringLength(env, text);
        (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
        break;
    case 8:
        elements = (*env)->GetIntArrayElements(env, array, NULL);
        elements[3] = 0;
        (*env)->ReleaseIntArrayElements(env, array, elements, 0);
        break;
    case 9:
        elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
        elements[3] = 0;
        (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
        break;
    case 10: (*env)->GetObjectClass(env, global); break;
    case 11: (*env)->CallBooleanMethod(env, self, equals, global); break;
    case 12: (*env)->DeleteGlobalRef(env, global); break;
    case 13: (*env)->DeleteGlobalRef(env, text); break;
    case 14: signal(SIGFPE, ignore);
    }
    return sum;
}
