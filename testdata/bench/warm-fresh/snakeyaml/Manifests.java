import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.Yaml;

public class Manifests implements Callable<String> {
    final List<String> files = new ArrayList<>();

    Manifests() {
        Inputs inputs = new Inputs();
        for (int file = 0; file < 40; file++) {
            StringBuilder text = new StringBuilder();
            for (int document = 0; document < 15; document++) {
                text.append("---\n# " + inputs.words(6) + "\nname: " + inputs.word() + "\nreplicas: "
                    + (1 + inputs.skewed(9)) + "\nlabels: &labels {team: " + inputs.word() + ", public: "
                    + (inputs.below(2) == 0) + "}\nselector: *labels\ndescription: >\n  " + inputs.words(9) + "\n  "
                    + inputs.words(7) + "\ncontainers:\n");
                for (int left = 1 + inputs.skewed(4); left > 0; left--) {
                    text.append("  - image: \"" + inputs.word() + ":1." + inputs.below(30) + "\"\n    ports: [80, "
                        + (8000 + inputs.below(999)) + "]\n    cpu: " + inputs.below(40) / 10.0 + "\n    env:\n");
                    for (int variable = inputs.skewed(8); variable >= 0; variable--) {
                        text.append("      KEY_" + variable + ": '" + inputs.words(2) + "'\n");
                    }
                }
            }
            files.add(text.toString());
        }
    }

    @SuppressWarnings("unchecked")
    public String call() {
        DumperOptions options = new DumperOptions();
        options.setDefaultFlowStyle(DumperOptions.FlowStyle.BLOCK);
        int replicas = 0, hash = 0;
        for (String file : files) {
            Yaml yaml = new Yaml(options);
            List<Object> edited = new ArrayList<>();
            for (Object document : yaml.loadAll(file)) {
                Map<String, Object> manifest = (Map<String, Object>) document;
                replicas += (Integer) manifest.compute("replicas", (key, count) -> 2 * (Integer) count);
                edited.add(manifest);
            }
            hash = 31 * hash + yaml.dumpAll(edited.iterator()).hashCode();
        }
        return replicas + " replicas, " + hash;
    }
}
