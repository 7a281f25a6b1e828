import com.microsoft.gctoolkit.event.generational.GenerationalGCPauseEvent;
import com.microsoft.gctoolkit.event.jvm.JVMEvent;
import com.microsoft.gctoolkit.io.SingleGCLogFile;
import com.microsoft.gctoolkit.message.*;
import com.microsoft.gctoolkit.parser.UnifiedGenerationalParser;
import com.tagtraum.perf.gcviewer.imp.DataReaderFacade;
import com.tagtraum.perf.gcviewer.model.*;
import java.nio.file.*;
import java.util.*;

public class ReadLog {
    static void withViewer(int counted) throws Exception {
        GCModel model = new DataReaderFacade().loadModel(new GcResourceFile("gc.log"));
        System.out.println("GCViewer has all pauses: " + (model.getPause().getN() == counted));
        System.out.println("about 500 MB were freed: " + (Math.abs(model.getFreedMemory() - 490_000) < 100_000));
    }

    static void withToolKit(int counted) throws Exception {
        List<GenerationalGCPauseEvent> pauses = new ArrayList<>();
        var log = new SingleGCLogFile(Path.of("gc.log"));
        System.out.println("GCToolKit knows the collector: " + log.diary().isGenerational());
        var parser = new UnifiedGenerationalParser();
        parser.diary(log.diary());
        parser.publishTo(new JVMEventChannel() {
            public void registerListener(JVMEventChannelListener listener) {}

            public void publish(ChannelName channel, JVMEvent event) {
                if (event instanceof GenerationalGCPauseEvent pause) pauses.add(pause);
            }

            public void close() {}
        });
        log.stream().forEach(parser::receive);
        System.out.println("it has all pauses: " + (pauses.size() == counted));
        GenerationalGCPauseEvent last = pauses.get(pauses.size() - 1);
        long old = last.getTenured().getOccupancyAfterCollection();
        System.out.println("the last is " + last.getGCCause() + ", and leaves about 5 MB: " + (4800 < old && old < 10_000));
    }

    public static void main(String[] args) throws Exception {
        int counted = Integer.parseInt(Files.readString(Path.of("count")).split(" ")[0]);
        withViewer(counted);
        withToolKit(counted);
    }
}
