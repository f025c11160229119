import java.io.FileReader;
import weka.classifiers.Classifier;
import weka.core.Instances;

/** Prints a Weka classifier's tree, then its class probabilities for each training row. */
public class WekaReport {
    public static void main(String[] arguments) throws Exception {
        Classifier classifier = (Classifier) Class.forName(arguments[0]).getConstructor().newInstance();
        ((weka.core.OptionHandler) classifier).setOptions(weka.core.Utils.splitOptions(arguments[1]));
        for (int file = 2; file < arguments.length; file++) {
            Instances data = new Instances(new FileReader(arguments[file]));
            data.setClassIndex(data.numAttributes() - 1);
            classifier.buildClassifier(data);
            System.out.println(classifier + "\n=== rows");
            for (int row = 0; row < data.numInstances(); row++) {
                double[] shares = classifier.distributionForInstance(data.instance(row));
                System.out.println(java.util.Arrays.toString(shares));
            }
            System.out.println("=== end");
        }
    }
}
