import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.search.*;
import org.apache.lucene.store.*;

public class Search {
    public static void main(String[] args) throws Exception {
        try (Directory directory = new MMapDirectory(Path.of("index"))) {
            fill(directory);
            try (DirectoryReader reader = DirectoryReader.open(directory)) {
                search(new IndexSearcher(reader));
            }
        }
    }

    static void fill(Directory directory) throws Exception {
        Random random = new Random(3);
        IndexWriterConfig config = new IndexWriterConfig(new StandardAnalyzer()).setMaxBufferedDocs(400);
        try (IndexWriter writer = new IndexWriter(directory, config)) {
            for (int id = 0; id < 1500; id++) {
                Stream<String> words = Stream.generate(() -> "w" + random.nextInt(1 + random.nextInt(2000)));
                writer.addDocument(List.of(
                        new IntField("id", id, Field.Store.YES),
                        new TextField("text", words.limit(40).collect(Collectors.joining(" ")), Field.Store.NO)));
            }
            writer.deleteDocuments(IntField.newRangeQuery("id", 100, 199));
            writer.forceMerge(1);
        }
    }

    static void search(IndexSearcher searcher) throws Exception {
        Sort order = new Sort(SortField.FIELD_SCORE, new SortedNumericSortField("id", SortField.Type.INT));
        for (Query query : List.of(
                new TermQuery(new Term("text", "w5")),
                new PhraseQuery(3, "text", "w1", "w2"),
                new FuzzyQuery(new Term("text", "w1234"), 1),
                new RegexpQuery(new Term("text", "w19[0-4]7")),
                IntField.newRangeQuery("id", 50, 250))) {
            System.out.println(query + ": " + searcher.count(query));
            for (ScoreDoc hit : searcher.search(query, 3, order, true).scoreDocs) {
                System.out.println("  " + searcher.storedFields().document(hit.doc).get("id") + " " + hit.score);
            }
        }
    }
}
