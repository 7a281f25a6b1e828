#include <jni.h>
#include <stdio.h>
#include <string.h>

#define J (*env)
#define NATIVE(type, name, ...) JNIEXPORT type Java_JniData_##name(JNIEnv *env, jclass self, ##__VA_ARGS__)

static const char *utf(JNIEnv *env, jstring string) {
    return string ? J->GetStringUTFChars(env, string, NULL) : NULL;
}

NATIVE(void, bumpFields, jobject x) {
    jclass type = J->GetObjectClass(env, x);
    jfieldID own, shared;
#define FIND(name, descriptor) \
    own = J->GetFieldID(env, type, name, descriptor), shared = J->GetStaticFieldID(env, type, "s" name, descriptor)
#define BUMP(Type, name, descriptor) \
    FIND(name, descriptor); \
    J->Set##Type##Field(env, x, own, J->Get##Type##Field(env, x, own) + 1); \
    J->SetStatic##Type##Field(env, type, shared, J->GetStatic##Type##Field(env, type, shared) + 1)
    BUMP(Boolean, "z", "Z");
    BUMP(Byte, "b", "B");
    BUMP(Char, "c", "C");
    BUMP(Short, "s", "S");
    BUMP(Int, "i", "I");
    BUMP(Long, "j", "J");
    BUMP(Float, "f", "F");
    BUMP(Double, "d", "D");
    FIND("o", "Ljava/lang/Object;");
    jobject old = J->GetObjectField(env, x, own);
    J->SetObjectField(env, x, own, J->GetStaticObjectField(env, type, shared));
    J->SetStaticObjectField(env, type, shared, old);
}

NATIVE(void, findField, jclass type, jstring name, jstring descriptor, jboolean is_static) {
    (is_static ? J->GetStaticFieldID : J->GetFieldID)(env, type, utf(env, name), utf(env, descriptor));
}

NATIVE(jobject, reflect, jobject field) {
    return J->ToReflectedField(env, J->FindClass(env, "JniData$Base"), J->FromReflectedField(env, field), JNI_FALSE);
}

NATIVE(jstring, dump, jstring text) {
    char out[128];
    char *end = out + sprintf(out, "%d %d ", J->GetStringLength(env, text), J->GetStringUTFLength(env, text));
    const char *bytes = utf(env, text);
    for (const char *byte = bytes; *byte; byte++) end += sprintf(end, "%02x", *byte & 0xff);
    J->ReleaseStringUTFChars(env, text, bytes);
    return J->NewStringUTF(env, out);
}

NATIVE(jstring, copy, jstring text, jint way) {
    if (way == 0) return J->NewStringUTF(env, utf(env, text));
    jsize length = J->GetStringLength(env, text);
    jchar units[16];
    const jchar *lent = (way == 1 ? J->GetStringChars : J->GetStringCritical)(env, text, NULL);
    memcpy(units, lent, 2 * length);
    (way == 1 ? J->ReleaseStringChars : J->ReleaseStringCritical)(env, text, lent);
    return J->NewString(env, units, length);
}

NATIVE(jstring, part, jstring text, jint start, jint count, jboolean as_utf) {
    jchar units[16];
    char bytes[16] = "unterminated";
    if (as_utf) J->GetStringUTFRegion(env, text, start, count, bytes);
    else J->GetStringRegion(env, text, start, count, units);
    if (J->ExceptionCheck(env)) return NULL;
    return as_utf ? J->NewStringUTF(env, bytes) : J->NewString(env, units, count);
}

NATIVE(jobjectArray, everyArray) {
    jobjectArray all = J->NewObjectArray(env, 8, J->FindClass(env, "java/lang/Object"), NULL);
    int index = 0;
#define ARRAY(Type, type, value) { \
    jarray array = J->New##Type##Array(env, 4); \
    type one = value, back, *elements; \
    J->Set##Type##ArrayRegion(env, array, 1, 1, &one); \
    J->Get##Type##ArrayRegion(env, array, 1, 1, &back); \
    elements = J->Get##Type##ArrayElements(env, array, NULL); \
    elements[3] = elements[1] == back ? back : 0; \
    J->Release##Type##ArrayElements(env, array, elements, 0); \
    J->SetObjectArrayElement(env, all, index++, array); }
    ARRAY(Boolean, jboolean, 1)
    ARRAY(Byte, jbyte, -2)
    ARRAY(Short, jshort, -300)
    ARRAY(Int, jint, 1 << 20)
    ARRAY(Long, jlong, 1L << 40)
    ARRAY(Float, jfloat, 1.5f)
    ARRAY(Double, jdouble, -2.5)
    ARRAY(Char, jchar, 'c')
    jarray chars = J->GetObjectArrayElement(env, all, 7);
    J->SetCharArrayRegion(env, chars, 0, 1, (jchar[]){'a'});
    J->SetCharArrayRegion(env, chars, 2, 1, (jchar[]){'b'});
    return all;
}

NATIVE(void, release, jintArray array, jint mode) {
    jint *elements = J->GetIntArrayElements(env, array, NULL);
    elements[0] = 1;
    J->ReleaseIntArrayElements(env, array, elements, mode);
    if (mode == JNI_COMMIT) {
        elements[0] = 2;
        J->ReleaseIntArrayElements(env, array, elements, JNI_ABORT);
    }
}

NATIVE(jint, sum, jintArray array, jint start, jint count) {
    jint part[4] = {0};
    J->GetIntArrayRegion(env, array, start, count, part);
    return part[0] + part[1] + part[2] + part[3];
}

NATIVE(jobjectArray, fill, jint length, jclass type, jobject initial) { return J->NewObjectArray(env, length, type, initial); }

NATIVE(jobject, swap, jobjectArray array, jint index, jobject value) {
    jobject old = J->GetObjectArrayElement(env, array, index);
    if (!J->ExceptionCheck(env)) J->SetObjectArrayElement(env, array, index, value);
    return old;
}

NATIVE(void, copyCritically, jbyteArray from, jbyteArray to) {
    jsize length = J->GetArrayLength(env, from);
    volatile jbyte *source = J->GetPrimitiveArrayCritical(env, from, NULL);
    jbyte *target = J->GetPrimitiveArrayCritical(env, to, NULL);
    for (jsize i = 0; i < length; i++) target[i] = source[i];
    J->ReleasePrimitiveArrayCritical(env, to, target, 0);
    J->ReleasePrimitiveArrayCritical(env, from, (void *) source, JNI_ABORT);
}

static jobject strong, weak;

NATIVE(void, keep, jobject first, jobject second) {
    strong = J->NewGlobalRef(env, first);
    weak = J->NewWeakGlobalRef(env, second);
}

NATIVE(jobject, kept, jboolean is_weak) {
    if (!is_weak) return strong;
    if (!J->IsSameObject(env, weak, NULL)) return J->NewLocalRef(env, weak);
    J->DeleteWeakGlobalRef(env, weak);
    return NULL;
}

NATIVE(jstring, kinds) {
    char out[32];
    sprintf(out, "%d%d%d%d", J->GetObjectRefType(env, NULL), J->GetObjectRefType(env, self),
            J->GetObjectRefType(env, strong), J->GetObjectRefType(env, weak));
    return J->NewStringUTF(env, out);
}

/* Deletes references out of order, and leaves a frame open. */
NATIVE(jstring, churn, jint count) {
    jstring first = J->NewStringUTF(env, "first"), previous = J->NewStringUTF(env, "0");
    char out[64];
    for (int i = 1; i <= count; i++) {
        J->PushLocalFrame(env, 2);
        J->DeleteLocalRef(env, J->NewByteArray(env, 100));
        sprintf(out, "%d", i);
        jstring next = J->PopLocalFrame(env, J->NewStringUTF(env, out));
        J->DeleteLocalRef(env, previous);
        previous = next;
    }
    sprintf(out, "%s %s %d %d", utf(env, first), utf(env, previous), J->EnsureLocalCapacity(env, 1000), J->PushLocalFrame(env, -1));
    J->PushLocalFrame(env, 1);
    return J->NewStringUTF(env, out);
}

NATIVE(jobject, wrap) {
    static char memory[] = "abc";
    return J->NewDirectByteBuffer(env, memory, 3);
}

NATIVE(jlong, capacity, jobject buffer) { return J->GetDirectBufferCapacity(env, buffer); }

NATIVE(jint, firstByte, jobject buffer) {
    char *address = J->GetDirectBufferAddress(env, buffer);
    return address ? *address : -1;
}

NATIVE(jint, monitor, jobject object, jboolean enter) { return (enter ? J->MonitorEnter : J->MonitorExit)(env, object); }
NATIVE(jobject, module, jclass type) { return J->GetModule(env, type); }

NATIVE(jclass, define, jstring name, jobject loader, jbyteArray bytes) {
    return J->DefineClass(env, utf(env, name), loader, J->GetByteArrayElements(env, bytes, NULL), J->GetArrayLength(env, bytes));
}
