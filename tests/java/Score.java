import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.InvocationTargetException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.Map;

/**
 * Scores each line of the input with an exported DecisionTree. A line holds name=type=value for
 * each column, URL-encoded. A record that the tree refuses gets an empty line.
 */
public class Score {
    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            try {
                System.out.println(answer(record(line)));
            } catch (InvocationTargetException error) {
                if (error.getCause().getClass() != IllegalArgumentException.class) {
                    throw error;
                }
                System.out.println();
            }
        }
    }

    private static String answer(Map<String, Object> record) throws Exception {
        Object decision = call("predict", record);
        if (!(decision instanceof String)) {
            return "number " + decision;
        }
        String line = "class " + URLEncoder.encode((String) decision, StandardCharsets.UTF_8);
        for (double p : (double[]) call("predictProba", record)) {
            line += " " + p;
        }
        return line;
    }

    private static Object call(String method, Map<String, Object> record) throws Exception {
        return Class.forName("DecisionTree").getMethod(method, Map.class).invoke(null, record);
    }

    private static Map<String, Object> record(String line) {
        Map<String, Object> record = new HashMap<>();
        for (String field : line.isEmpty() ? new String[0] : line.split(" ")) {
            String[] parts = field.split("=", -1);
            record.put(decode(parts[0]), value(parts[1], decode(parts[2])));
        }
        return record;
    }

    private static Object value(String type, String text) {
        switch (type) {
            case "NoneType": return null;
            case "bool": return Boolean.valueOf(text);
            case "int": return Long.valueOf(text);
            case "float": return Double.valueOf(text.replace("inf", "Infinity").replace("nan", "NaN"));
            case "float32": return Float.valueOf(text);
            case "datetime": return OffsetDateTime.parse(text);
            default: return text;
        }
    }

    private static String decode(String text) {
        return URLDecoder.decode(text, StandardCharsets.UTF_8);
    }
}
