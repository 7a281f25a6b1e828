import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.search.*;
import org.apache.lucene.store.ByteBuffersDirectory;

public class Search implements Callable<String> {
    final List<String> texts = new ArrayList<>();
    final List<Query> queries = new ArrayList<>();

    Search() {
        Inputs inputs = new Inputs();
        for (int i = 0; i < 2000; i++) {
            texts.add(inputs.words(20 + inputs.below(100)));
        }
        for (int i = 0; i < 300; i++) {
            Term term = new Term("text", inputs.word());
            queries.add(switch (inputs.skewed(5)) {
                case 0 -> new BooleanQuery.Builder().add(new TermQuery(term), BooleanClause.Occur.SHOULD)
                    .add(new TermQuery(new Term("text", inputs.word())), BooleanClause.Occur.SHOULD).build();
                case 1 -> new PhraseQuery(2, "text", inputs.word(), inputs.word());
                case 2 -> new BooleanQuery.Builder().add(new TermQuery(term), BooleanClause.Occur.MUST)
                    .add(IntPoint.newRangeQuery("length", i, i + 200), BooleanClause.Occur.FILTER).build();
                case 3 -> new PrefixQuery(term);
                default -> new FuzzyQuery(term, 1);
            });
        }
    }

    public String call() throws Exception {
        try (var directory = new ByteBuffersDirectory()) {
            try (var writer = new IndexWriter(directory, new IndexWriterConfig())) {
                for (String text : texts) {
                    writer.addDocument(
                        List.of(new TextField("text", text, Field.Store.YES), new IntPoint("length", text.length())));
                }
            }
            try (var reader = DirectoryReader.open(directory)) {
                IndexSearcher searcher = new IndexSearcher(reader);
                StoredFields stored = searcher.storedFields();
                int hits = 0;
                int hash = 0;
                for (Query query : queries) {
                    for (ScoreDoc hit : searcher.search(query, 3).scoreDocs) {
                        hash = 31 * hash + stored.document(hit.doc).get("text").hashCode();
                        hits++;
                    }
                }
                return hits + " hits, " + hash;
            }
        }
    }
}
