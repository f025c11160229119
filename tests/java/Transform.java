import java.io.File;
import javax.xml.transform.ErrorListener;
import javax.xml.transform.Transformer;
import javax.xml.transform.TransformerException;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;

/** Runs a stylesheet on a file with the JDK's own processor, and prints its messages. */
public class Transform implements ErrorListener {
    public static void main(String[] files) throws Exception {
        Transformer transformer =
                TransformerFactory.newInstance().newTransformer(new StreamSource(new File(files[0])));
        transformer.setErrorListener(new Transform());
        transformer.transform(new StreamSource(new File(files[1])), new StreamResult(System.out));
    }

    public void warning(TransformerException message) {
        System.err.println(message.getMessage());
    }

    public void error(TransformerException error) throws TransformerException {
        throw error;
    }

    public void fatalError(TransformerException error) throws TransformerException {
        throw error;
    }
}
