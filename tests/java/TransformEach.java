import java.io.File;
import java.io.PrintStream;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import javax.xml.transform.ErrorListener;
import javax.xml.transform.Templates;
import javax.xml.transform.Transformer;
import javax.xml.transform.TransformerException;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;

/** Runs a stylesheet on several files. Prints each result, or the message that stopped it, and a NUL. */
public class TransformEach implements ErrorListener {
    private String message;

    public static void main(String[] files) throws Exception {
        Templates stylesheet =
                TransformerFactory.newInstance().newTemplates(new StreamSource(new File(files[0])));
        PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        for (int i = 1; i < files.length; i++) {
            Transformer transformer = stylesheet.newTransformer();
            TransformEach listener = new TransformEach();
            transformer.setErrorListener(listener);
            StringWriter result = new StringWriter();
            try {
                transformer.transform(new StreamSource(new File(files[i])), new StreamResult(result));
                out.print(result + "\0");
            } catch (TransformerException error) {
                out.print((listener.message == null ? error : listener.message) + "\0");
            }
        }
    }

    public void warning(TransformerException warning) {
        message = warning.getMessage();
    }

    public void error(TransformerException error) throws TransformerException {
        throw error;
    }

    public void fatalError(TransformerException error) throws TransformerException {
        throw error;
    }
}
