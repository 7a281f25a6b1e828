// Usage: host LIBRARY destroy|exit|fail. Loads the VM as embedders do, and prints what each step gives.
#include <dlfcn.h>
#include <jni.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

// glibc takes this from the stack of each thread that the VM starts.
__thread char large[2 << 20];

static void on_signal(int signal) { printf("the host's handler of signal %d\n", signal); }

static void on_exit_hook(jint status) { printf("exit hook %d\n", status); }

static void print_property(JNIEnv *env, jclass system, const char *key) {
    jmethodID get = (*env)->GetStaticMethodID(env, system, "getProperty", "(Ljava/lang/String;)Ljava/lang/String;");
    jstring value = (*env)->CallStaticObjectMethod(env, system, get, (*env)->NewStringUTF(env, key));
    printf("%s=%s\n", key, (*env)->GetStringUTFChars(env, value, NULL));
}

int main(int count, char **words) {
    setbuf(stdout, NULL);
    void *library = dlopen(words[1], RTLD_NOW);
    if (!library) return puts(dlerror());
    jint (*create)(JavaVM **, JNIEnv **, JavaVMInitArgs *) = dlsym(library, "JNI_CreateJavaVM");
    jint (*list)(JavaVM **, jsize, jsize *) = dlsym(library, "JNI_GetCreatedJavaVMs");
    jint (*defaults)(void *) = dlsym(library, "JNI_GetDefaultJavaVMInitArgs");
    struct { jint version; char **properties; jint checks_source, native_stack, java_stack; } first = {JNI_VERSION_1_1};
    jint status = defaults(&first);
    printf("version 1.1 %d, with a stack of %d\n", status, first.java_stack);
    signal(SIGSEGV, on_signal);
    signal(SIGBUS, on_signal);
    signal(SIGINT, on_signal);
    JavaVM *vm;
    JNIEnv *env;
    jsize found;
    JavaVMOption options[] = {{"-Dgiven=yes"}, {"exit", on_exit_hook}, {"-Xunknown"}};
    JavaVMInitArgs args = {0x7fff0000, 3, options, JNI_FALSE};
    if (strcmp(words[2], "fail") == 0) {
        args = (JavaVMInitArgs) {JNI_VERSION_10, 1, &(JavaVMOption) {"--add-modules=absent"}};
        printf("created %d\n", create(&vm, &env, &args));
        return raise(SIGINT);
    }
    printf("a wrong version %d\n", create(&vm, &env, &args));
    args.version = JNI_VERSION_10;
    printf("an unknown option %d\n", create(&vm, &env, &args));
    list(&vm, 1, &found);
    args.ignoreUnrecognized = JNI_TRUE;
    printf("found %d, created %d\n", found, create(&vm, &env, &args));
    list(&vm, 1, &found);
    printf("found %d, again %d\n", found, create(&(JavaVM *) {0}, &(JNIEnv *) {0}, &args));

    jclass system = (*env)->FindClass(env, "java/lang/System");
    print_property(env, system, "java.vm.vendor");
    print_property(env, system, "java.home");
    print_property(env, system, "given");
    raise(SIGSEGV);
    raise(SIGBUS);
    if (strcmp(words[2], "exit") == 0) {
        (*env)->CallStaticVoidMethod(env, system, (*env)->GetStaticMethodID(env, system, "exit", "(I)V"), 7);
    }
    printf("destroyed %d\n", (*vm)->DestroyJavaVM(vm));
    list(&vm, 1, &found);
    printf("found %d, again %d\n", found, create(&vm, &env, &args));
    return raise(SIGINT);
}
