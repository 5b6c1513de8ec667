import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.QueryBuilder;

/**
 * Usage: Lucene FOLDER TEXTS QUERIES, where each file has one to a line. It prints the
 * seconds that indexing took, and then the milliseconds of each search once Java is warm.
 */
public class Lucene {
    private static final Analyzer ENGLISH = new EnglishAnalyzer();
    private static final int WARMING_ROUNDS = 2;

    public static void main(String[] args) throws IOException {
        Directory folder = new MMapDirectory(Path.of(args[0]));
        long began = System.nanoTime();
        store(folder, Files.readAllLines(Path.of(args[1])));
        System.out.println((System.nanoTime() - began) / 1e9);

        IndexSearcher searcher = new IndexSearcher(DirectoryReader.open(folder));
        List<String> texts = Files.readAllLines(Path.of(args[2]));
        for (int round = 0; round <= WARMING_ROUNDS; round++) {
            for (String text : texts) {
                double milliseconds = timeSearch(searcher, text);
                if (round == WARMING_ROUNDS) System.out.println(milliseconds);
            }
        }
    }

    private static void store(Directory folder, List<String> lines) throws IOException {
        try (IndexWriter writer = new IndexWriter(folder, new IndexWriterConfig(ENGLISH).setRAMBufferSizeMB(128))) {
            lines.parallelStream().forEach(line -> put(writer, line));
        }
    }

    /** A line's first word is its id. */
    private static void put(IndexWriter writer, String line) {
        int space = line.indexOf(' ');
        Term id = new Term("id", line.substring(0, space));
        List<Field> fields = List.of(
            new StringField(id.field(), id.text(), Field.Store.YES),
            new TextField("text", line.substring(space + 1), Field.Store.YES));
        try {
            writer.updateDocument(id, fields);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static double timeSearch(IndexSearcher searcher, String text) throws IOException {
        long began = System.nanoTime();
        Query query = new QueryBuilder(ENGLISH).createBooleanQuery("text", text);
        for (ScoreDoc hit : searcher.search(query, 10).scoreDocs) searcher.doc(hit.doc);
        return (System.nanoTime() - began) / 1e6;
    }
}
