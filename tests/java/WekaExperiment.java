import java.util.Random;
import weka.classifiers.Evaluation;
import weka.classifiers.trees.J48;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;
import weka.experiment.PairedStatsCorrected;

/**
 * Compares two settings of J48 on one file, on the Experimenter's ten times ten folds. It prints
 * the mean and the deviation of each one's accuracy, and then the p-value of the corrected t-test.
 */
public class WekaExperiment {
    public static void main(String[] arguments) throws Exception {
        Instances data = DataSource.read(arguments[0]);
        data.setClassIndex(data.numAttributes() - 1);
        PairedStatsCorrected test = new PairedStatsCorrected(0.05, 1.0 / 9);
        for (int run = 1; run <= 10; run++) {
            Instances rows = new Instances(data);
            rows.randomize(new Random(run));
            rows.stratify(10);
            for (int fold = 0; fold < 10; fold++) {
                test.add(accuracy(rows, fold, arguments[1]), accuracy(rows, fold, arguments[2]));
            }
        }
        test.calculateDerived();
        System.out.println(test.xStats.mean + " " + test.xStats.stdDev);
        System.out.println(test.yStats.mean + " " + test.yStats.stdDev);
        System.out.println(test.differencesProbability);
    }

    private static double accuracy(Instances rows, int fold, String options) throws Exception {
        J48 tree = new J48();
        tree.setOptions(options.split(" "));
        tree.buildClassifier(rows.trainCV(10, fold));
        Evaluation evaluation = new Evaluation(rows);
        evaluation.evaluateModel(tree, rows.testCV(10, fold));
        return evaluation.pctCorrect() / 100;
    }
}
