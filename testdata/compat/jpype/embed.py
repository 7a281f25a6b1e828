import os
import subprocess

import jpype
import jpype.imports

jpype.startJVM("--enable-native-access=ALL-UNNAMED")
from java.lang import Integer, NumberFormatException, System, Thread
from java.util import ArrayList

version = subprocess.run([os.environ["JAVA_HOME"] + "/bin/java", "--version"], capture_output=True, text=True).stdout
assert str(System.getProperty("java.vm.name")) in version, "this is not the VM of JAVA_HOME"

numbers = ArrayList([Integer(number) for number in (3, 1, 2)])
numbers.sort(lambda left, right: right - left)
print(numbers, numbers.stream().mapToInt(lambda number: number * number).sum())
print(sum(jpype.JInt[:](range(1000))))
try:
    Integer.parseInt("x")
except NumberFormatException as error:
    print(error)
thread = Thread(jpype.JProxy("java.lang.Runnable", {"run": lambda: print(Thread.currentThread().getName())}), "worker")
thread.start()
thread.join()
jpype.shutdownJVM()
print(jpype.isJVMStarted())
