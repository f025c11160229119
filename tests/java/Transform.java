import java.io.File;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;

/** Runs a stylesheet on a file with the JDK's own processor. */
public class Transform {
    public static void main(String[] files) throws Exception {
        TransformerFactory.newInstance()
                .newTransformer(new StreamSource(new File(files[0])))
                .transform(new StreamSource(new File(files[1])), new StreamResult(System.out));
    }
}
