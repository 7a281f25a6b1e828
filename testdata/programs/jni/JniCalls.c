#include <errno.h>
#include <jni.h>
#include <stdarg.h>
#include <stdio.h>

#define J (*env)
#define NATIVE(type, name, ...) JNIEXPORT type Java_JniCalls_##name(JNIEnv *env, jobject self, ##__VA_ARGS__)
#define GATHER "(ZBCSIJFDLjava/lang/Object;FDFDFDFDBLjava/lang/Object;)Ljava/lang/String;"
#define GETTER "()Ljava/lang/String;"

static const char *utf(JNIEnv *env, jobject string) {
    return string ? J->GetStringUTFChars(env, string, NULL) : NULL;
}

NATIVE(jstring, spread, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jfloat f, jdouble d, jobject o,
       jfloat f2, jdouble d2, jfloat f3, jdouble d3, jfloat f4, jdouble d4, jfloat f5, jdouble d5, jbyte b2, jobject o2) {
    char text[256];
    snprintf(text, sizeof text, "%d %d %d %d %d %ld %g %g %s %g %g %g %g %g %g %g %g %d %d", z, b, c, s, i, j, f, d,
             utf(env, o), f2, d2, f3, d3, f4, d4, f5, d5, b2, o2 == NULL);
    return J->NewStringUTF(env, text);
}

NATIVE(jboolean, wideTrue) { return 2; }
NATIVE(jbyte, negateByte, jbyte b) { return -b; }
NATIVE(jchar, nextChar, jchar c) { return c + 1; }
NATIVE(jshort, negateShort, jshort s) { return -s; }
NATIVE(jfloat, halve__F, jfloat f) { return f / 2; }
NATIVE(jdouble, halve__D, jdouble d) { return d / 2; }
NATIVE(jint, halve___3ILjava_lang_String_2, jarray a) { return J->GetArrayLength(env, a) / 2; }

JNIEXPORT jint Java_JniCalls_00024Inner_00024Most__000fcber_1all(JNIEnv *env, jclass type) { return 42; }

NATIVE(jboolean, holdsOwnLock) {
    jclass thread = J->FindClass(env, "java/lang/Thread");
    return J->CallStaticBooleanMethod(env, thread, J->GetStaticMethodID(env, thread, "holdsLock", "(Ljava/lang/Object;)Z"), self);
}

static jobject through_list(JNIEnv *env, jobject (*call)(JNIEnv *, jclass, jmethodID, va_list), jclass type, jmethodID method, ...) {
    va_list list;
    va_start(list, method);
    jobject result = call(env, type, method, list);
    va_end(list);
    return result;
}

NATIVE(jstring, callBack, jint form) {
    jmethodID gather = J->GetStaticMethodID(env, self, "gather", GATHER);
    jobject o = J->NewStringUTF(env, "o");
#define ARGUMENTS 1, -1, 0xffff, -3, -4, -(5L << 33), 1.5f, 2.5, o, 3.f, 4., 5.f, 6., 7.f, 8., 9.f, 10., -11, self
    if (form == 0) return J->CallStaticObjectMethod(env, self, gather, ARGUMENTS);
    if (form == 1) return through_list(env, J->CallStaticObjectMethodV, self, gather, ARGUMENTS);
    jvalue values[] = {{.z = 1}, {.b = -1}, {.c = 0xffff}, {.s = -3}, {.i = -4}, {.j = -(5L << 33)}, {.f = 1.5f},
                       {.d = 2.5}, {.l = o}, {.f = 3}, {.d = 4}, {.f = 5}, {.d = 6}, {.f = 7}, {.d = 8}, {.f = 9},
                       {.d = 10}, {.b = -11}, {.l = self}};
    return J->CallStaticObjectMethodA(env, self, gather, values);
}

NATIVE(jobject, construct, jint form) {
    jclass type = J->FindClass(env, "JniCalls$Derived");
    jmethodID init = J->GetMethodID(env, type, "<init>", "(FLjava/lang/String;J)V");
    jobject text = J->NewStringUTF(env, "/");
    if (form == 0) return J->NewObject(env, type, init, 0.5f, text, 1L << 40);
    if (form == 1) return through_list(env, J->NewObjectV, type, init, 0.5f, text, 1L << 40);
    return J->NewObjectA(env, type, init, (jvalue[]){{.f = 0.5f}, {.l = text}, {.j = 1L << 40}});
}

NATIVE(jstring, everyResult) {
    jclass type = J->GetObjectClass(env, self);
    char text[256], *end = text;
#define BOTH(Type, name, result, format) \
    end += sprintf(end, format "=" format " ", J->Call##Type##Method(env, self, J->GetMethodID(env, type, name, "()" result)), \
                   J->CallNonvirtual##Type##MethodA(env, self, type, J->GetMethodID(env, type, name, "()" result), NULL))
    BOTH(Boolean, "z", "Z", "%d");
    BOTH(Byte, "b", "B", "%d");
    BOTH(Char, "c", "C", "%d");
    BOTH(Short, "s", "S", "%d");
    BOTH(Int, "i", "I", "%d");
    BOTH(Long, "j", "J", "%ld");
    BOTH(Float, "f", "F", "%g");
    BOTH(Double, "d", "D", "%g");
    end[-1] = 0;
    return J->NewStringUTF(env, text);
}

NATIVE(jstring, dispatch, jobject derived) {
    jclass base = J->GetSuperclass(env, J->GetObjectClass(env, derived)), named = J->FindClass(env, "JniCalls$Named");
    jmethodID to_string = J->GetMethodID(env, base, "toString", GETTER);
    char text[256];
    snprintf(text, sizeof text, "%s, %s, %s, %d %d %d %d %d", utf(env, J->CallObjectMethod(env, derived, to_string)),
             utf(env, J->CallNonvirtualObjectMethod(env, derived, base, to_string)),
             utf(env, J->CallObjectMethod(env, derived, J->GetMethodID(env, named, "name", GETTER))),
             J->IsAssignableFrom(env, base, named), J->IsAssignableFrom(env, named, base),
             J->IsInstanceOf(env, derived, named), J->IsInstanceOf(env, NULL, base), J->GetSuperclass(env, named) == NULL);
    return J->NewStringUTF(env, text);
}

NATIVE(jobject, allocate, jclass type) { return J->AllocObject(env, type); }
NATIVE(jclass, findClass, jstring name) { return J->FindClass(env, utf(env, name)); }

NATIVE(void, findMethod, jclass type, jstring name, jstring descriptor, jboolean is_static) {
    (is_static ? J->GetStaticMethodID : J->GetMethodID)(env, type, utf(env, name), utf(env, descriptor));
}

NATIVE(jobject, reflect, jobject method) {
    return J->ToReflectedMethod(env, J->FindClass(env, "JniCalls$Named"), J->FromReflectedMethod(env, method), JNI_FALSE);
}

static jint one(void) { return 1; }
static jint two(void) { return 2; }

NATIVE(jint, register, jstring name, jint result) {
    JNINativeMethod method = {(char *) utf(env, name), "()I", result == 1 ? one : two};
    return J->RegisterNatives(env, self, &method, 1);
}

NATIVE(void, unregister) { J->UnregisterNatives(env, self); }

NATIVE(jint, recurse, jint depth) {
    return J->CallStaticIntMethod(env, self, J->GetStaticMethodID(env, self, "down", "(I)I"), depth);
}

NATIVE(void, throwNew, jclass type, jstring message) { J->ThrowNew(env, type, utf(env, message)); }

NATIVE(jthrowable, catchInC) {
    J->CallStaticVoidMethod(env, self, J->GetStaticMethodID(env, self, "fail", "()V"));
    jthrowable caught = J->ExceptionOccurred(env);
    J->ExceptionClear(env);
    J->Throw(env, caught);
    J->ExceptionDescribe(env);
    return J->ExceptionCheck(env) ? NULL : caught;
}

NATIVE(void, cleanUpWhilePending, jobject lock, jstring text, jintArray numbers) {
    const char *chars = utf(env, text);
    jint *elements = J->GetIntArrayElements(env, numbers, NULL);
    jobject global = J->NewGlobalRef(env, text);
    J->MonitorEnter(env, lock);
    J->CallStaticVoidMethod(env, self, J->GetStaticMethodID(env, self, "fail", "()V"));
    elements[0] = 2;
    J->PushLocalFrame(env, 4);
    J->ReleaseStringUTFChars(env, text, chars);
    J->ReleaseIntArrayElements(env, numbers, elements, 0);
    J->DeleteGlobalRef(env, global);
    J->DeleteLocalRef(env, text);
    J->MonitorExit(env, lock);
    J->PopLocalFrame(env, NULL);
}

NATIVE(jboolean, keepsErrno) {
    errno = EDOM;
    for (int i = 0; i < 1000; i++) J->DeleteLocalRef(env, J->NewByteArray(env, 10));
    return errno == EDOM;
}
