import weka.core.Attribute;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;

/** Prints the rows that Weka loads from each file: numbers as they are, and text as code points. */
public class WekaRows {
    public static void main(String[] files) throws Exception {
        for (String file : files) {
            Instances data = new DataSource(file).getDataSet();
            for (int row = 0; row < data.numInstances(); row++) {
                Instance instance = data.instance(row);
                StringBuilder line = new StringBuilder("[" + instance.weight());
                for (int column = 0; column < data.numAttributes(); column++) {
                    line.append(", ").append(cell(instance, data.attribute(column)));
                }
                System.out.println(line + "]");
            }
            System.out.println("=== end");
        }
    }

    static String cell(Instance instance, Attribute attribute) {
        if (instance.isMissing(attribute)) {
            return "null";
        }
        if (attribute.isNumeric()) {
            return Double.toString(instance.value(attribute));
        }
        return java.util.Arrays.toString(instance.stringValue(attribute).codePoints().toArray());
    }
}
