import java.util.Random;

/** Floats in layers: trains a small neural network by gradient descent. */
public class Perceptron {
    static final int ROUNDS = 30_000 * Integer.getInteger("scale", 1);
    static final Random RANDOM = new Random(5);

    static class Layer {
        final float[][] weights;
        final float[] output, blame;

        Layer(int inputs, int outputs) {
            weights = new float[outputs][inputs];
            output = new float[outputs];
            blame = new float[inputs];
            for (float[] row : weights) for (int i = 0; i < inputs; i++) row[i] = (RANDOM.nextFloat() - 0.5f) / 3;
        }

        float[] forward(float[] input) {
            for (int unit = 0; unit < output.length; unit++) {
                float sum = 0;
                for (int i = 0; i < input.length; i++) sum += weights[unit][i] * input[i];
                output[unit] = sum / (1 + Math.abs(sum));
            }
            return output;
        }

        float[] backward(float[] input, float[] error) {
            java.util.Arrays.fill(blame, 0);
            for (int unit = 0; unit < output.length; unit++) {
                float slope = 1 - Math.abs(output[unit]), step = error[unit] * slope * slope;
                for (int i = 0; i < input.length; i++) {
                    blame[i] += step * weights[unit][i];
                    weights[unit][i] -= 0.05f * step * input[i];
                }
            }
            return blame;
        }
    }

    public static void main(String[] args) {
        Layer hidden = new Layer(64, 48), last = new Layer(48, 4);
        float[] input = new float[64], error = new float[4];
        double loss = 0;
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < input.length; i++) input[i] = RANDOM.nextFloat() - 0.5f;
            float[] output = last.forward(hidden.forward(input));
            for (int i = 0; i < error.length; i++) {
                error[i] = output[i] - input[i] * input[i + 4] - input[i + 8];
                loss += error[i] * error[i];
            }
            hidden.backward(input, last.backward(hidden.output, error));
        }
        System.out.println((long) loss);
    }
}
