import java.io.File;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import org.jgrapht.graph.DefaultEdge;
import org.jgrapht.graph.DirectedPseudograph;
import org.jgrapht.nio.graphml.GraphMLImporter;
import org.jgrapht.util.SupplierUtil;

/** Loads a GraphML file with schema validation on. Prints each node's `id` attribute, then the number of edges. */
class LoadGraph {
    public static void main(String[] arguments) {
        var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        var graph = new DirectedPseudograph<>(SupplierUtil.createStringSupplier(), SupplierUtil.DEFAULT_EDGE_SUPPLIER, false);
        var importer = new GraphMLImporter<String, DefaultEdge>();
        importer.setSchemaValidation(true);
        importer.addVertexAttributeConsumer((key, value) -> {
            if (key.getSecond().equals("id")) out.println(value.getValue());
        });
        importer.importGraph(graph, new File(arguments[0]));
        out.println(graph.edgeSet().size());
    }
}
