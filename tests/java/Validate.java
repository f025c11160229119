import java.io.File;
import javax.xml.XMLConstants;
import javax.xml.transform.stream.StreamSource;
import javax.xml.validation.SchemaFactory;
import org.xml.sax.SAXException;

/** Validate SCHEMA FILE...: prints whether Java's standard validator takes each file. */
public class Validate {
  public static void main(String[] arguments) throws Exception {
    var factory = SchemaFactory.newInstance(XMLConstants.W3C_XML_SCHEMA_NS_URI);
    var schema = factory.newSchema(new File(arguments[0]));
    for (int i = 1; i < arguments.length; i++) {
      try {
        schema.newValidator().validate(new StreamSource(new File(arguments[i])));
        System.out.println("valid");
      } catch (SAXException fault) {
        System.out.println("invalid");
      }
    }
  }
}
