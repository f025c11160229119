import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import weka.classifiers.Evaluation;
import weka.classifiers.trees.J48;
import weka.core.Instances;
import weka.core.SerializationHelper;
import weka.core.converters.ConverterUtils.DataSource;

/**
 * J48 on many files in one JVM, with a thread for each core.
 *
 * <p>"build FOLDER FILE..." saves a model of each file. "compare REPEATS FILE..." cross-validates
 * each that many times, and prints its mean accuracy. The repeats of a file share the cores.
 */
public class WekaAtOnce {
    public static void main(String[] arguments) throws Exception {
        ExecutorService pool =
                Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
        List<String> files = List.of(arguments).subList(2, arguments.length);
        try {
            if (arguments[0].equals("build")) {
                build(pool, files, new File(arguments[1]));
            } else {
                compare(pool, files, Integer.parseInt(arguments[1]));
            }
        } finally {
            pool.shutdownNow();
        }
    }

    private static void build(ExecutorService pool, List<String> files, File folder)
            throws Exception {
        List<Callable<Void>> jobs = new ArrayList<>();
        for (String file : files) {
            jobs.add(() -> {
                J48 tree = new J48();
                tree.buildClassifier(read(file));
                File model = new File(folder, new File(file).getName() + ".model");
                SerializationHelper.write(model.getPath(), tree);
                return null;
            });
        }
        for (Future<Void> job : pool.invokeAll(jobs)) {
            job.get();
        }
    }

    private static void compare(ExecutorService pool, List<String> files, int repeats)
            throws Exception {
        List<Future<Double>> runs = new ArrayList<>();
        for (String file : files) {
            Future<Instances> data = pool.submit(() -> read(file));
            for (int repeat = 1; repeat <= repeats; repeat++) {
                Random random = new Random(repeat);
                runs.add(pool.submit(() -> {
                    Evaluation evaluation = new Evaluation(data.get());
                    evaluation.crossValidateModel(new J48(), data.get(), 10, random);
                    return evaluation.pctCorrect() / 100;
                }));
            }
        }
        for (int first = 0; first < runs.size(); first += repeats) {
            double sum = 0;
            for (Future<Double> run : runs.subList(first, first + repeats)) {
                sum += run.get();
            }
            System.out.println(sum / repeats);
        }
    }

    private static Instances read(String file) throws Exception {
        Instances data = DataSource.read(file);
        data.setClassIndex(data.numAttributes() - 1);
        return data;
    }
}
