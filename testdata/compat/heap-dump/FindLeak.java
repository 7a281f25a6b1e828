import java.io.File;
import java.util.Comparator;
import org.graalvm.visualvm.lib.jfluid.heap.*;

public class FindLeak {
    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File("leak.hprof"));
        System.out.println(heap.getJavaClassByName("Leak$Session").getInstancesCount() + " sessions");
        Instance largest = heap.getBiggestObjectsByRetainedSize(10).stream()
                .filter(it -> it.getJavaClass().getName().startsWith("Leak"))
                .max(Comparator.comparingLong(Instance::getRetainedSize)).orElseThrow();
        System.out.println(largest.getJavaClass().getName() + " retains " + largest.getRetainedSize() / 1_000_000 + " MB");
        Instance step = heap.getJavaClassByName("Leak$Session").getInstances().get(0);
        for (; step != null && !step.getJavaClass().getName().equals("java.lang.Class"); step = step.getNearestGCRootPointer()) {
            System.out.println("through " + step.getJavaClass().getName());
        }
        System.out.println("from class " + heap.getJavaClassByID(step.getInstanceId()).getName());
    }
}
